"""Writes the exported files."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from eded.errors import EdedError
from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import reset_values
from eded.hdl.hardware import Hardware
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.export.registers import header, manual
from eded.host.export.vectors import Vectors, hex_lines
from eded.host.export.verilog import check_name, verilog
from eded.host.model import Model
from eded.host.runtime.files import blaming, path_of, replacing
from eded.host.video import Clip

DEFAULT_NAME = "eded_core"

_KINDS = {
    **dict.fromkeys([".v", ".h", ".md"], Kind.EXPORT),
    **dict.fromkeys(["_video.hex", "_expected.hex", "_stream.hex", "_model.hex"], Kind.WORDS),
}


def export_verilog(
    model: Model,
    folder: str | os.PathLike[str],
    hardware: Hardware | None = None,
    name: str = DEFAULT_NAME,
    clip: Clip | None = None,
) -> list[Path]:
    """Write the core, its register map and test vectors: every file, or on an error none."""
    classes = len(model.classes)
    hardware = hardware or Hardware.holding(model.config, classes)
    if shortfalls := hardware.shortfalls(model.config, classes):
        raise EdedError(f"{name}: the model does not fit: {'; '.join(shortfalls)}")
    check_name(name)
    outputs = [(Path(folder, name + ending), kind) for ending, kind in _KINDS.items()]
    check_outputs(outputs, filter(None, [path_of(clip)]), make_folders=True)
    vectors = Vectors.of(model, clip)
    reset = reset_values(hardware, model.config, model.parameters)
    contents = {
        ".v": [verilog(model, hardware, name)],
        ".h": header(name, model, reset, vectors),
        ".md": manual(name, model, reset, vectors),
        "_video.hex": vectors.beats(hardware.lanes),
        "_expected.hex": [vectors.expected()],
        "_stream.hex": [vectors.stream()],
        "_model.hex": [hex_lines(model_words(model.parameters).tolist())],
    }
    files = {Path(folder, name + ending): content for ending, content in contents.items()}
    _write_all(Path(folder), files)
    return list(files)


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
