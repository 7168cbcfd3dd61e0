"""The operations of vectors.py, as plain LLVM IR that suits any processor."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    def __init__(self, lane: Any, count: int) -> None:
        self.lane, self.count = lane, count
        super().__init__(f"Vector({lane}, {count})")

    @property
    def llvm(self) -> ir.VectorType:
        bits = 1 if self.lane == types.boolean else self.lane.bitwidth
        return ir.VectorType(ir.IntType(bits), self.count)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


def operation(define: Callable[..., Any]) -> Any:
    """An intrinsic whose constant arguments, such as lane counts, are known when it is typed."""
    return intrinsic(prefer_literal=True)(define)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    lane = context.cast(builder, value, given, kind.lane)
    first = builder.insert_element(ir.Constant(kind.llvm, None), lane, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * kind.count)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    vector = values[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(result, [value.type for value in values]),
        f"llvm.{name}.v{vector.count}i{vector.element.width}",
    )
    return builder.call(function, values)


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), kind.llvm.as_pointer())


def _sign(kind: Vector) -> str:
    return "s" if kind.lane.signed else "u"


def view_of(context: Any, builder: Any, handle: Any, kind: types.Array) -> Any:
    """The NumPy array whose `id` is `handle`, from the fields that NumPy's C interface fixes."""
    word = context.get_value_type(types.intp)
    fields = builder.inttoptr(builder.add(handle, word(object.__basicsize__)), word.as_pointer())
    data, _, shape, strides = (builder.load(cgutils.gep(builder, fields, i)) for i in range(4))

    def each_axis(address: Any) -> list[Any]:
        first = builder.inttoptr(address, word.as_pointer())
        return [builder.load(cgutils.gep(builder, first, axis)) for axis in range(kind.ndim)]

    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.inttoptr(data, array.data.type),
        shape=each_axis(shape),
        strides=each_axis(strides),
        itemsize=word(context.get_abi_sizeof(context.get_data_type(kind.dtype))),
        meminfo=None,
    )
    return array._getvalue()


@operation
def picture(_: Any, handle: Any) -> Any:
    """One of the pictures in `native.handles`. Its rows are `strides[0]` apart."""
    kind = types.Array(types.uint8, 2, "A", readonly=True)
    return kind(types.intp), lambda context, builder, _, one: view_of(
        context, builder, one[0], kind
    )


@operation
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = Vector(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, kind)
        return builder.load(address, align=1, typ=kind.llvm)

    return kind(array, offset, count), emit


@operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return (types.void(array, offset, vector), emit) if array.dtype == vector.lane else None


@operation
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache. The offset may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, Vector(array.dtype, 1))
        read_and_keep = [ir.IntType(32)(flag) for flag in (0, 3, 1)]
        given = [builder.bitcast(address, cgutils.voidptr_t), *read_and_keep]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given
        )

    return types.void(array, offset), emit


