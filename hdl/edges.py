"""Directional edges."""

from functools import cache

from amaranth import Cat, Module, Mux, Value

from eded.golden import config as c
from eded.golden.edges import KERNELS
from eded.hdl import streams
from eded.hdl.arithmetic import total
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.lines import finish_windows
from eded.hdl.plumbing import PipelineRegisters

STAGES = 6
PEAK = streams.WHITE * int(KERNELS.clip(0).sum(axis=(1, 2)).max())


class Edges(Core):
    """Columns in; an edge code for each 5×5 window out, six stages later.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Columns of five pixels.
    o: An edge code for each lane, and 0 in a row's `streams.padding`.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        lanes = hardware.lanes
        super().__init__(
            hardware, streams.columns(lanes, "pixels"), streams.per_pixel(lanes, codes=c.EDGE_BITS)
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe = PipelineRegisters.into(m, self.o)
        finish_windows(m, self, pipe, STAGES)
        for lane, responses in enumerate(self._responses(pipe)):
            entries = [
                (
                    pipe.hold(abs(response), shape=range(PEAK + 1)),
                    pipe.hold(Cat(response < 0)) | c.EDGE_PRESENT | orientation << 1,
                )
                for orientation, response in enumerate(responses)
            ]
            while len(entries) > 1:
                entries = [
                    (pipe.hold(Mux(b > a, b, a)), pipe.hold(Mux(b > a, b_code, a_code)))
                    for (a, a_code), (b, b_code) in zip(entries[::2], entries[1::2], strict=True)
                ]
            ((strength, strongest),) = entries
            present = strength > self.settings.edge_threshold
            if lane < streams.padding(self.hardware.lanes):
                present &= pipe.delay(self.i.p.whole, STAGES - 1)
            m.d.comb += self.o.p.codes[lane].eq(pipe.hold(Mux(present, strongest, 0)))
        return m

    def _responses(self, pipe: PipelineRegisters) -> list[list[Value]]:
        """[lane][kernel], two stages later.

        A running sum is handed from column to column, and each adds its share of the kernel.
        The kernels have few distinct columns, so those shares are worked out once.
        """
        lanes, arrived = self.hardware.lanes, pipe.flags(self.i.valid, 1)[-1]

        @cache
        def share(lane: int, weights: tuple[int, ...]) -> Value:
            pixels = list(zip(weights, self.i.p.pixels[lane], strict=True))
            value = total([pixel for weight, pixel in pixels if weight > 0])
            if less := [pixel for weight, pixel in pixels if weight < 0]:
                value -= total(less)
            return pipe.hold(value)

        def running(kernel: int, lane: int, column: int) -> Value:
            if column < 0:
                return Value.cast(0)
            if lane < 0:
                return handed_on(kernel, column)
            so_far, weights = running(kernel, lane - 1, column - 1), KERNELS[kernel, :, column]
            if not weights.any():
                return so_far
            if weights[weights != 0][0] > 0:
                return so_far + share(lane, tuple(weights))
            return so_far - share(lane, tuple(-weights))

        @cache
        def handed_on(kernel: int, column: int) -> Value:
            return carried(kernel, column, lanes - 1)

        def carried(kernel: int, column: int, lane: int) -> Value:
            used = KERNELS[kernel, :, : column + 1]
            span = range(
                streams.WHITE * int(used.clip(None, 0).sum()),
                streams.WHITE * int(used.clip(0).sum()) + 1,
            )
            if len(span) == 1:
                return Value.cast(0)
            return pipe.hold(running(kernel, lane, column), arrived, shape=span)

        return [
            [carried(kernel, c.KERNEL - 1, lane) for kernel in range(c.ORIENTATIONS)]
            for lane in range(lanes)
        ]
