"""Sends the camera's scaled frames to a host."""

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.link.framer import BODIES
from eded.hdl.link.protocol import ESCAPED, HEADER, MAX_PAYLOAD, PICTURE, Kind
from eded.hdl.plumbing import Queue, taken
from eded.hdl.standalone.state import State

_HEAD = HEADER.size + PICTURE.size
_PAUSE_BITS = 16  # a few milliseconds between two packets with no pixels


class Pictures(wiring.Component):
    """A PICTURE packet for each frame. Any break in the frames gives one with no pixels.

    The two levels that a packet would escape are sent one lower, so that every frame takes the same
    time on the wire.

    Parameters
    ----------
    scaling: The frames' size.
    rate: Their number a second.

    Ports
    -----
    i, running, state: In, from the `Feed`.
    o: Packets for the `Framer`.
    """

    def __init__(self, scaling: Scaling, rate: int) -> None:
        self.scaling, self.rate, self.pixels = scaling, rate, scaling.width * scaling.height
        if PICTURE.size + self.pixels > MAX_PAYLOAD:
            raise ValueError(f"a frame of {scaling.width}×{scaling.height} is too large to send")
        super().__init__(
            {"i": In(streams.pixels(1)), "running": In(1), "state": In(State), "o": Out(BODIES)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The camera sends in bursts, faster than the wire.
        queue = Queue(streams.BYTES, self.pixels)
        m.submodules.queue = ResetInserter(~self.running)(queue)
        m.d.comb += [
            queue.i.p.eq(self.i.p.pixels),
            queue.i.valid.eq(self.i.valid),
            self.i.ready.eq(queue.i.ready),
        ]
        place, pause = Signal(range(_HEAD + self.pixels + 1)), Signal(_PAUSE_BITS)
        number, stopped, is_empty = Signal(8), Signal(), Signal()
        m.d.sync += pause.eq(pause + 1)
        with m.If(taken(self.o)):
            m.d.sync += [place.eq(place + 1), number.eq(number + self.o.p.last)]

        length = Cat(Mux(is_empty, PICTURE.size, PICTURE.size + self.pixels), Const(0, 16))[:16]
        sides = (side // c.SIZE_STEP for side in (self.scaling.width, self.scaling.height))
        form = (Const(value, 8) for value in (*sides, self.rate))
        head = Cat(Kind.PICTURE, number, length, self.state, Const(0, 5), *form)
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [place.eq(0), is_empty.eq(stopped)]
                with m.If(Mux(stopped, pause.all(), queue.o.valid)):
                    m.d.sync += stopped.eq(0)
                    m.next = "HEAD"
            with m.State("HEAD"):
                m.d.comb += [
                    self.o.valid.eq(1),
                    self.o.p.byte.eq(head.word_select(place[:3], 8)),
                    self.o.p.last.eq(is_empty & (place == _HEAD - 1)),
                ]
                with m.If(self.o.ready & self.o.p.last):
                    m.next = "IDLE"
                with m.Elif(self.o.ready & (place == _HEAD - 1)):
                    m.next = "PIXELS"
            with m.State("PIXELS"):
                m.d.comb += [
                    self.o.valid.eq(queue.o.valid & ~stopped),
                    self.o.p.byte.eq(queue.o.p),
                    self.o.p.last.eq(place == _HEAD + self.pixels - 1),
                    queue.o.ready.eq(self.o.ready),
                ]
                for level in ESCAPED:
                    with m.If(queue.o.p == level):
                        m.d.comb += self.o.p.byte.eq(level - 1)
                with m.If(stopped):
                    m.next = "SPOIL"
                with m.Elif(taken(self.o) & self.o.p.last):
                    m.next = "IDLE"
            with m.State("SPOIL"):  # any length but the right one, so that the host rejects it
                m.d.comb += [
                    self.o.valid.eq(1),
                    self.o.p.last.eq(place != _HEAD + self.pixels - 1),
                ]
                with m.If(self.o.ready & self.o.p.last):
                    m.next = "IDLE"
        with m.If(~self.running):
            m.d.sync += stopped.eq(1)
        return m
