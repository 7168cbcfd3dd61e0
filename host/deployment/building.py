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
from eded.boards.fitting import design_for, largest_config, picture_design
from eded.boards.flashing import REPORT
from eded.errors import EdedError
from eded.folders import temporary_in
from eded.golden import Parameters
from eded.golden import config as c
from eded.hdl.standalone.system import Baked
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.methods.default import SENSITIVITY
from eded.host.model import Model
from eded.host.runtime.files import blaming, replacing

_WINDOW_NATS = 3  # evidence counts as forgotten once it has lost this much


def plan(
    model: Model | None,
    board: str,
    mode: Mode = "uart",
    *,
    speed: int | None = None,
    clock_mhz: float | None = None,
    baud: int | None = None,
    window: float | None = None,
    motion_field: bool = False,
) -> Design:
    """The design for a model on a board. Its `estimate` says how much of the chip it needs.

    `window` is the seconds for which a camera build remembers evidence, if not the model's own.
    With no model, the design sends the camera's picture.
    """
    chosen, baked = find_board(board), None
    if clock_mhz:
        chosen = replace(chosen, clock_mhz=clock_mhz, camera_mhz=clock_mhz)
    if model is None:
        return picture_design(chosen, baud)
    if mode == "camera":
        names = [str(label) for label in model.classes]
        parameters = _remembering(model, window) if window else model.parameters
        baked = Baked(model.config, parameters, names, model.rate)
    classes = len(model.classes)
    design = design_for(chosen, model.config, classes, mode, model=baked, speed=speed, baud=baud)
    if baked:
        try:
            design.check_pace()
        except ValueError as error:
            raise EdedError(f"{chosen.name}: {error}") from error
    return replace(design, hardware=replace(design.hardware, motion_field=motion_field))


def _remembering(model: Model, seconds: float) -> Parameters:
    rule = model.parameters.rule
    hops = seconds * model.rate / c.FRAMES_PER_STEP / rule.hop
    leak = round(min(_WINDOW_NATS * c.NAT / hops, c.MAX_LEAK))
    return replace(model.parameters, rule=replace(rule, leak=leak))


def sized_for(board: str, classes: int, settings: dict[str, Any]) -> dict[str, Any]:
    """An estimator's settings, with the sizes that they leave open chosen to fit a board."""
    chosen = find_board(board)
    asked = {name: value for name, value in settings.items() if hasattr(chosen.config, name)}
    config = replace(chosen.config, **asked)
    if "prototypes" in asked:
        design_for(chosen, config, classes)
    else:
        config = largest_config(chosen, classes, config)
    # Thresholds do not depend on the board, so training may still choose them.
    sizes = {name: size for name, size in asdict(config).items() if name not in SENSITIVITY}
    return sizes | settings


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
    with blaming(folder, "cannot write there", "give another with -o"):
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=temporary_in(folder).name, dir=folder)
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
