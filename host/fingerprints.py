"""Digests of all that decides a clip's features: its content, the settings and the code."""

import hashlib
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

import numpy as np

from eded.golden import config
from eded.host.video import Clip, Excerpt, Still
from eded.host.video.clips import files_of

_SOURCES = (Path(config.__file__).parent, Path(__file__).parent)
_LIBRARIES = ("av", "numba", "numpy", "opencv-python-headless")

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
    return repr(recipe).encode() + of_installation()


@cache
def of_installation() -> bytes:
    """Of all the code that a recipe could call, and the versions of its libraries."""
    found = (each for name in _LIBRARIES for each in metadata.distributions(name=name))
    digest = hashlib.sha256(" ".join(each.version for each in found).encode())
    for folder in _SOURCES:
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()