@operation
def zeros(_: Any, lane: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = Vector(lane.instance_type, count.literal_value)
    return kind(lane, count), lambda *_: ir.Constant(kind.llvm, None)


@operation
def convert(_: Any, vector: Any, lane: Any) -> Any:
    """Each lane as another type, like `astype`. Narrow lanes are taken to be unsigned."""
    kind = Vector(lane.instance_type, vector.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wider = kind.llvm.element.width > vector.llvm.element.width
        return (builder.zext if wider else builder.trunc)(values[0], kind.llvm)

    return kind(vector, lane), emit


@operation
def reinterpret(_: Any, vector: Any, lane: Any) -> Any:
    """The same bits, cut into lanes of another type."""
    bits = vector.count * vector.lane.bitwidth
    kind = Vector(lane.instance_type, bits // lane.instance_type.bitwidth)
    return kind(vector, lane), lambda _, builder, __, values: builder.bitcast(values[0], kind.llvm)


@operation
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = chosen if isinstance(chosen, Vector) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other = (_spread(context, builder, values[i], signature.args[i], kind) for i in (1, 2))
        return builder.select(values[0], one, other)

    return kind(mask, chosen, otherwise), emit


@operation
def popcount(_: Any, vector: Any) -> Any:
    return vector(vector), lambda _, builder, __, values: _call(
        builder, "ctpop", vector.llvm, *values
    )


@operation
def joined(_: Any, first: Any, second: Any) -> Any:
    """Two vectors of one kind, end to end."""
    kind = Vector(first.lane, 2 * first.count)
    order = ir.Constant(ir.VectorType(ir.IntType(32), kind.count), list(range(kind.count)))
    return kind(first, second), lambda _, builder, __, two: builder.shuffle_vector(*two, order)


@operation
def lanes_set(_: Any, mask: Any) -> Any:
    """A mask of up to 63 lanes as an integer, whose lowest bit is the first lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


@operation
def bits_set(_: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, one: builder.ctpop(one[0])


@operation
def lowest_bit(_: Any, number: Any) -> Any:
    """The place of the lowest bit that is set, of which there must be one."""
    return types.int64(types.int64), lambda _, builder, __, one: builder.cttz(
        one[0], ir.IntType(1)(1)
    )


def _interleaver(half: int) -> Any:
    @operation
    def interleave(_: Any, one: Any, other: Any) -> Any:
        count, group = one.count, 128 // one.lane.bitwidth
        lanes = [
            start + (half * group + i) // 2 + i % 2 * count
            for start in range(0, count, group)
            for i in range(group)
        ]
        order = ir.Constant(ir.VectorType(ir.IntType(32), count), lanes)
        return one(one, other), lambda _, builder, __, two: builder.shuffle_vector(*two, order)

    return interleave


# In each 128 bits, alternate lanes from the first halves of two vectors, or from the second halves.
interleave_low, interleave_high = _interleaver(0), _interleaver(1)


def _halver(half: int) -> Any:
    @operation
    def take(_: Any, vector: Any) -> Any:
        kind = Vector(vector.lane, vector.count // 2)
        lanes = [half * kind.count + i for i in range(kind.count)]
        return kind(vector), lambda _, builder, __, one: _shuffle(builder, one[0], lanes)

    return take


first_half, second_half = _halver(0), _halver(1)


def _reduction(name: Callable[[Vector], str]) -> Any:
    @operation
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lane = _call(builder, f"vector.reduce.{name(vector)}", vector.llvm.element, *values)
            return context.cast(builder, lane, vector.lane, types.intp)

        return types.intp(vector), emit

    return reduce


total = _reduction(lambda _: "add")
greatest = _reduction(lambda kind: f"{_sign(kind)}max")


@operation
def any_lane(_: Any, mask: Any) -> Any:
    return types.boolean(mask), lambda _, builder, __, values: _call(
        builder, "vector.reduce.or", ir.IntType(1), *values
    )


def _paired(left: Any, right: Any) -> Vector | None:
    """The kind of vector that two operands make, if they go together."""
    kinds = {given for given in (left, right) if isinstance(given, Vector)}
    return kinds.pop() if len(kinds) == 1 else None


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, pairs = _paired(*signature.args), zip(values, signature.args, strict=True)
        assert kind
        return build(builder, kind, *(_spread(context, builder, *pair, kind) for pair in pairs))

    return emit


def _function(name: str) -> Any:
    emit = _lanewise(
        lambda builder, kind, *two: _call(builder, _sign(kind) + name, kind.llvm, *two)
    )

    @operation
    def apply(_: Any, left: Any, right: Any) -> Any:
        return (kind(left, right), emit) if (kind := _paired(left, right)) else None

    return apply


minimum, maximum = _function("min"), _function("max")
excess = _function("sub.sat")  # of unsigned lanes: left - right, or 0 if that is negative


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    """Not by `overload`, which would compile a function for each pair of types."""
    compares = not instruction[0].isalpha()

    def result(left: Any, right: Any) -> Vector | None:
        kind = _paired(left, right)
        return Vector(types.boolean, kind.count) if kind and compares else kind

    def build(builder: Any, kind: Vector, *two: Any) -> Any:
        if not compares:
            return getattr(builder, instruction)(*two)
        compare = builder.icmp_signed if kind.lane.signed else builder.icmp_unsigned
        return compare(instruction, *two)

    type_callable(symbol)(lambda _: result)
    lower_builtin(symbol, Vector, Vector)(_lanewise(build))
    for scalar in (types.Number, types.Boolean):
        lower_builtin(symbol, Vector, scalar)(_lanewise(build))
        lower_builtin(symbol, scalar, Vector)(_lanewise(build))


for _symbol, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
    operator.eq: "==",
    operator.gt: ">",
    operator.lt: "<",
}.items():
    _define_operator(_symbol, _instruction)
