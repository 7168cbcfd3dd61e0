"""Lattice iCE40 UltraPlus."""

from itertools import product
from math import isclose
from typing import ClassVar

from amaranth import Instance, Module, Signal
from amaranth.build import Platform
from amaranth.lib import io

from eded.boards.chips import Chip, LogicCost, no_pll_setting

_PHASE_DETECTOR_MHZ, _VCO_MHZ, _OUTPUT_MHZ = (10, 133), (533, 1066), (16, 275)
_FILTER_STEPS_MHZ = (0, 17, 26, 44, 66, 101)


class Ice40UltraPlus(Chip):
    """The oscillator must be on the PLL's own pad."""

    block_shapes: ClassVar = {2: 2048, 4: 1024, 8: 512, 16: 256}
    byte = 16
    lut_ram = False
    sprams = 4
    cost = LogicCost({1: 4000}, stabiliser=1300, link=900, camera=810)
    bitstream_suffix = ".bin"
    cells: ClassVar = {
        "luts": ("ICESTORM_LC",),
        "brams": ("ICESTORM_RAM",),
        "sprams": ("ICESTORM_SPRAM",),
        "dsps": ("ICESTORM_DSP",),
    }

    def dividers(self, in_mhz: float, out_mhz: float) -> tuple[int, int, int]:
        """DIVR, DIVF and DIVQ."""
        for reference, feedback, output in product(range(16), range(128), range(1, 7)):
            detector = in_mhz / (reference + 1)
            vco = detector * (feedback + 1)
            limits = [(detector, _PHASE_DETECTOR_MHZ), (vco, _VCO_MHZ), (out_mhz, _OUTPUT_MHZ)]
            if isclose(vco / 2**output, out_mhz) and all(a <= mhz <= b for mhz, (a, b) in limits):
                return reference, feedback, output
        raise no_pll_setting(in_mhz, out_mhz)

    def pll(
        self,
        m: Module,
        pin: io.PortLike,
        in_mhz: float,
        dividers: tuple[int, int, int],
        clock: Signal,
        locked: Signal,
    ) -> None:
        reference, feedback, output = dividers
        m.submodules.pll = Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=reference,
            p_DIVF=feedback,
            p_DIVQ=output,
            p_FILTER_RANGE=sum(in_mhz / (reference + 1) >= mhz for mhz in _FILTER_STEPS_MHZ),
            i_RESETB=1,
            i_BYPASS=0,
            i_PACKAGEPIN=pin.io,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )

    def synthesis(self) -> str:
        # ABC's longer script saves about 2% of the cells, and takes a few seconds more.
        return "scratchpad -copy abc9.script.flow3 abc9.script; synth_ice40 -spram"

    def place_and_route(self, platform: Platform) -> list[str]:
        return [
            "nextpnr-ice40",
            "--" + platform.device.removeprefix("iCE40").lower(),
            *("--package", platform.package.lower()),
            *("--pcf", "top.pcf", "--asc", "top.asc"),
        ]

    def pack(self) -> list[str]:
        return ["icepack", "top.asc", "top.bin"]
