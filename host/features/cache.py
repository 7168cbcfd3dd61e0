"""Features on disk, so that nothing is extracted twice and a data set need not fit in memory.

An entry is a zip of .npy arrays, named by a digest. It is safe to delete at any time.
"""

import hashlib
import os
import shutil
import time
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, islice
from pathlib import Path
from typing import Protocol

import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.folders import cache_folder, temporary_in
from eded.host.archive import array_bytes, parse_array
from eded.host.runtime import fingerprints
from eded.host.runtime.files import swapping
from eded.host.video import Clip, clip_name

Run = Mapping[str, np.ndarray]

KEPT_BYTES = 20 << 30
_SPARED_SECONDS = 24 * 3600  # what a running job needs must stay, however much that is
_PRUNE_EVERY = 1 << 28  # bytes written, on average

_unwritable: dict[Path, Path] = {}  # folders, each with the entry that failed first
_scratch: ContextVar[Path | None] = ContextVar("scratch", default=None)


class Recipe(Protocol):
    """A way to extract features: a frozen dataclass whose `repr` shows every setting."""

    def __hash__(self) -> int: ...

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        """Stream named arrays, a few seconds' worth at a time. It must learn nothing."""


def feature_folder() -> Path:
    return _scratch.get() or cache_folder() / "features"


def make_private(folder: Path) -> None:
    """Features show what was filmed, so other users get no access."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def scratch_cache() -> Iterator[None]:
    """Within the block, features go to a cache that starts empty and is then deleted."""
    folder = temporary_in(feature_folder())
    with suppress(OSError):  # told when features are first kept
        make_private(folder.parent)
    token = _scratch.set(folder)
    try:
        yield
    finally:
        _scratch.reset(token)
        shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class Entry:
    """What `recipe` makes of `clip`, and the file that holds it."""

    clip: Clip
    recipe: Recipe
    rate: Fraction
    path: Path
    stamps: list[fingerprints.Stamp]  # of the files whose content named it

    @classmethod
    def find(cls, folder: Path, clip: Clip, recipe: Recipe, rate: Fraction) -> "Entry":
        stamps = fingerprints.stamps(clip)
        made_of = fingerprints.of_content(clip), f"{rate}".encode(), fingerprints.of_recipe(recipe)
        name = hashlib.sha256(b"".join(made_of)).hexdigest()[:40]
        return cls(clip, recipe, rate, folder / f"{name}.zip", stamps)

    def fill(self) -> None:
        """Extract the features, unless they are there already."""
        if self.path.parent in _unwritable:
            return
        try:
            with suppress(FileNotFoundError):
                os.utime(self.path)  # marks it as in use
                return
            self._write(self.recipe.extract(self.clip, self.rate))
        except OSError as error:
            if _unwritable.setdefault(self.path.parent, self.path) != self.path:
                return  # another thread has said so
            warnings.warn(
                f"{self.path.parent}: cannot keep features here ({error.strerror}), so they are "
                "extracted whenever they are needed; set EDED_CACHE to a writable folder with room",
                EdedWarning,
                stacklevel=2,
            )

    def runs(self) -> Iterator[Run]:
        self.fill()
        done = 0
        try:
            for run in _read(self.path):
                yield run
                done += 1
        except Exception:  # missing or damaged, of which the zip and .npy parsers have many kinds
            with suppress(OSError):
                self.path.unlink()
        else:
            return
        yield from islice(self.recipe.extract(self.clip, self.rate), done, None)

    def _write(self, runs: Iterable[Run]) -> None:
        make_private(self.path.parent)
        with swapping(self.path, ".zip") as temporary, zipfile.ZipFile(temporary, "w") as file:
            for number, run in enumerate(runs):
                for name, array in run.items():
                    file.writestr(f"{number}/{name}", array_bytes(array))
            if fingerprints.stamps(self.clip) != self.stamps:
                raise EdedError(f"{clip_name(self.clip)}: changed while in use; try again")
            file.comment = b"%d" % len(file.filelist)
            size = sum(member.file_size for member in file.filelist)
        # By chance, so that many short commands also prune without keeping a count.
        if int(self.path.stem[:8], 16) < (size << 32) // _PRUNE_EVERY:
            prune(self.path.parent)


def _read(path: Path) -> Iterator[Run]:
    with zipfile.ZipFile(path) as file:
        if int(file.comment) != len(file.filelist):
            raise ValueError("members are missing")
        for _, names in groupby(file.namelist(), lambda name: name.split("/")[0]):
            yield {name.split("/")[1]: parse_array(file.read(name)) for name in names}


def prune(folder: Path, kept_bytes: int = KEPT_BYTES) -> None:
    """Delete the entries that have gone unused for longest, until `kept_bytes` hold the rest."""
    found = []
    for path in folder.rglob("*.zip"):
        with suppress(FileNotFoundError):  # another command is pruning too
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    for used, size, path in sorted(found, reverse=True):
        kept_bytes -= size
        if kept_bytes < 0 and used < time.time() - _SPARED_SECONDS:
            path.unlink(missing_ok=True)
