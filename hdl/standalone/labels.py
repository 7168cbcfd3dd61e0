"""Shows each event as a number for the LEDs, a line of text and a pulse."""

from collections.abc import Sequence
from itertools import accumulate

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.plumbing import lookup, taken
from eded.hdl.standalone.state import State, answer

MAX_NAME_BYTES = 40


def line(name: str) -> bytes:
    """A name as it is sent. Control characters would command the terminal, so they become "?"."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable.encode()[:MAX_NAME_BYTES].decode(errors="ignore").encode() + b"\r\n"


class Labels(wiring.Component):
    """Acts on the results that have a label, and ignores the rest.

    Parameters
    ----------
    names: Each class's label.
    pulse_clocks: The length of a pulse.

    Ports
    -----
    i: Results.
    o: A line of text for each event, and for each request.
    request, state: In. A request for a line that gives the state; close ones share it.
    clear: In. It zeroes `number`.
    number: Out. The last event's class counted from 1, or 0 before any.
    pulses: Out. A bit a class, high for `pulse_clocks` from its event.
    """

    def __init__(self, names: Sequence[str], pulse_clocks: int) -> None:
        self.lines, self.pulse_clocks = list(map(line, names)), pulse_clocks
        super().__init__(
            {
                "i": In(streams.RESULTS),
                "o": Out(streams.BYTES),
                "clear": In(1),
                "request": In(1),
                "state": In(State),
                "number": Out(range(len(names) + 1)),
                "pulses": Out(len(names)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lines = [*self.lines, *map(answer, State)]
        text, starts = b"".join(lines), list(accumulate(map(len, lines[:-1]), initial=0))
        m.submodules.text = memory = Memory(shape=8, depth=len(text), init=text)
        port = memory.read_port()
        m.d.comb += self.o.p.eq(port.data)
        # These bits are all ones only in NO_LABEL.
        label = self.i.p.value[: len(self.number)]
        start = lookup(m, label, starts[: len(self.lines)])
        answer_start = lookup(m, self.state, starts[len(self.lines) :])
        is_event = self.i.valid & (self.i.p.item == streams.Item.LABEL) & ~label.all()
        requested = Signal()
        m.d.comb += self.i.ready.eq(~is_event)  # so that answers cannot hold up the pipeline

        age = Signal(range(self.pulse_clocks))
        m.d.sync += age.eq(age + 1)
        # Counting up, all of a number's ones first appear together at that number.
        with m.If((age & self.pulse_clocks - 1) == self.pulse_clocks - 1):
            m.d.sync += self.pulses.eq(0)

        with m.FSM():
            with m.State("WAIT"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(is_event):
                    m.d.sync += [
                        self.number.eq(label + 1),
                        self.pulses.eq(1 << label),
                        age.eq(0),
                        port.addr.eq(start),
                    ]
                    m.next = "FETCH"
                with m.Elif(requested):
                    m.d.sync += [requested.eq(0), port.addr.eq(answer_start)]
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
        with m.If(self.request):
            m.d.sync += requested.eq(1)
        with m.If(self.clear):
            m.d.sync += self.number.eq(0)
        return m
