"""The line buffer that turns rows of pixels into columns of five."""

from amaranth import Cat, Module, Value
from amaranth.lib import data

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Conveyor, ram, taken


class Lines(Core):
    """For each pixel pair from the fifth row on, the column that ends in it."""

    def __init__(self, hardware: Hardware) -> None:
        lanes = hardware.lanes
        super().__init__(hardware, streams.pairs(lanes), streams.columns(lanes, "now", "before"))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, above = self.hardware.lanes, c.KERNEL - 1
        belt, at = Conveyor.into(m, self.o), self.pixel_raster(m)
        m.d.comb += self.i.ready.eq(belt.advance)
        with m.If(taken(self.i) & ~self.i.p.end):
            at.step()

        stored = data.ArrayLayout(above * c.PIXEL_BITS, 2 * lanes)
        read, write = ram(m, "lines", stored, self.hardware.widest // lanes)
        beat = belt.hold(self.i.p)
        columns = [Cat(pair) for pair in zip(read.data, [*beat.now, *beat.before], strict=True)]
        m.d.comb += [
            read.addr.eq(at.x.value),
            read.en.eq(belt.advance),
            write.addr.eq(belt.hold(at.x.value)),
            write.data.eq(Cat(column[c.PIXEL_BITS :] for column in columns)),
            write.en.eq(belt.flags(self.i.valid & ~self.i.p.end, 1)[-1] & belt.advance),
        ]
        wanted = self.i.valid & (self.i.p.end | (at.y.value >= above))
        m.d.comb += [
            self.o.valid.eq(belt.flags(wanted, 2)[-1]),
            Cat(self.o.p.now, self.o.p.before).eq(belt.hold(Cat(columns))),
            self.o.p.whole.eq(belt.delay(at.x.value >= above // lanes, 2)),
            self.o.p.end.eq(belt.hold(beat.end)),
        ]
        return m


def finish_windows(m: Module, core: Core, belt: Conveyor, stages: int) -> Value:
    """Handshake for a core that turns columns into a result for each whole window.

    Returns whether any window is on its way.
    """
    wanted = belt.flags(core.i.valid & (core.i.p.whole | core.i.p.end), stages)
    m.d.comb += [
        core.i.ready.eq(belt.advance),
        core.o.valid.eq(wanted[-1]),
        core.o.p.end.eq(belt.delay(core.i.p.end, stages)),
    ]
    return Cat(wanted[1:]).any()
