"""Shrinks the camera's picture by averaging squares of pixels."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.scaler import RECIPROCAL_BITS, Scaling
from eded.hdl.arithmetic import total
from eded.hdl.plumbing import Counter, PipelineRegisters, ram
from eded.hdl.standalone.dvp import SAMPLES
from eded.hdl.streams import WHITE

SCALED = data.StructLayout({"grey": c.PIXEL_BITS, "first": 1})


class Scaler(wiring.Component):
    """Takes a sample at most every second clock. `first` marks a frame's first pixel.

    In the last row each pixel waits for the next, and the last for the news that the frame was
    whole. So a torn frame is never completed, even if the damage shows only after the part that
    is used. Other rows leave whole at once, to give the pipeline the time until the next.

    Parameters
    ----------
    scaling: From the camera's picture to the model's size.

    Ports
    -----
    i: The camera's samples.
    o, valid: Out. A scaled pixel, and whether there is one.
    """

    def __init__(self, scaling: Scaling) -> None:
        self.scaling = scaling
        super().__init__({"i": In(SAMPLES), "o": Out(SCALED), "valid": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        s, free = self.scaling, PipelineRegisters(m)
        x, y = self.i.x - s.left, self.i.y - s.top
        inside = (x >= 0) & (x < s.width * s.factor) & (y >= 0) & (y < s.height * s.factor)
        arrives = free.flags(self.i.valid & inside, 1)[-1]
        grey = free.hold(self.i.grey)
        across, down, column = (
            Counter(m, s.factor - 1),
            Counter(m, s.factor - 1),
            Counter(m, s.width - 1),
        )
        sums = range(WHITE * s.factor**2 + 1)
        read, write = ram(m, "sums", sums, s.width)
        square, first = Signal(sums), Signal(init=1)
        above = Mux(down.is_first, 0, read.data)
        m.d.comb += [
            read.addr.eq(column.value),
            write.addr.eq(column.value),
            write.data.eq(Mux(across.is_first, above, square) + grey),
            write.en.eq(arrives),
        ]
        with m.If(arrives):
            m.d.sync += square.eq(write.data)
            across.step()
            with m.If(across.is_last):
                column.step()
                with m.If(column.is_last):
                    down.step()
        summed, waiting = free.flags(arrives & across.is_last & down.is_last, 1)[-1], Signal()
        last_row = free.hold(free.delay(y == s.height * s.factor - 1, 2), summed)
        with m.If(summed | self.i.whole | ~last_row):
            m.d.comb += self.valid.eq(waiting)
            m.d.sync += [waiting.eq(summed), first.eq(first & ~waiting)]
        # Start afresh with each frame, however the last one ended.
        with m.If(self.i.valid & (x == 0) & (y == 0)):
            for counter in (across, down, column):
                counter.restart()
            m.d.sync += [first.eq(1), waiting.eq(0)]

        ones = [bit for bit in range(RECIPROCAL_BITS + 1) if s.reciprocal >> bit & 1]
        product = total([square.shift_left(bit) for bit in ones])
        m.d.comb += [
            self.o.grey.eq(free.hold(product[RECIPROCAL_BITS:], summed, shape=c.PIXEL_BITS)),
            self.o.first.eq(first),
        ]
        return m
