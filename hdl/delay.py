"""The frame store for the smallest builds, which leave camera-shift removal out."""

from amaranth import Module, Mux, Signal

from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import ram


class FrameDelay(Core):
    """As `Aligner` with no shift, in half the memory and through one port. Two clocks a pixel.

    An `end` must come between frames.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Pixels, one a beat in raster order.
    o: Each pixel beside that of the frame before.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pixels(1), streams.pairs(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at, depth = self.pixel_raster(m), self.hardware.width * self.hardware.height
        read, write = ram(m, "frame", self.i.p.pixels.shape(), depth, one_port=True)
        have_before, fetched = Signal(), Signal()
        m.d.comb += [
            read.addr.eq(write.addr),
            read.en.eq(~write.en),
            write.data.eq(self.i.p.pixels),
            self.i.ready.eq(fetched),
        ]
        m.d.sync += fetched.eq(self.i.valid & ~fetched & (~self.o.valid | self.o.ready))
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(fetched):
            m.d.sync += [
                self.o.valid.eq(have_before | self.i.p.end),
                self.o.p.now.eq(self.i.p.pixels),
                self.o.p.before.eq(read.data),
                self.o.p.end.eq(self.i.p.end),
            ]
            with m.If(self.i.p.end):
                m.d.sync += have_before.eq(0)
            with m.Else():
                m.d.comb += write.en.eq(1)
                at.step()
                m.d.sync += write.addr.eq(Mux(at.is_last, 0, write.addr + 1))
                m.d.sync += have_before.eq(have_before | at.is_last)
        return m
