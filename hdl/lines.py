"""The line buffer that turns rows of pixels into columns of five."""

from amaranth import Cat, Module, Value
from amaranth.lib import data

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import PipelineRegisters, ram, taken


class Lines(Core):
    """For each pixel pair from the fifth row on, the column that ends in it.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Each pixel beside that of the frame before.
    o: Columns of five pixels of both frames.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        lanes = hardware.lanes
        super().__init__(hardware, streams.pairs(lanes), streams.columns(lanes, "now", "before"))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, above = self.hardware.lanes, c.KERNEL - 1
        pipe, at = PipelineRegisters.into(m, self.o), self.pixel_raster(m)
        m.d.comb += self.i.ready.eq(pipe.advance)
        with m.If(taken(self.i) & ~self.i.p.end):
            at.step()

        stored = data.ArrayLayout(above * c.PIXEL_BITS, 2 * lanes)
        read, write = ram(m, "lines", stored, self.hardware.widest // lanes)
        beat = pipe.hold(self.i.p)
        columns = [Cat(pair) for pair in zip(read.data, [*beat.now, *beat.before], strict=True)]
        m.d.comb += [
            read.addr.eq(at.x.value),
            read.en.eq(pipe.advance),
            write.addr.eq(pipe.hold(at.x.value)),
            write.data.eq(Cat(column[c.PIXEL_BITS :] for column in columns)),
            write.en.eq(pipe.flags(self.i.valid & ~self.i.p.end, 1)[-1] & pipe.advance),
        ]
        wanted = self.i.valid & (self.i.p.end | (at.y.value >= above))
        m.d.comb += [
            self.o.valid.eq(pipe.flags(wanted, 2)[-1]),
            Cat(self.o.p.now, self.o.p.before).eq(pipe.hold(Cat(columns))),
            self.o.p.whole.eq(pipe.delay(at.x.value >= -(-above // lanes), 2)),
            self.o.p.end.eq(pipe.hold(beat.end)),
        ]
        return m


def finish_windows(m: Module, core: Core, pipe: PipelineRegisters, stages: int) -> Value:
    """Handshake for a core that turns columns into a result for each whole window.

    Returns whether any window is on its way.
    """
    has_window = 1 if streams.padding(core.hardware.lanes) else core.i.p.whole | core.i.p.end
    wanted = pipe.flags(core.i.valid & has_window, stages)
    m.d.comb += [
        core.i.ready.eq(pipe.advance),
        core.o.valid.eq(wanted[-1]),
        core.o.p.end.eq(pipe.delay(core.i.p.end, stages)),
    ]
    return Cat(wanted[1:]).any()
