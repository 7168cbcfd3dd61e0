"""The max filter."""

from amaranth import Module, Mux, Signal

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import ram, taken


class MaxFilter(Core):
    """ORs cell codes across, then down, then over two frames. Every second frame gives a step.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Cell codes, in raster order.
    o: Pooled codes, in raster order.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.CODES, streams.CODES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at, column = self.cell_raster(m), self.pooled_raster(m).x
        area = c.positions(self.hardware.width) * c.positions(self.hardware.height)
        place, second_frame = Signal(range(area)), Signal()
        run = Signal(c.CODE_BITS)
        line_read, line_write = ram(m, "line", c.CODE_BITS, c.positions(self.hardware.widest))
        plane_read, plane_write = ram(m, "plane", c.CODE_BITS, area)
        across = run | self.i.p.code
        down = across | line_read.data
        odd_x, odd_y = at.x.value[0], at.y.value[0]
        # An address changes at most every second beat, so its word is read in time.
        m.d.comb += [
            self.i.ready.eq(~self.o.valid | self.o.ready),
            line_read.addr.eq(column.value),
            line_write.addr.eq(column.value),
            line_write.data.eq(Mux(odd_y, down, across)),
            plane_read.addr.eq(place),
            plane_write.addr.eq(place),
            plane_write.data.eq(down),
        ]
        with m.If(self.i.ready):
            m.d.sync += [
                self.o.valid.eq(0),
                self.o.p.code.eq(down | plane_read.data),
                self.o.p.end.eq(self.i.p.end),
            ]
        with m.If(taken(self.i) & self.i.p.end):
            m.d.sync += [self.o.valid.eq(1), second_frame.eq(0)]
        with m.Elif(taken(self.i)):
            at.step()
            m.d.sync += run.eq(Mux(odd_x, across, self.i.p.code))
            with m.If(~odd_x & ~at.x.is_first):
                column.step()
                m.d.comb += line_write.en.eq(1)
                with m.If(~odd_y & ~at.y.is_first):
                    m.d.comb += plane_write.en.eq(1)
                    m.d.sync += [self.o.valid.eq(second_frame), place.eq(place + 1)]
            with m.If(at.is_last):
                m.d.sync += [place.eq(0), second_frame.eq(~second_frame)]
        return m
