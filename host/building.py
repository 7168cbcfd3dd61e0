"""From a trained model to a folder that holds its bitstream."""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from eded.boards import find_board
from eded.boards.build import LOGS, build
from eded.boards.design import Design, Mode
from eded.boards.fitting import design_for, largest_config
from eded.boards.flashing import REPORT
from eded.errors import EdedError
from eded.folders import temporary_in
from eded.golden import config as c
from eded.hdl.standalone.system import Baked
from eded.host.files import replacing
from eded.host.model import Model
from eded.host.outputs import Kind, check_outputs

WINDOW_SECONDS = 2.0


def plan(
    model: Model,
    board: str,
    mode: Mode = "uart",
    *,
    speed: int | None = None,
    clock_mhz: float | None = None,
    baud: int | None = None,
    window: float = WINDOW_SECONDS,
    motion_field: bool = False,
) -> Design:
    """The design for a model on a board. Its `estimate` says how much of the chip it needs."""
    chosen, baked = find_board(board), None
    if clock_mhz:
        chosen = replace(chosen, clock_mhz=clock_mhz, camera_mhz=clock_mhz)
    if mode == "camera":
        hop = max(1, round(window * model.rate / c.FRAMES_PER_STEP / c.WINDOW_HOPS))
        if hop > c.MAX_HOP:
            raise EdedError(
                f"--window {window:g}: too long; use {window * c.MAX_HOP / hop:.0f} or less"
            )
        names = [str(label) for label in model.classes]
        baked = Baked(model.config, model.parameters, names, model.rate, hop)
    classes = len(model.classes)
    design = design_for(chosen, model.config, classes, mode, model=baked, speed=speed, baud=baud)
    return replace(design, hardware=replace(design.hardware, motion_field=motion_field))


def sized_for(board: str, classes: int, settings: dict[str, Any]) -> dict[str, Any]:
    """An estimator's settings, with the sizes that they leave open chosen to fit a board."""
    chosen = find_board(board)
    asked = {name: value for name, value in settings.items() if hasattr(chosen.config, name)}
    config = replace(chosen.config, **asked)
    if "prototypes" in asked:
        design_for(chosen, config, classes)
    else:
        config = largest_config(chosen, classes, config)
    return settings | asdict(config)


def build_into(
    design: Design, folder: Path, announce: Callable[[str], None] = lambda _: None
) -> dict[str, Any]:
    """Leave the bitstream, its report and the tools' logs in `folder`.

    A failed build leaves only its logs, under other names, so an earlier bitstream stays usable.
    """
    bitstream = folder / f"eded{design.board.chip.bitstream_suffix}"
    logs = [(folder / f"{start}{log}", Kind.LOG) for start in ("", "failed-") for log in LOGS]
    outputs = [(bitstream, Kind.BITSTREAM), (folder / REPORT, Kind.BUILD_REPORT), *logs]
    check_outputs(outputs, make_folders=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=temporary_in(folder).name, dir=folder)
    except OSError as error:
        raise EdedError(f"{folder}: cannot write there ({error.strerror})") from error
    with scratch:
        work = Path(scratch.name)
        try:
            report = build(design, work, announce)
        except EdedError:
            for log in work.glob("*.log"):
                log.replace(folder / f"failed-{log.name}")
            raise
        built = work / report["bitstream"]
        report["bitstream"] = str(folder.resolve() / bitstream.name)
        with replacing(folder / REPORT) as report_file, replacing(bitstream) as bitstream_file:
            report_file.write_text(json.dumps(report, indent=2) + "\n")
            shutil.copyfile(built, bitstream_file)
        for log in work.glob("*.log"):
            log.replace(folder / log.name)
            (folder / f"failed-{log.name}").unlink(missing_ok=True)
    return report
