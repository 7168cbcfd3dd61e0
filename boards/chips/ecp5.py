"""Lattice ECP5."""

from itertools import product
from math import isclose
from typing import ClassVar

from amaranth import Instance, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import io

from eded.boards.chips import Chip, LogicCost, buffered, no_pll_setting

_PHASE_DETECTOR_MHZ, _VCO_MHZ = (10, 400), (400, 800)
_LONGEST_DELAY = 127  # steps of about 25 ps
_DIES = {"12F": "--12k", "25F": "--25k", "45F": "--45k", "85F": "--85k"}


class Ecp5(Chip):
    block_shapes: ClassVar = {1: 16384, 2: 8192, 4: 4096, 9: 2048, 18: 1024, 36: 512}
    byte = 9
    cost = LogicCost(
        {1: 4150, 2: 8600, 3: 12840, 4: 23450, 5: 32100}, stabiliser=1100, link=900, camera=300
    )
    bitstream_suffix = ".bit"
    cells: ClassVar = {"luts": ("TRELLIS_COMB",), "brams": ("DP16KD",), "dsps": ("MULT18X18D",)}

    def dividers(self, in_mhz: float, out_mhz: float) -> tuple[int, int, int]:
        """The input, feedback and output dividers, with the VCO near the middle of its range."""
        output = round(sum(_VCO_MHZ) / 2 / out_mhz)
        for reference, feedback in product(range(1, 129), range(1, 81)):
            if (
                isclose(in_mhz / reference * feedback, out_mhz)
                and _PHASE_DETECTOR_MHZ[0] <= in_mhz / reference <= _PHASE_DETECTOR_MHZ[1]
                and _VCO_MHZ[0] <= out_mhz * output <= _VCO_MHZ[1]
            ):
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
            "EHXPLLL",
            a_FREQUENCY_PIN_CLKI=f"{in_mhz:g}",
            a_FREQUENCY_PIN_CLKOP=f"{in_mhz * feedback / reference:g}",
            # The loop filter, as ecppll sets it.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=reference,
            p_CLKFB_DIV=feedback,
            p_CLKOP_DIV=output,
            p_CLKOP_CPHASE=output // 2 - 1,
            p_CLKOP_ENABLE="ENABLED",
            p_FEEDBK_PATH="CLKOP",
            i_RST=0,
            i_STDBY=0,
            i_CLKI=buffered(m, pin),
            i_CLKFB=clock,
            o_CLKOP=clock,
            o_LOCK=locked,
        )

    def pad_register(self, m: Module, clock: Value, bit: Value, *, inward: bool) -> Value:
        later = Signal()
        if inward:  # a clock from a pin comes late, and the sender may hold its bit for no time
            early, bit = bit, Signal()
            delay = {"p_DEL_MODE": "USER_DEFINED", "p_DEL_VALUE": _LONGEST_DELAY}
            m.submodules += Instance("DELAYG", **delay, i_A=early, o_Z=bit)
        cell = "IFS1P3BX" if inward else "OFS1P3BX"
        m.submodules += Instance(cell, i_SCLK=clock, i_SP=1, i_PD=0, i_D=bit, o_Q=later)
        return later

    def synthesis(self) -> str:
        return "synth_ecp5 -nowidelut"  # wide LUTs double the size of the bit counts

    def place_and_route(self, platform: Platform) -> list[str]:
        family, die = platform.device.rsplit("-", 1)
        serdes = {"LFE5U": "", "LFE5UM": "um-", "LFE5UM5G": "um5g-"}[family]
        return [
            "nextpnr-ecp5",
            _DIES[die].replace("--", f"--{serdes}"),
            *("--package", platform.package.replace("BG", "CABGA").replace("MG", "CSFBGA")),
            *("--speed", platform.speed),
            *("--lpf", "top.lpf", "--textcfg", "top.config"),
        ]

    def pack(self) -> list[str]:
        return ["ecppack", "--compress", "top.config", "top.bit"]
