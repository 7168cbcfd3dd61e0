"""Amaranth's values as Verilog expressions.

Each is written unsigned and exactly as wide as its place, so that Verilog's rules for widths and
signs never come into play.
"""

import operator
import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple, Protocol

from amaranth import Const, Signal, Value
from amaranth.hdl import _ast as ast

from eded.hdl.verilog.statements import condition, overlaps

_FEW_TERMS = 3  # a condition this short reads better repeated than named
_BITWISE = ("&", "|", "^")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_REDUCTIONS = {"b": "|", "r|": "|", "r&": "&", "r^": "^"}


class Text(NamedTuple):
    text: str
    operator: str = ""  # the outermost, unless the text can stand anywhere as it is

    def __str__(self) -> str:
        return f"({self.text})" if self.operator else self.text


class Scope(Protocol):
    def signal(self, signal: Signal, start: int, stop: int) -> Text: ...
    def wire(self, value: Value) -> str: ...
    def state(self, signal: Value, value: Value) -> Text | None: ...
    def has_name(self, value: Value) -> bool: ...


def literal(number: int, width: int) -> Text:
    number %= 1 << width
    return Text(f"{width}'d{number}" if number < 1024 else f"{width}'h{number:x}")


def select(name: str, width: int, start: int, stop: int) -> Text:
    if stop - start == width:
        return Text(name)
    return Text(f"{name}[{start}]" if stop - start == 1 else f"{name}[{stop - 1}:{start}]")


def concatenate(parts: list[Text]) -> Text:
    """The parts come lowest first."""
    runs = [(part, len(list(same))) for part, same in groupby(reversed(parts))]
    texts = [Text(f"{{{times}{{{part.text}}}}}") if times > 1 else part for part, times in runs]
    if len(texts) == 1:
        return texts[0]
    items = (t.text[1:-1] if re.match(r"\{(?!\d+\{)", str(t)) else t.text for t in texts)
    return Text(f"{{{', '.join(items)}}}")


