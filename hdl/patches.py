"""Cuts the patches that are worth matching out of the last three steps."""

from amaranth import Cat, Module, Mux, Signal, Value

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import count_bits
from eded.hdl.core import Core
from eded.hdl.hardware import SIZE_SHIFT, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Raster, ram, shifted_in, taken


class Patches(Core):
    """Takes in a step, then slides a patch over it a column at a time, counting its bits.

    After each hop it sends an `end` of its own, which makes the matcher report.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: The max filter's codes.
    o: The patches with enough bits, a position a beat.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.CODES, streams.PATCHES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe, at = PipelineRegisters.into(m, self.o), self.pooled_raster(m)
        sizes = self.geometry(m)
        most_x, most_y = c.positions(self.hardware.widest), c.positions(self.hardware.tallest)
        width = sizes.fixed(sizes.width[SIZE_SHIFT:] - 1, most_x)
        height = sizes.fixed(sizes.height[SIZE_SHIFT:] - 1, most_y)
        # The patch's last column, and its first row counted from the padding.
        right = Counter(m, width, most_x)
        last_top = sizes.height[SIZE_SHIFT:] - (1 + c.PATCH - 2 * c.PATCH_PADDING)
        top = Counter(m, sizes.fixed(last_top, most_y), most_y)
        sweep = Raster(m, right, top)
        within = Raster(m, Counter(m, c.PATCH - 1), Counter(m, c.PATCH - 1))
        loading, counting, sending, ending = Signal(), Signal(), Signal(), Signal()

        x = pipe.hold(Mux(loading, at.x.value, right.value - Mux(sending, ~within.x.value, 0)))
        y = pipe.hold(Mux(loading, at.y.value, top.value + within.y.value - c.PATCH_PADDING))
        address, depth = self._address(m, x, y)
        read, write = ram(m, "steps", streams.POSITION_BITS, depth)
        inside = pipe.hold((x >= 0) & (x < width) & (y >= 0) & (y < height))
        codes = pipe.hold(Mux(inside, read.data, 0))
        m.d.comb += [
            read.addr.eq(address),
            read.en.eq(pipe.advance),
            write.addr.eq(pipe.hold(read.addr)),
            write.data.eq(shifted_in(read.data, pipe.delay(self.i.p.code, 2))),
            write.en.eq(pipe.flags(taken(self.i) & ~self.i.p.end, 2)[-1] & pipe.advance),
        ]

        count, stages = count_bits(pipe, codes)
        counted = pipe.flags(counting, 3 + stages)[-1]
        column_counted = pipe.flags(counting & within.y.is_last, 3 + stages)[-1]
        # running[k] counts the last k + 1 columns.
        running = [Signal.like(self.o.p.bits, name=f"running{k}") for k in range(c.PATCH)]
        with m.If(counted & pipe.advance):
            m.d.sync += [total.eq(total + count) for total in running]
        m.d.comb += [
            self.o.valid.eq(pipe.flags(sending | ending, 3)[-1]),
            self.o.p.codes.eq(codes),
            self.o.p.end.eq(pipe.delay(ending, 3)),
            self.o.p.final.eq(pipe.delay(ending & loading, 3)),
        ]

        steps, since_result = Signal(range(c.PATCH_STEPS)), Signal.like(self.settings.hop)
        with m.FSM():
            with m.State("LOAD"):
                m.d.comb += [loading.eq(1), self.i.ready.eq(pipe.advance)]
                with m.If(taken(self.i) & self.i.p.end):
                    m.d.comb += ending.eq(1)
                    m.d.sync += [steps.eq(0), since_result.eq(0)]
                with m.Elif(taken(self.i)):
                    at.step()
                    with m.If(at.is_last & (steps == c.PATCH_STEPS - 1)):
                        m.next = "COUNT"
                    with m.Elif(at.is_last):
                        m.d.sync += steps.eq(steps + 1)
            with m.State("COUNT"):
                m.d.comb += counting.eq(1)
                with m.If(pipe.advance):
                    within.y.step()
                    with m.If(within.y.is_last):
                        m.next = "DRAIN"
            with m.State("DRAIN"):
                with m.If(pipe.advance & column_counted):
                    m.next = "DECIDE"
            with m.State("DECIDE"):
                whole = right.value >= c.PATCH - 1 - c.PATCH_PADDING
                m.next = "SLIDE"
                with m.If(whole & (running[-1] >= self.settings.min_patch_bits)):
                    m.d.sync += self.o.p.bits.eq(running[-1])
                    m.next = "SEND"
            with m.State("SEND"):
                m.d.comb += sending.eq(1)
                with m.If(pipe.advance):
                    within.step()
                    with m.If(within.is_last):
                        m.next = "SLIDE"
            with m.State("SLIDE"):
                sweep.step()
                m.d.sync += running[0].eq(0)
                m.d.sync += Cat(running[1:]).eq(Mux(right.is_last, 0, Cat(running[:-1])))
                m.next = "COUNT"
                with m.If(sweep.is_last):
                    m.d.sync += since_result.eq(since_result + 1)
                    m.next = "HOP"
            with m.State("HOP"):
                m.d.comb += ending.eq((since_result == self.settings.hop) & self.settings.hop.any())
                with m.If(pipe.advance):
                    with m.If(ending):
                        m.d.sync += since_result.eq(0)
                    m.next = "LOAD"
        return m

    def _address(self, m: Module, x: Value, y: Value) -> tuple[Value, int]:
        """A position's address, and how many there are. A turned frame is stored transposed."""
        hardware, sizes = self.hardware, self.geometry(m)
        if hardware.portrait:
            too_large = (sizes.width > hardware.width) | (sizes.height > hardware.height)
            turned = sizes.fixed(too_large, 1)
            x, y = Mux(turned, y, x), Mux(turned, x, y)
        x_bits = (c.positions(hardware.width) - 1).bit_length()
        return Cat(x[:x_bits], y), c.positions(hardware.height) << x_bits
