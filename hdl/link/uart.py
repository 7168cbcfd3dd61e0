"""A UART: eight data bits, no parity, one stop bit."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.plumbing import taken

MIN_CLOCKS_PER_BIT = 8
_MAX_ERROR = 0.002


def _ticks(m: Module, clocks_per_bit: float, running: Value, lead: float) -> Value:
    """A pulse a bit while `running`. The first comes after 1 − `lead` bits."""
    if clocks_per_bit < MIN_CLOCKS_PER_BIT:
        raise ValueError(f"a UART needs at least {MIN_CLOCKS_PER_BIT} clocks a bit")
    # The narrowest phase accumulator that is accurate enough.
    bits = next(
        bits
        for bits in range(3, 40)
        if abs(round(2**bits / clocks_per_bit) * clocks_per_bit / 2**bits - 1) < _MAX_ERROR
    )
    phase, tick = Signal(bits), Signal()
    with m.If(running):
        m.d.sync += Cat(phase, tick).eq(phase + round(2**bits / clocks_per_bit))
    with m.Else():
        m.d.sync += [phase.eq(round(lead * 2**bits)), tick.eq(0)]
    return tick


class Receiver(wiring.Component):
    """`lost` pulses for a byte with no stop bit, or one that `o` was not ready for.

    Parameters
    ----------
    clocks_per_bit: The clock's frequency over the baud rate.

    Ports
    -----
    rx: The line.
    o: The bytes received.
    lost: Out, as above.
    """

    def __init__(self, clocks_per_bit: float) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__({"rx": In(1, init=1), "o": Out(streams.BYTES), "lost": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, remaining, shift = Signal(), Signal(range(11)), Signal(8)
        m.submodules.synchroniser = FFSynchronizer(self.rx, line, init=1)
        # Seeing the start bit and raising the tick take two clocks between them.
        tick = _ticks(m, self.clocks_per_bit, remaining != 0, 0.5 + 2 / self.clocks_per_bit)
        m.d.sync += self.lost.eq(0)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(remaining == 0):
            with m.If(~line):
                m.d.sync += remaining.eq(10)
        with m.Elif(tick):
            m.d.sync += [remaining.eq(remaining - 1), shift.eq(Cat(shift[1:], line))]
            with m.If((remaining == 10) & line):  # a glitch, not a start bit
                m.d.sync += remaining.eq(0)
            with m.If((remaining == 1) & line & ~self.o.valid):
                m.d.sync += [self.o.valid.eq(1), self.o.p.eq(shift)]
            with m.Elif(remaining == 1):
                m.d.sync += self.lost.eq(1)
        return m


class Transmitter(wiring.Component):
    """Sends bytes with a start bit and a stop bit.

    Parameters
    ----------
    clocks_per_bit: The clock's frequency over the baud rate.

    Ports
    -----
    i: The bytes to send.
    tx: The line.
    """

    def __init__(self, clocks_per_bit: float) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__({"i": In(streams.BYTES), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        remaining, shift = Signal(range(11)), Signal(8)
        tick = _ticks(m, self.clocks_per_bit, remaining != 0, 1 / self.clocks_per_bit)
        m.d.comb += self.i.ready.eq(remaining == 0)
        with m.If(taken(self.i)):
            m.d.sync += [Cat(self.tx, shift).eq(Cat(0, self.i.p)), remaining.eq(10)]
        with m.Elif(tick & (remaining != 0)):
            m.d.sync += [Cat(self.tx, shift).eq(Cat(shift, 1)), remaining.eq(remaining - 1)]
        return m
