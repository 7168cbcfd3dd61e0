"""What the stages have in common."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, Raster
from eded.hdl.settings import SETTINGS, Geometry


class Core(wiring.Component):
    """A stage: streams `i` and `o`, and the settings."""

    def __init__(
        self, hardware: Hardware, i: stream.Signature, o: stream.Signature, **more: wiring.Member
    ) -> None:
        self.hardware = hardware
        super().__init__({"i": In(i), "o": Out(o), "settings": In(SETTINGS), **more})

    def geometry(self, m: Module) -> Geometry:
        return Geometry(m, self.settings, self.hardware)

    def raster(self, m: Module, across: int, down: int, trim: int = 0) -> Raster:
        """A position in the frame less `trim` pixels, in steps of `across` and `down` pixels."""
        sizes = self.geometry(m)
        counters = []
        for side, most, step in [
            (sizes.width, self.hardware.widest, across),
            (sizes.height, self.hardware.tallest, down),
        ]:
            limit = (most - trim) // step - 1
            last = (side >> (step.bit_length() - 1)) - (trim // step + 1)
            counters.append(Counter(m, sizes.fixed(last, limit), limit))
        return Raster(m, *counters)

    def pixel_raster(self, m: Module) -> Raster:
        return self.raster(m, self.hardware.lanes, 1)

    def cell_raster(self, m: Module) -> Raster:
        return self.raster(m, c.CELL, c.CELL, trim=c.CELL)

    def pooled_raster(self, m: Module) -> Raster:
        return self.raster(m, c.SIZE_STEP, c.SIZE_STEP, trim=c.SIZE_STEP)

    def share_settings(self, m: Module, *cores: "Core") -> None:
        m.d.comb += [core.settings.eq(self.settings) for core in cores]
