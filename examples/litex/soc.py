"""An exported core in a LiteX SoC, whose VexRiscv runs the C driver under Verilator.

    python examples/litex/soc.py EXPORT BUILD

EXPORT is a folder from `eded export`, with the default name. The firmware has a DMA engine send its
test clip in, and prints what the core finds. This exits with 0 only if that is golden.
"""

import argparse
import logging
import re
import subprocess
from pathlib import Path

from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.build.sim.config import SimConfig
from litex.build.sim.platform import SimFinish
from litex.soc.cores.dma import WishboneDMAReader
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import axi, wishbone
from migen import ClockSignal, Instance, ResetSignal

HERE = Path(__file__).resolve().parent
CLOCK_HZ = 1_000_000
CORE_BASE, CORE_ADDRESS_BITS, CLIP_BASE = 0x8000_0000, 15, 0x2000_0000
NO_LABEL = 255
CONSOLE = [
    Subsignal(f"{way}_{name}", Pins(bits))
    for way in ("source", "sink")
    for name, bits in [("valid", 1), ("ready", 1), ("data", 8)]
]


class Export:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        header = (folder / "eded_core.h").read_text()
        numbers = re.findall(r"#define EDED_CORE_(\w+) (0x[0-9a-f]+|\d+)", header)
        self.macros = {name: int(number, 0) for name, number in numbers}
        build = self.macros["BUILD_RESET"] & self.macros["BUILD_LANES_MASK"]
        self.data_bits = 8 * (build >> self.macros["BUILD_LANES_SHIFT"])

    def words(self, name: str) -> list[int]:
        lines = (self.folder / f"eded_core_{name}.hex").read_text().split()
        return [int(line, 16) for line in lines]

    def golden_lines(self) -> list[str]:
        """What the firmware should print, less the classes' names."""
        classes = self.macros["CLASS_COUNT"]
        label, *scores = self.words("expected")[: 1 + classes]
        events = [hop for hop in self.words("stream")[:: 1 + classes] if hop != NO_LABEL]
        return [
            f"clip {label}",
            *(f"score {(score ^ 1 << 31) - (1 << 31)}" for score in scores),
            *(f"event {event}" for event in events),
            "done",
        ]


