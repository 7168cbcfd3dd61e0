"""Shrinks a camera's frames to the model's size."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.scaler import RECIPROCAL_BITS, Scaling
from eded.hdl import streams
from eded.hdl.arithmetic import total
from eded.hdl.plumbing import Counter, PipelineRegisters, Raster, ram, shifted_in, taken


class StreamScaler(wiring.Component):
    """Averages squares from the middle of the picture, as `golden.scaler.scale` does.

    It takes a pixel on every clock on which its output is not stalled.

    Parameters
    ----------
    scaling: From the camera's picture to the model's size.
    lanes: Pixels a beat at the output.

    Ports
    -----
    i: The camera's pixels, one a beat, in whole frames.
    o: The scaled pixels.
    """

    def __init__(self, scaling: Scaling, lanes: int) -> None:
        self.scaling, self.lanes = scaling, lanes
        super().__init__({"i": In(streams.pixels(1)), "o": Out(streams.pixels(lanes))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        s, pipe = self.scaling, PipelineRegisters.into(m, self.o)
        at = Raster(m, Counter(m, s.sensor_width - 1), Counter(m, s.sensor_height - 1))
        across, down = Counter(m, s.factor - 1), Counter(m, s.factor - 1)
        column, lane = Counter(m, s.width - 1), Counter(m, self.lanes - 1)
        arriving, ending = taken(self.i) & ~self.i.p.end, taken(self.i) & self.i.p.end
        x, y = at.x.value, at.y.value
        in_columns = (x >= s.left) & (x < s.left + s.width * s.factor)
        in_rows = (y >= s.top) & (y < s.top + s.height * s.factor)
        m.d.comb += self.i.ready.eq(pipe.advance)
        with m.If(arriving):
            at.step()

        used, grey = (
            pipe.flags(arriving & in_columns & in_rows, 1)[-1],
            pipe.hold(self.i.p.pixels[0]),
        )
        row_sum = Signal(range(streams.WHITE * s.factor + 1))
        with m.If(used & pipe.advance):
            m.d.sync += row_sum.eq(Mux(across.is_first, 0, row_sum) + grey)
            Raster(m, across, column).step()
            with m.If(across.is_last & column.is_last):
                down.step()

        sums = range(streams.WHITE * s.factor**2 + 1)
        read, write = ram(m, "sums", sums, s.width)
        summed, top_row = pipe.flags(used & across.is_last, 1)[-1], pipe.hold(down.is_first)
        m.d.comb += [
            read.addr.eq(column.value),
            read.en.eq(pipe.advance),
            write.addr.eq(pipe.hold(column.value)),
            write.data.eq(Mux(top_row, 0, read.data) + row_sum),
            write.en.eq(summed & pipe.advance),
        ]
        square = pipe.hold(write.data)
        ones = [bit for bit in range(RECIPROCAL_BITS + 1) if s.reciprocal >> bit & 1]
        product = total([square.shift_left(bit) for bit in ones])
        mean = pipe.hold(product[RECIPROCAL_BITS:], shape=c.PIXEL_BITS)
        averaged = pipe.flags(used & across.is_last & down.is_last, 3)[-1]
        ended = pipe.flags(ending, 4)[-1]
        with m.If(pipe.advance):
            m.d.sync += [self.o.valid.eq(averaged & lane.is_last | ended), self.o.p.end.eq(ended)]
            with m.If(averaged):
                lane.step()
                m.d.sync += self.o.p.pixels.eq(shifted_in(self.o.p.pixels, mean))
        return m
