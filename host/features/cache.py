"""Features on disk, so that nothing is extracted twice and a data set need not fit in memory.

An entry is a zip of .npy arrays, named by a digest. It is safe to delete at any time.
"""

import hashlib
import os
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.host.archive import array_bytes, parse_array
from eded.host.features import Extractor, Run
from eded.host.runtime import fingerprints
from eded.host.runtime.cache import make_private, prune
from eded.host.runtime.files import swapping
from eded.host.video import Clip, Excerpt, Still, clip_name
from eded.host.video.clips import files_of

_PRUNE_EVERY = 1 << 28  # bytes written, on average

_unwritable: dict[Path, Path] = {}  # folders, each with the entry that failed first

Stamp = tuple[Path, int, int, int, int]


@dataclass(frozen=True)
class Entry:
    """What `extractor` makes of `clip`, and the file that holds it."""

    clip: Clip
    extractor: Extractor
    rate: Fraction
    path: Path
    stamps: list[Stamp]  # of the files whose content named it

    @classmethod
    def find(cls, folder: Path, clip: Clip, extractor: Extractor, rate: Fraction) -> "Entry":
        as_read = stamps(clip)
        made_of = content_digest(clip), f"{rate}".encode(), fingerprints.of_extractor(extractor)
        name = hashlib.sha256(b"".join(made_of)).hexdigest()[:40]
        return cls(clip, extractor, rate, folder / f"{name}.zip", as_read)

    def fill(self) -> None:
        """Extract the features, unless they are there already."""
        if self.path.parent in _unwritable:
            return
        try:
            with suppress(FileNotFoundError):
                os.utime(self.path)  # marks it as in use
                return
            self._write(self.extractor.extract(self.clip, self.rate))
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
        yield from islice(self.extractor.extract(self.clip, self.rate), done, None)

    def _write(self, runs: Iterable[Run]) -> None:
        make_private(self.path.parent)
        with swapping(self.path, ".zip") as temporary, zipfile.ZipFile(temporary, "w") as file:
            for number, run in enumerate(runs):
                for name, array in run.items():
                    file.writestr(f"{number}/{name}", array_bytes(array))
            if stamps(self.clip) != self.stamps:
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


def stamps(clip: Clip) -> list[Stamp]:
    """What changes whenever one of the clip's files is written or replaced."""
    found = [(path.absolute(), path.stat()) for path in files_of(clip)]
    return [(p, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in found]


def content_digest(clip: Clip) -> bytes:
    """The same for a copy under another name."""
    pixels = clip.image if isinstance(clip, Still) else clip
    if isinstance(pixels, np.ndarray):
        digest = hashlib.sha256(repr((isinstance(clip, Still), pixels.shape)).encode())
        for part in pixels:
            digest.update(np.ascontiguousarray(part).data)
        return digest.digest()
    part = (clip.start, clip.end) if isinstance(clip, Excerpt) else isinstance(clip, Still)
    files = b"".join(map(_file_digest, stamps(clip)))
    return hashlib.sha256(repr(part).encode() + files).digest()


@lru_cache(maxsize=64)  # a long video is read once for all its excerpts
def _file_digest(stamp: Stamp) -> bytes:
    with stamp[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
