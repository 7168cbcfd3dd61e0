"""Shows each label as a number for the LEDs and as a line of text."""

from collections.abc import Sequence
from itertools import accumulate

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.plumbing import lookup, taken

NO_MOTION = "-"
MAX_NAME_BYTES = 40


def line(name: str) -> bytes:
    """A name as it is sent. Control characters would command the terminal, so they become "?"."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable.encode()[:MAX_NAME_BYTES].decode(errors="ignore").encode() + b"\r\n"


class Labels(wiring.Component):
    """`number` is the class counted from 1, or 0 for no motion and after `clear`."""

    def __init__(self, names: Sequence[str]) -> None:
        self.lines = [line(name) for name in [NO_MOTION, *names]]
        super().__init__(
            {
                "i": In(streams.RESULTS),
                "o": Out(streams.BYTES),
                "clear": In(1),
                "number": Out(range(len(self.lines))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        text = b"".join(self.lines)
        m.submodules.text = memory = Memory(shape=8, depth=len(text), init=text)
        port = memory.read_port()
        starts = list(accumulate(map(len, self.lines[:-1]), initial=0))
        number, label = Signal.like(self.number), self.i.p.value[: streams.NO_LABEL.bit_length()]
        m.d.comb += [
            number.eq(Mux(label == streams.NO_LABEL, 0, label + 1)),
            self.o.p.eq(port.data),
        ]
        start = lookup(m, number, starts)
        with m.FSM():
            with m.State("WAIT"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & (self.i.p.item == streams.Item.LABEL)):
                    m.d.sync += [self.number.eq(number), port.addr.eq(start)]
                    m.next = "FETCH"
            with m.State("FETCH"):
                m.next = "SEND"
            with m.State("SEND"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(taken(self.o)):
                    m.d.sync += port.addr.eq(port.addr + 1)
                    m.next = "FETCH"
                    with m.If(port.data == ord("\n")):
                        m.next = "WAIT"
        with m.If(self.clear):
            m.d.sync += self.number.eq(0)
        return m
