"""The check that every command makes of its outputs, before the long work."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path

from eded.errors import EdedError
from eded.host.runtime.files import blaming, check_writable
from eded.host.video.images import is_numbered_image
from eded.host.video.structure import HEAD, IMAGES, identify

_BOM = rb"(\xef\xbb\xbf)?"


class Kind(Enum):
    """What an output is called, and how such a file starts. A file's name proves nothing."""

    MODEL = "an eded model", rb"PK.{28}eded\.json"
    VIDEO = "a video", None
    PICTURE = "a picture", None
    PAGE = "a web page", _BOM + rb"(?i:\s*<(!doctype )?html)"
    # With the score, so that a table of segments that someone marked is not taken for one.
    EVENTS = "a table of detected events", _BOM + rb"\W?video\W+label\W+start\W+end\W+score\W+x\W"
    SUBTITLES = "a WebVTT file", _BOM + rb"WEBVTT"
    EXPORT = (
        "a file from `eded export`",
        rb"(// |/\* |(CAPI=2:\s+)?# (`\w+`\s+)?)Made by `eded export`",
    )
    WORDS = "a file of hexadecimal words", rb"[0-9a-f\r\n]+\Z"
    BUILD_REPORT = "a report from `eded build`", rb'\{\s*"board": .*"loader": '
    BITSTREAM = "a bitstream", rb"\xff\0|\xff*\x7e\xaa\x99\x7e|(//[^\n]*\n)*[01]{16}"
    LOG = "a log", rb"[^\0]+\Z"

    def __init__(self, noun: str, signature: bytes | None) -> None:
        self.noun, self._signature = noun, signature

    def starts(self, head: bytes) -> bool:
        if self._signature:
            return bool(re.match(self._signature, head, re.DOTALL))
        found = identify(head)
        return found is not None and (found in IMAGES) == (self is Kind.PICTURE)


def check_outputs(
    outputs: Iterable[tuple[Path, Kind]], inputs: Iterable[Path] = (), *, make_folders: bool = False
) -> None:
    """Refuse an output that cannot be written, or would replace an input or another kind of file.

    An input may be a folder of numbered images. `make_folders` is for a writer that makes its own.
    """
    read, written = set(map(_identity, _files(inputs))), set()
    for path, kind in outputs:
        if (identity := _identity(path)) in read:
            raise EdedError(f"{path}: is also an input; choose another name")
        if identity in written:
            raise EdedError(f"{path}: is also another output; choose another name")
        written.add(identity)
        if make_folders and not os.path.isdir(path.parent):  # noqa: PTH112 (Path's may raise)
            _check_makeable(path.parent)
            continue
        check_writable(path)
        if (head := _head(path)) and not kind.starts(head):  # an empty file has nothing to lose
            raise EdedError(
                f"{path}: exists and is not {kind.noun}; choose another name, or delete it first"
            )


def _check_makeable(folder: Path) -> None:
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    if nearest == folder:
        raise EdedError(f"{folder}: is not a folder; choose another name")
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise EdedError(f"{folder}: cannot make this folder in {nearest}; choose another place")


def _files(inputs: Iterable[Path]) -> Iterator[Path]:
    for path in inputs:
        yield path
        with suppress(OSError):  # not a folder, or a fault that its reader will word
            yield from filter(is_numbered_image, path.iterdir())


def _identity(path: Path) -> Hashable:
    """The same for every name of a file, through links of either kind."""
    real = Path(os.path.realpath(path))  # as `replacing` finds it
    try:
        status = real.stat()
    except OSError:
        return str(real).casefold()  # some file systems ignore case
    return (status.st_dev, status.st_ino) if status.st_ino else real


def _head(path: Path) -> bytes:
    real = Path(os.path.realpath(path))
    if not real.exists():
        return b""
    with blaming(path, "cannot tell what it holds", "choose another name"), real.open("rb") as file:
        return file.read(HEAD)
