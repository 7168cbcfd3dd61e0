"""Lays out the two packets that a device sends."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.link.framer import BODIES
from eded.hdl.link.protocol import HEADER, STATUS, Kind
from eded.hdl.plumbing import taken

_ITEM_BYTES = c.SCORE_BITS // 8


class Replies(wiring.Component):
    """A STATUS packet after each `request` (close ones share it), and a RESULT for each hop.

    Ports
    -----
    i: The pipeline's results.
    o: Packets for the `Framer`.
    items: In. The values in a result.
    request, sequence, status: In. A request for STATUS, the last good packet's number, and what to
        say.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "i": In(streams.RESULTS),
                "o": Out(BODIES),
                "items": In(14),  # in a result
                "request": In(1),
                "sequence": In(8),  # of the last good packet
                "status": In(STATUS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        status_bytes = STATUS.size // 8
        place, requested, stopped = Signal(range(HEADER.size + status_bytes)), Signal(), Signal()
        with m.If(taken(self.o)):
            m.d.sync += place.eq(place + 1)
        # Results count on from the START packet's number, so the host can tell if one is missing.
        number, was_running = Signal(8), Signal()
        m.d.sync += was_running.eq(self.status.running)
        with m.If(~was_running):
            m.d.sync += number.eq(self.sequence)
        with m.Elif(taken(self.i) & (self.i.p.item == streams.Item.LABEL)):
            m.d.sync += number.eq(number + 1)
        with m.If(~self.status.running):
            m.d.sync += stopped.eq(1)

        def send(fields: Value, index: Value) -> None:
            m.d.comb += [self.o.valid.eq(1), self.o.p.byte.eq(fields.word_select(index, 8))]

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [place.eq(0), requested.eq(0), stopped.eq(~self.status.running)]
                with m.If(requested):
                    m.next = "STATUS"
                with m.Elif(self.i.valid):
                    m.next = "HEADER"
            with m.State("STATUS"):
                send(Cat(Kind.STATUS, self.sequence, Const(status_bytes, 16), self.status), place)
                m.d.comb += self.o.p.last.eq(place == HEADER.size + status_bytes - 1)
                with m.If(taken(self.o) & self.o.p.last):
                    m.next = "IDLE"
            with m.State("HEADER"):
                send(Cat(Kind.RESULT, number, self.items * _ITEM_BYTES), place[:2])
                with m.If(self.o.ready & place[:2].all()):
                    m.next = "ITEMS"
            with m.State("ITEMS"):
                send(self.i.p.value, place[:2])
                ends = place[:2].all() & (self.i.p.item == streams.Item.LABEL)
                # If the pipeline is stopped, the packet ends short and the host rejects it.
                m.d.comb += [
                    self.o.valid.eq(self.i.valid | stopped),
                    self.o.p.last.eq(ends | stopped),
                    self.i.ready.eq(self.o.ready & place[:2].all() & ~stopped),
                ]
                with m.If(taken(self.o) & self.o.p.last):
                    m.next = "IDLE"
        with m.If(self.request):
            m.d.sync += requested.eq(1)
        return m
