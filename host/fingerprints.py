"""Digests of all that decides a clip's features: its content, the settings and the code."""

import hashlib
import sys
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

import numpy as np

from eded.host.video import Clip, Excerpt, Still
from eded.host.video.clips import files_of

_HOST = Path(__file__).parent
_SHARED_CODE = (_HOST / "video", _HOST / "cpu", _HOST / "features")
_LIBRARIES = ("av", "numpy", "opencv-python-headless")

Stamp = tuple[Path, int, int, int, int]


def stamps(clip: Clip) -> list[Stamp]:
    """What changes whenever one of the clip's files is written or replaced."""
    found = [(path.absolute(), path.stat()) for path in files_of(clip)]
    return [(p, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in found]


def of_content(clip: Clip) -> bytes:
    """The same for a copy under another name."""
    pixels = clip.image if isinstance(clip, Still) else clip
    if isinstance(pixels, np.ndarray):
        digest = hashlib.sha256(repr((isinstance(clip, Still), pixels.shape)).encode())
        for part in pixels:
            digest.update(np.ascontiguousarray(part).data)
        return digest.digest()
    part = (clip.start, clip.end) if isinstance(clip, Excerpt) else isinstance(clip, Still)
    return hashlib.sha256(b"".join([repr(part).encode(), *map(_of_file, stamps(clip))])).digest()


@lru_cache(maxsize=64)  # a long video is read once for all its excerpts
def _of_file(stamp: Stamp) -> bytes:
    with stamp[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def of_recipe(recipe: object) -> bytes:
    """Of a dataclass's fields, and of the code beside its class and theirs."""
    folders = sorted({*_SHARED_CODE, *_homes(recipe)})
    return b"".join([repr(recipe).encode(), _of_libraries(), *map(_of_code, folders)])


@cache
def of_installation() -> bytes:
    """Of all the host's code, and the versions of its libraries."""
    folders = sorted({path.parent for path in _HOST.rglob("*.py")})
    return hashlib.sha256(b"".join([_of_libraries(), *map(_of_code, folders)])).digest()


def _homes(value: object) -> set[Path]:
    if not is_dataclass(value):
        return set()
    file = getattr(sys.modules[type(value).__module__], "__file__", None)
    own = {Path(file).parent} if file else set()
    return own.union(*(_homes(getattr(value, field.name)) for field in fields(value)))


@cache
def _of_code(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))).digest()


@cache
def _of_libraries() -> bytes:
    found = (each for name in _LIBRARIES for each in metadata.distributions(name=name))
    return " ".join(each.version for each in found).encode()
