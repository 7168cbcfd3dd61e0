"""Writes the exported files."""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from eded.errors import EdedError
from eded.golden import config as c
from eded.golden.scaler import MAX_FACTOR, Scaling
from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import reset_values
from eded.hdl.hardware import Hardware
from eded.hdl.verilog import KEYWORDS
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.export.sources import TEMPLATES, rendered, verilog
from eded.host.export.vectors import Vectors, hex_lines
from eded.host.model import Model
from eded.host.runtime.files import blaming, path_of, replacing
from eded.host.video import Clip

DEFAULT_NAME = "eded_core"

_KINDS = {
    **dict.fromkeys([".v", *TEMPLATES], Kind.EXPORT),
    **dict.fromkeys(["_video.hex", "_expected.hex", "_stream.hex", "_model.hex"], Kind.WORDS),
}
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")


def export_verilog(
    model: Model,
    folder: str | os.PathLike[str],
    hardware: Hardware | None = None,
    name: str = DEFAULT_NAME,
    clip: Clip | None = None,
    camera: tuple[int, int] | None = None,
) -> list[Path]:
    """Write the core and all that goes with it: every file, or on an error none.

    `camera`, a width and a height, puts a scaler in front for frames of that size.
    """
    classes = len(model.classes)
    hardware = hardware or Hardware.holding(model.config, classes)
    if shortfalls := hardware.shortfalls(model.config, classes):
        raise EdedError(f"{name}: the model does not fit: {'; '.join(shortfalls)}")
    _check_name(name)
    scaling = _scaling(model.config, *camera) if camera else None
    outputs = [(Path(folder, name + ending), kind) for ending, kind in _KINDS.items()]
    check_outputs(outputs, filter(None, [path_of(clip)]), make_folders=True)
    vectors = Vectors.of(model, clip, scaling)
    reset = reset_values(hardware, model.config, model.parameters, scaling)
    render = rendered(name, model, reset, vectors)
    contents = {
        ".v": [verilog(model, hardware, name, scaling)],
        **{ending: render(template) for ending, template in TEMPLATES.items()},
        "_video.hex": vectors.beats(reset["build"]["lanes"]),
        "_expected.hex": [vectors.expected()],
        "_stream.hex": [vectors.stream()],
        "_model.hex": [hex_lines(model_words(model.parameters).tolist())],
    }
    files = {Path(folder, name + ending): content for ending, content in contents.items()}
    # One that is there is the user's, or already serves every export in the folder.
    if not any(os.path.lexists(Path(folder, makefile)) for makefile in _MAKEFILES):
        files[Path(folder, "Makefile")] = render("Makefile")
    _write_all(Path(folder), files)
    return list(files)


def _check_name(name: str) -> None:
    """Refuse a name that could be more than a word in Verilog, C, make, YAML or Tcl."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise EdedError(
            f"{name!a}: not a module name; use a letter and then up to 63 letters, digits or _"
        )
    if name in KEYWORDS:
        raise EdedError(f"{name!a}: a Verilog keyword; choose another module name")


def _scaling(config: c.Config, width: int, height: int) -> Scaling:
    widest, tallest = MAX_FACTOR * config.width, MAX_FACTOR * config.height
    if not (c.MIN_SIDE <= width <= widest and c.MIN_SIDE <= height <= tallest):
        raise EdedError(
            f"camera {width}x{height}: the scaler cannot take this size; "
            f"use one from {c.MIN_SIDE}x{c.MIN_SIDE} to {widest}x{tallest}"
        )
    return Scaling.within(config, width, height)


def _write_all(folder: Path, files: dict[Path, Iterable[str]]) -> None:
    with ExitStack() as undo:
        with blaming(folder, "cannot make this folder", "give another with -o"):
            for new in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
                new.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, new)
        # No file takes its name until all are written.
        for path, content in files.items():
            with undo.enter_context(replacing(path)).open("w", encoding="utf-8") as file:
                file.writelines(content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
