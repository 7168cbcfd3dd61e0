"""Actom times that a person marked, from a CSV."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from eded.errors import EdedError
from eded.host.dataset.segments import COLUMNS
from eded.host.dataset.tables import Row, Times, read_table
from eded.host.methods.actoms.layout import MAX_ACTOMS
from eded.host.runtime.batch import Workers
from eded.host.runtime.files import path_of
from eded.host.video import Clip, Excerpt

_SLACK = 0.5  # seconds; people mark times roughly


class Annotations:
    """A row an action: its video, and the times of `actom 1`, `actom 2` and so on.

    With no `count`, the header decides how many actoms there are.
    """

    def __init__(self, path: str | os.PathLike[str], count: int | None) -> None:
        self.file = Path(path)
        if count is None:
            marked = (n for n in range(2, MAX_ACTOMS + 1) if _has_actom(self.file, n))
            count = max(marked, default=2)
        self.count = count
        names = dict(map(_column, range(1, count + 1)))
        rows = read_table(self.file, {"video": COLUMNS["video"], **names})
        if not rows:
            raise EdedError(f"{self.file}: no rows below the header; add a row for each action")
        if _has_actom(self.file, count + 1):
            raise EdedError(f"{self.file}: it has more than {count} actoms; set --actom-count")
        times = Times(rows, list(names))
        self._rows: dict[Path, list[tuple[Row, np.ndarray]]] = defaultdict(list)

        def read(row: Row) -> None:
            video, seconds = row.video(), np.array([times.seconds(row, name) for name in names])
            if (np.diff(seconds) <= 0).any():
                raise row.fault("each actom must come after the one before; correct the times")
            self._rows[video.resolve()].append((row, seconds))

        Workers().map(read, rows, "Checking")

    def seconds(self, clip: Clip, length: float) -> np.ndarray | None:
        """The times from the start of a clip of about `length` seconds, if it has a row."""
        if (path := path_of(clip)) is None:
            return None
        marked = self._rows.get(path.resolve(), [])
        if isinstance(clip, Excerpt):
            inside = (each for each in marked if clip.start <= np.median(each[1]) < clip.end)
            marked = [(row, seconds - clip.start) for row, seconds in inside]
        if not marked:
            return None
        (row, seconds), *others = marked
        if others:
            raise others[0][0].fault(f"row {row.number} marks the same action; remove one")
        if seconds[0] < -_SLACK or seconds[-1] > length + _SLACK:
            raise row.fault(f"an actom lies outside {clip}; give seconds from the video's start")
        return seconds


def _column(number: int) -> tuple[str, tuple[str, ...]]:
    return f"actom {number}", (f"actom{number}", f"t{number}")


def _has_actom(file: Path, number: int) -> bool:
    try:
        return bool(read_table(file, dict([("video", COLUMNS["video"]), _column(number)])))
    except EdedError:
        return False
