"""The classifier's arithmetic: one register and one adder, which do one operation at a time."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import multiply
from eded.hdl.hardware import Grade
from eded.hdl.plumbing import Counter, PipelineRegisters, shifted_in
from eded.hdl.settings import NUMBER_BYTES

_TOTAL = signed(c.SCORE_BITS + 1)  # holds the difference of two scores
_SERIAL_CLOCKS = 2 + c.WEIGHT_BITS  # for a byte: ask, load, and then a clock a bit
_PRODUCT_STAGES = 2 + (c.WEIGHT_BITS - 1).bit_length()

# What to add to the total. One of the first four is set, until `done`.
COMMAND = data.StructLayout(
    {
        "products": 1,  # each word times the next byte, up to the `last_word`
        "number": 1,  # the signed number in the next four bytes
        "word": 1,
        "soften": 1,  # a difference d becomes soft_maximum(d, 0)
        "invert": 1,  # with `word`: its complement instead
        "carry": 1,  # with `word`: and 1
        "enable": 1,  # otherwise the bytes pass and the total stays
    }
)


class Accumulator(wiring.Component):
    """Adds what `command` names to `total`. The sum shows on the clock after `done`.

    Parameters
    ----------
    serial: Whether a product takes ten clocks of shifting and adding, instead of one.
    products: How many are added a clock, 1 or 2.

    Ports
    -----
    command, clear: In. What to add, and whether to zero the sum.
    word, byte: In, from two memories that take a clock to read.
    second_word, second_byte: In, likewise, if there are two `products`. The word is a match.
    last_word: In, at the last address.
    next_word, next_byte: Out, to step the memories' addresses.
    starting, done: Out, before a command adds anything, and as it ends.
    total: Out. The sum.
    """

    def __init__(self, serial: bool, products: int = 1) -> None:
        self.serial, self.products = serial, products
        second = {"second_word": In(streams.MATCH), "second_byte": In(signed(c.WEIGHT_BITS))}
        super().__init__(
            {
                "command": In(COMMAND),
                "clear": In(1),
                "word": In(signed(c.SCORE_BITS)),
                "last_word": In(1),
                "byte": In(signed(c.WEIGHT_BITS)),
                "next_word": Out(1),
                "next_byte": Out(1),
                "starting": Out(1),
                "done": Out(1),
                "total": Out(_TOTAL),
                **(second if products > 1 else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, total = self.command, Signal(_TOTAL, reset_less=True)
        term, carry = Signal(_TOTAL, reset_less=True), Signal(reset_less=True)
        place = Counter(m, NUMBER_BYTES - 1)
        with m.If(self.next_byte & command.number):
            place.step()
        m.d.comb += [self.total.eq(total), self.next_word.eq(self.next_byte & command.products)]
        busy = command.products | command.number | command.word | command.soften
        ends = ~(command.products & ~self.last_word | command.number & ~place.is_last)
        terms = self._shifted if self.serial else self._multiplied
        adding, softening = terms(m, term, carry, place, busy, ends)

        with m.If(softening):
            bonus, rounding = _nearness(total)
            m.d.sync += [term.eq(bonus), carry.eq(rounding)]
        with m.If(self.clear | softening & total[-1]):
            m.d.sync += total.eq(0)
        with m.Elif(adding):
            m.d.sync += total.eq(total + term + carry)
        return m

    def _shifted(
        self, m: Module, term: Signal, carry: Signal, place: Counter, busy: Value, ends: Value
    ) -> tuple[Value, Value]:
        """A number is a product too, of 1 and 32 bits. Returns when to add, and when to soften."""
        command, first = self.command, 2 * c.WEIGHT_BITS - _SERIAL_CLOCKS
        phase = Signal(range(2 * c.WEIGHT_BITS), init=first)
        bit, in_bits = phase[:-1], phase[-1]
        with m.If(busy):
            m.d.sync += phase.eq(Mux(phase.all(), first, phase + 1))
        scaled = command.products | command.number
        m.d.comb += [
            self.starting.eq((phase == first) & place.is_first),
            self.next_byte.eq(phase.all() & scaled),
            self.done.eq(phase.all() & ends),
        ]
        loading = (phase == first + 1) & place.is_first
        sign_is_next = (bit == c.WEIGHT_BITS - 2) & (place.is_last | ~command.number)
        invert = Mux(in_bits, sign_is_next, command.invert)
        with m.If(loading & command.number):
            m.d.sync += [term.eq(1), carry.eq(0)]
        with m.Elif(loading | in_bits):
            m.d.sync += [
                term.eq(Mux(in_bits, term << 1, self.word) ^ invert.replicate(len(term))),
                carry.eq(Mux(in_bits, sign_is_next, command.carry)),
            ]
        wanted = Mux(scaled, self.byte.bit_select(bit, 1), bit == 0)
        return in_bits & wanted & command.enable, loading & command.soften & command.enable

    def _multiplied(
        self, m: Module, term: Signal, carry: Signal, place: Counter, busy: Value, ends: Value
    ) -> tuple[Value, Value]:
        """Returns when to add, and when to soften."""
        command, free, waiting = self.command, PipelineRegisters(m), Signal()
        asking = busy & ~waiting
        m.d.sync += waiting.eq((waiting | asking & ends) & ~self.done)
        m.d.comb += [
            self.starting.eq(~free.flags(busy & ~self.done, 1)[-1]),
            self.next_byte.eq(asking & (command.products | command.number)),
        ]
        match, weight = free.hold(self.word, shape=streams.MATCH), free.hold(self.byte)
        product, stages = multiply(free, match, weight)
        if self.products > 1:
            second, _ = multiply(free, free.hold(self.second_word), free.hold(self.second_byte))
            product, stages = free.hold(product + second), stages + 1
        number = Signal(signed(c.SCORE_BITS), reset_less=True)
        m.d.sync += number.eq(shifted_in(number, self.byte))

        # Each list ends with the clock that loads the term, and the one that adds it.
        products = free.flags(asking & command.products, stages + 3)
        numbers = free.flags(asking & command.number & ends, 3)
        words = free.flags(asking & command.word, 2)
        softens = free.flags(asking & command.soften, 2)
        held = free.hold(command)
        m.d.sync += [
            term.eq(Mux(held.products, product, number)),
            carry.eq(held.carry),
        ]
        with m.If(held.word):
            m.d.sync += term.eq(Mux(held.invert, ~self.word, self.word))
        singles = numbers[-1] | words[-1] | softens[-1]
        m.d.comb += self.done.eq(singles | products[-1] & ~products[-2])
        return (singles | products[-1]) & held.enable, softens[-2] & held.enable


def clocks(grade: Grade, *, products: int = 0, numbers: int = 0, others: int = 0) -> int:
    """The time of one command for this many `products`, if any, and of these other commands."""
    if grade.frugal:
        return _SERIAL_CLOCKS * (products + NUMBER_BYTES * numbers + others)
    drain = _PRODUCT_STAGES + grade.products if products else 0
    return -(-products // grade.products) + drain + (NUMBER_BYTES + 3) * numbers + 3 * others


def _nearness(difference: Value) -> tuple[Value, Value]:
    """max(SOFT_RANGE − |difference|, 0) >> SOFT_SHIFT, as a number and a carry, with no adder."""
    most = c.SOFT_RANGE >> c.SOFT_SHIFT
    bits, zeros = most.bit_length(), (most & -most).bit_length() - 1
    negative, coarse = difference[-1], difference[c.SOFT_SHIFT :]
    # Minus the distance, less the carry. `most` has so few digits that adding it is a table.
    closeness = Mux(negative, coarse[:bits], ~coarse[:bits])
    floor = (1 << bits) - most >> zeros
    top = closeness[zeros:]
    near = (coarse[bits:].all() | ~coarse[bits:].any()) & (top >= floor)
    bonus = (top - floor)[: bits - zeros].shift_left(zeros) | closeness[:zeros]
    return Mux(near, bonus, 0), near & ~negative & ~difference[: c.SOFT_SHIFT].any()