class Expressions:
    """Those of one module. A value gets a wire if it has a name, or is `used` more than once."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._uses: Counter[int] = Counter()
        self._shifts: dict[int, Value] = {}

    def used(self, value: Value) -> None:
        self._uses[id(value)] += 1
        if self._uses[id(value)] == 1 or not _computes(value):
            for operand in _operands(value):
                self.used(operand)

    def whole(self, value: Value) -> Text:
        return self.bits(value, 0, max(len(value), 1))

    def definition(self, value: Value) -> Text:
        """What drives the value's wire."""
        text = self._compute(value, 0, len(value))
        assert text
        return text

    def bits(self, value: Value, start: int, stop: int) -> Text:
        """Any bits of a value, which is extended by its sign as far as they need."""
        size, signed = len(value), value.shape().signed
        if isinstance(value, Const):
            return literal(value.value >> start, stop - start)
        if start >= size and not signed:
            return literal(0, stop - start)
        if _computes(value) and self._inline(value) and (text := self._compute(value, start, stop)):
            return text
        if stop > size:
            extra = stop - max(start, size)
            top = [self.bits(value, size - 1, size)] * extra if signed else [literal(0, extra)]
            return concatenate([self.bits(value, start, size), *top] if start < size else top)
        if _computes(value):
            return select(self._scope.wire(value), size, start, stop)
        if isinstance(value, Signal):
            return self._scope.signal(value, start, stop)
        if isinstance(value, ast.Concat):
            parts = overlaps([(part, len(part)) for part in value.parts], start, stop)
            return concatenate([self.bits(*part) for part in parts])
        if isinstance(value, ast.Slice):
            return self.bits(value.value, value.start + start, value.start + stop)
        if isinstance(value, ast.Part):
            amount = value.offset * value.stride if value.stride > 1 else value.offset
            return self.bits(self._shifts.setdefault(id(value), value.value >> amount), start, stop)
        if not isinstance(value, ast.Operator):
            raise NotImplementedError(repr(value))
        inner, *by = value.operands
        if value.operator == "<<":
            return self.bits(inner.shift_left(by[0].value), start, stop)
        shift = by[0].value if by else 0
        return self.bits(inner, start + shift, stop + shift)

    def _inline(self, value: Value) -> bool:
        if self._scope.has_name(value):
            return False
        return self._uses[id(value)] <= 1 or (len(value) == 1 and self._terms(value) <= _FEW_TERMS)

    def _terms(self, value: Value, depth: int = 0) -> int:
        if isinstance(value, Signal | Const) or self._scope.has_name(value):
            return 1
        if depth > _FEW_TERMS:
            return depth
        return sum(self._terms(operand, depth + 1) for operand in _operands(value))

    def _compute(self, value: Value, start: int, stop: int) -> Text | None:
        """None if those bits can only be picked out of the whole result."""
        if isinstance(value, ast.SwitchValue):
            return self._choose(value, start, stop)
        symbol, operands, size = value.operator, value.operands, len(value)
        modular = symbol in ("+", "-", "*") and start == 0
        if modular or symbol in _BITWISE or (symbol == "~" and stop <= size):
            texts = [self.bits(operand, start, stop) for operand in operands]
            return _unary(symbol, *texts) if len(texts) == 1 else _binary(symbol, *texts)
        if symbol == "<<" and start == 0:
            return _binary(symbol, self.bits(operands[0], 0, stop), self.whole(operands[1]))
        if symbol == "%" and isinstance(by := operands[1], Const) and by.value.bit_count() == 1:
            return self.bits(operands[0] & by.value - 1, start, stop)
        if (start, stop) != (0, size):
            return None
        if symbol in _REDUCTIONS:
            if not len(operands[0]):
                return literal(symbol == "r&", 1)
            text = self.whole(operands[0])
            return _unary(_REDUCTIONS[symbol], text) if len(operands[0]) > 1 else text
        if symbol == ">>":
            text, amount = map(self.whole, operands)
            if value.shape().signed:
                return Text(f"$unsigned($signed({text.text}) >>> {amount})")
            return _binary(symbol, text, amount)
        if symbol in ("==", "!=", *_ORDERS):
            return self._compare(symbol, *operands)
        raise NotImplementedError(f"the operator {symbol}")

    def _compare(self, symbol: str, a: Value, b: Value) -> Text:
        if state := self._scope.state(a, b):
            return _binary(symbol, self.whole(a), state)
        if symbol in _ORDERS:  # linters object to a comparison that the widths decide
            outcomes = {_ORDERS[symbol](x, y) for x in _extremes(a) for y in _extremes(b)}
            if len(outcomes) == 1:
                return literal(outcomes.pop(), 1)
        common = (a | b).shape()
        texts = [self.bits(side, 0, max(common.width, 1)) for side in (a, b)]
        if common.signed and symbol in _ORDERS:
            texts = [Text(f"$signed({text.text})") for text in texts]
        return _binary(symbol, *texts)

    def _choose(self, value: ast.SwitchValue, start: int, stop: int) -> Text:
        cases = list(value.cases)
        if [patterns for patterns, _ in cases] == [("0" * len(value.test),), None]:  # a Mux
            test = value.test if len(value.test) == 1 else value.test.any()
            branches = [(test, cases[1][1]), (None, cases[0][1])]
        else:
            branches = [(condition(value.test, patterns), chosen) for patterns, chosen in cases]
        text = literal(0, stop - start)
        for test, chosen in reversed(branches):
            yes = self.bits(chosen, start, stop)
            no = text.text if text.operator == "?" else text
            text = yes if test is None else Text(f"{self.whole(test)} ? {yes} : {no}", "?")
        return text


def _unary(symbol: str, text: Text) -> Text:
    return Text(f"{symbol}{text}", "unary")


def _binary(symbol: str, left: Text, right: Text) -> Text:
    def operand(text: Text, chained: bool) -> object:
        return text.text if chained or (text.operator == "unary" and text.text[0] == "~") else text

    chained = left.operator == symbol and symbol in (*_BITWISE, "+")
    return Text(f"{operand(left, chained)} {symbol} {operand(right, False)}", symbol)


def _extremes(value: Value) -> tuple[int, int]:
    if isinstance(value, Const):
        return value.value, value.value
    lowest = -(1 << len(value) - 1) if value.shape().signed else 0
    return lowest, lowest + (1 << len(value)) - 1


def _computes(value: Value) -> bool:
    """Whether it is more than a rearrangement of bits."""
    if not isinstance(value, ast.Operator):
        return isinstance(value, ast.SwitchValue)
    fixed_shift = value.operator in ("<<", ">>") and isinstance(value.operands[1], Const)
    return not fixed_shift and value.operator not in ("u", "s")


def _operands(value: Value) -> list[Value]:
    if isinstance(value, ast.Operator):
        return list(value.operands)
    if isinstance(value, ast.SwitchValue):
        return [value.test, *(chosen for _, chosen in value.cases)]
    if isinstance(value, ast.Concat):
        return list(value.parts)
    if isinstance(value, ast.Part):
        return [value.value, value.offset]
    return [value.value] if isinstance(value, ast.Slice) else []
