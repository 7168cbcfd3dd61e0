"""From a design to a bitstream, with Yosys and nextpnr from YoWASP."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from amaranth.build import Platform, ResourceError
from amaranth.hdl import Fragment
from amaranth.lib.memory import Memory

from eded.boards.design import Design
from eded.boards.pads import Padded
from eded.boards.rtlil import for_synthesis
from eded.errors import EdedError
from eded.extras import missing_extra
from eded.hdl.standalone.flash import flash_image

_SYNTHESIS_LOG, _ROUTING_LOG, _PACKING_LOG = "synthesis.log", "place-and-route.log", "pack.log"
LOGS = _SYNTHESIS_LOG, _ROUTING_LOG, _PACKING_LOG

_SEEDS = (1, 2, 3)  # placement is a random search, so a near miss is worth another try
_NEAR_MISS = 0.9
_OTHER_CLOCKS = re.compile("pclk|camera|clkout|usb")
_HOLD = re.compile(r"Hold/min time violation for (?:clock|path) '(.*)'")


def build(
    design: Design, folder: Path, announce: Callable[[str], None] = lambda _: None
) -> dict[str, Any]:
    """Run the tools in `folder`, and return the report. A design that misses timing is an error."""
    chip = design.board.chip
    platform = write_sources(design, folder)
    announce("Synthesising")
    synthesise(design, folder)
    for seed in _SEEDS:
        announce("Placing and routing" + ("" if seed == _SEEDS[0] else " again"))
        options = ["--json", "top.json", "--report", "timing.json", "--timing-allow-fail"]
        options += ["--freq", f"{design.clock_mhz:g}", "--seed", str(seed)]
        run_tool([*chip.place_and_route(platform), *options], folder, _ROUTING_LOG)
        routed = json.loads((folder / "timing.json").read_text())
        name, worst = min(routed["fmax"].items(), key=lambda clock: _margin(clock[1]))
        # The report leaves these out, and --timing-allow-fail makes them mere warnings.
        too_soon = _HOLD.search((folder / _ROUTING_LOG).read_text(errors="replace"))
        if _margin(worst) <= _NEAR_MISS or (_margin(worst) >= 1 and not too_soon):
            break
    if _margin(worst) < 1:
        raise EdedError(
            f"{design.board.name}: missed timing: clock {name} reaches {worst['achieved']:.1f} MHz "
            f"of {worst['constraint']:.4g}; lower --clock or --speed"
        )
    if too_soon:
        raise EdedError(
            f"{design.board.name}: missed timing: a hold time is broken on {too_soon[1]} with each "
            f"of {len(_SEEDS)} placements; try another --clock or --speed"
        )
    announce("Packing")
    run_tool(chip.pack(), folder, _PACKING_LOG)
    bitstream = folder / f"top{chip.bitstream_suffix}"
    if design.from_flash and design.model:
        bitstream.write_bytes(flash_image(bitstream.read_bytes(), design.model.parameters))

    used = {cell: count["used"] for cell, count in routed["utilization"].items()}
    system = [clock for name, clock in routed["fmax"].items() if not _OTHER_CLOCKS.search(name)]
    return {
        "board": design.board.name,
        "loader": design.board.loader,
        "mode": design.mode,
        "baud": None if design.mode == "ft232h" else design.uart_baud,
        "bitstream": bitstream.name,
        "clock_mhz": design.clock_mhz,
        "fmax_mhz": round(min(clock["achieved"] for clock in system or [worst]), 2),
        **{kind: sum(used.get(cell, 0) for cell in cells) for kind, cells in chip.cells.items()},
        "estimate": asdict(design.estimate),
        "hardware": None if design.mode == "picture" else asdict(design.hardware),
    }


def write_sources(design: Design, folder: Path) -> Platform:
    """Write the design as top.il, and its pin constraints."""
    board, placements = design.board, iter(design.placements)

    def placed(memory: Memory) -> Fragment:
        memory.attrs["ram_style"] = next(placements).style
        # A FIFO with one clock never reads the word that it is writing.
        if len({port.domain for port in (*memory.read_ports, *memory.write_ports)}) == 1:
            memory.attrs["no_rw_check"] = 1
        return memory.elaborate(None)

    platform = board.platform()
    platform.get_memory = placed
    try:
        platform.add_resources(board.resources)
        plan = platform.prepare(Padded(design.top(), board))
    except (ResourceError, ValueError) as error:
        raise EdedError(f"{board.name}: cannot build for {design.mode}: {error}") from error
    for name, content in plan.files.items():
        if name.endswith((".il", ".lpf", ".pcf", ".cst")):
            edited = for_synthesis(content) if name.endswith(".il") else content
            (folder / name).write_text(edited, encoding="utf-8")
    return platform


def synthesise(design: Design, folder: Path) -> None:
    script = f"read_rtlil top.il; {design.board.chip.synthesis()} -top top; write_json top.json"
    run_tool(["yosys", "-p", script], folder, _SYNTHESIS_LOG)


def find_tool(name: str) -> EntryPoint:
    scripts = entry_points(group="console_scripts")
    found = [*scripts.select(name=f"yowasp-{name}"), *scripts.select(name=name)]
    if not found:
        raise missing_extra(name, "fpga")
    return found[0]


def run_tool(command: list[str], folder: Path, log: str) -> None:
    """YoWASP's tools see only relative paths reliably, so they work inside `folder`."""
    name, *arguments = command
    found = find_tool(name)
    # Through this interpreter, so that the environment need not be on PATH.
    launch = f"import sys, {found.module} as tool; sys.exit(tool.{found.attr}())"
    with (folder / log).open("wb") as output:
        done = subprocess.run(
            [sys.executable, "-c", launch, *arguments], cwd=folder, stdout=output, stderr=output
        )
    if done.returncode:
        lines = (folder / log).read_text(errors="replace").splitlines() or ["no message"]
        cause = next((line for line in lines if "ERROR" in line), lines[-1])
        raise EdedError(f"{name} failed: {cause.strip()}")


def _margin(clock: dict[str, float]) -> float:
    return clock["achieved"] / clock["constraint"]