class GestureSoC(SoCCore):
    def __init__(self, export: Export) -> None:
        platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), ("serial", 0, *CONSOLE)])
        self.submodules.crg = CRG(platform.request("sys_clk"))
        super().__init__(
            platform,
            CLOCK_HZ,
            cpu_type="vexriscv",
            cpu_variant="lite",
            integrated_rom_size=0x4000,
            uart_name="sim",
            with_timer=False,
        )
        self.submodules.finish = SimFinish()

        # A word of memory holds a beat with its TUSER and TLAST, and stands in for a camera.
        self.beats = export.words("video")
        size = 4 << (len(self.beats) - 1).bit_length()
        self.add_rom("clip", CLIP_BASE, size, contents=self.beats)
        self.submodules.dma = WishboneDMAReader(
            wishbone.Interface(), with_csr=True, endianness="big"
        )
        self.bus.add_master("dma", self.dma.bus)

        video, bits, bus = self.dma.source, export.data_bits, axi.AXILiteInterface()
        region = SoCRegion(CORE_BASE, 1 << CORE_ADDRESS_BITS, cached=False)
        self.bus.add_slave("eded", bus, region)
        platform.add_source(str(export.folder / "eded_core.v"))
        self.specials += Instance(
            "eded_core",
            i_aclk=ClockSignal(),
            i_aresetn=~ResetSignal(),
            i_s_axis_tdata=video.data[:bits],
            i_s_axis_tlast=video.data[bits],
            i_s_axis_tuser=video.data[bits + 1],
            i_s_axis_tvalid=video.valid,
            o_s_axis_tready=video.ready,
            i_s_axi_awaddr=bus.aw.addr[:CORE_ADDRESS_BITS],
            i_s_axi_awprot=0,
            i_s_axi_awvalid=bus.aw.valid,
            o_s_axi_awready=bus.aw.ready,
            i_s_axi_wdata=bus.w.data,
            i_s_axi_wstrb=bus.w.strb,
            i_s_axi_wvalid=bus.w.valid,
            o_s_axi_wready=bus.w.ready,
            o_s_axi_bresp=bus.b.resp,
            o_s_axi_bvalid=bus.b.valid,
            i_s_axi_bready=bus.b.ready,
            i_s_axi_araddr=bus.ar.addr[:CORE_ADDRESS_BITS],
            i_s_axi_arprot=0,
            i_s_axi_arvalid=bus.ar.valid,
            o_s_axi_arready=bus.ar.ready,
            o_s_axi_rdata=bus.r.data,
            o_s_axi_rresp=bus.r.resp,
            o_s_axi_rvalid=bus.r.valid,
            i_s_axi_rready=bus.r.ready,
        )

    def macros(self) -> dict[str, int]:
        """The addresses and sizes that the firmware needs, once the SoC is finalised."""
        found = {"CORE_BASE": CORE_BASE, "CLIP_BASE": CLIP_BASE, "CLIP_BYTES": 4 * len(self.beats)}
        for name, region in self.csr.regions.items():
            address = region.origin
            for register in region.obj:
                found[f"CSR_{name}_{register.name}".upper()] = address
                address += 4 * -(-register.size // region.busword)
        sram = self.bus.regions["sram"]
        return found | {"STACK_TOP": sram.origin + sram.size}


def compile_firmware(soc: GestureSoC, export: Export, build: Path) -> list[int]:
    flags = ["-march=rv32i", "-mabi=ilp32", "-Os", "-Wall", "-ffreestanding", "-nostdlib"]
    flags += [f"-D{name}={value:#x}" for name, value in soc.macros().items()]
    sources = [HERE / "firmware.c", export.folder / "eded_core_driver.c"]
    elf, image = build / "firmware.elf", build / "firmware.bin"
    linking = ["-T", HERE / "firmware.ld", "-lgcc", "-o", elf]
    tools = "riscv64-unknown-elf"
    subprocess.run([f"{tools}-gcc", *flags, "-I", export.folder, *sources, *linking], check=True)
    subprocess.run([f"{tools}-objcopy", "-O", "binary", elf, image], check=True)
    return list(get_mem_data(str(image), endianness="little"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    try:
        export = Export(arguments.export.resolve())
    except OSError as error:
        raise SystemExit(f"{error.filename}: {error.strerror}; run `eded export` first") from None
    if export.data_bits + 2 > 32:
        raise SystemExit(f"{arguments.export}: a beat must fit a word; export at speed 3 or less")
    logging.disable(logging.INFO)
    build.mkdir(parents=True, exist_ok=True)

    soc = GestureSoC(export)
    soc.finalize()
    soc.init_rom("rom", compile_firmware(soc, export, build))
    config = SimConfig(default_clk="sys_clk", default_clk_freq=CLOCK_HZ)
    config.add_module("serial2console", "serial")
    soc.build(build_dir=str(build), sim_config=config, run=False, jobs=1, opt_level="O1")
    with (build / "compile.log").open("w") as log:
        subprocess.run(["bash", "build_sim.sh"], cwd=build, stdout=log, stderr=log, check=True)
    printed = subprocess.run(
        ["obj_dir/Vsim"], cwd=build, input="", stdout=subprocess.PIPE, text=True, timeout=3600
    ).stdout
    lines = re.findall(r"^eded: (.*)$", printed, re.MULTILINE)
    print(*lines, sep="\n")
    if [line.partition(":")[0] for line in lines] != export.golden_lines():
        raise SystemExit(f"FAIL: the golden model gives {export.golden_lines()}")
    print("PASS: the label, the scores and the events are golden")


if __name__ == "__main__":
    main()
