"""Gowin's GW1N family."""

from dataclasses import dataclass
from typing import ClassVar

from amaranth.build import Platform

from eded.boards.chips import Chip, LogicCost


@dataclass(frozen=True)
class LittleBee(Chip):
    family: str  # as Apicula names it

    block_shapes: ClassVar = {1: 16384, 2: 8192, 4: 4096, 9: 2048, 18: 1024, 36: 512}
    byte = 9
    cost = LogicCost({1: 4510}, stabiliser=1000, link=900, camera=710)
    bitstream_suffix = ".fs"
    cells: ClassVar = {
        "luts": ("LUT4", "ALU"),
        "brams": ("BSRAM",),
        "dsps": ("MULT9X9", "MULT18X18", "MULT36X36"),
    }

    def synthesis(self) -> str:
        return "synth_gowin -nowidelut -nodsp"

    def place_and_route(self, platform: Platform) -> list[str]:
        return [
            "nextpnr-himbaechel-gowin",
            *("--device", platform.part),
            *("--vopt", f"family={self.family}", "--vopt", "cst=top.cst"),
            *("--write", "top.routed.json"),
        ]

    def pack(self) -> list[str]:
        # Otherwise the pins of the slave SPI port stay with the configuration logic.
        return [
            "gowin_pack",
            "-d",
            self.family,
            "--sspi_as_gpio",
            "-o",
            "top.fs",
            "top.routed.json",
        ]
