"""Long videos with labelled segments, and the clips that training cuts from them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np

from eded.errors import EdedError
from eded.host.dataset import Dataset, scan
from eded.host.dataset.labels import NONE, is_none
from eded.host.dataset.tables import Row, Times, read_table
from eded.host.runtime.batch import Workers
from eded.host.video import Excerpt
from eded.host.video.clips import duration

COLUMNS = {
    "video": ("file", "filename", "file name", "path", "clip", "video file", "video name"),
    "label": ("class", "action", "gesture"),
    "start": ("begin", "from", "start time", "starttime"),
    "end": ("stop", "to", "end time", "endtime"),
}
_SLACK = 1.0  # seconds by which a rounded end may pass the video's
_MARGIN = 0.2  # seconds beside a segment that are not `none`: people mark times roughly
_SHORTEST_NONE = 1.0  # seconds
_NONE_A_SEGMENT, _NONE_AT_LEAST = 3, 200  # enough pieces, however long the videos are


@dataclass(frozen=True)
class Segment:
    video: Path
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Recordings:
    """Videos with their lengths in seconds, and every action in them. The rest is `none`."""

    file: Path
    durations: dict[Path, float]
    segments: list[Segment]

    def only(self, videos: Iterable[Path]) -> "Recordings":
        durations = {video: self.durations[video] for video in videos}
        return Recordings(self.file, durations, [s for s in self.segments if s.video in durations])

    def training_clips(self) -> tuple[list[Excerpt], list[str]]:
        """What any method's `fit` takes: the segments, then pieces of the rest as `none`."""
        if not self.segments:
            raise EdedError(f"{self.file}: no actions to learn; add a row for each")
        length = max(_SHORTEST_NONE, median(s.end - s.start for s in self.segments))
        idle = [piece for video in self.durations for piece in self._idle(video, length)]
        count = min(len(idle), max(_NONE_AT_LEAST, _NONE_A_SEGMENT * len(self.segments)))
        clips = [Excerpt(s.video, s.start, s.end) for s in self.segments]
        clips += [idle[index * len(idle) // count] for index in range(count)]
        return clips, [s.label for s in self.segments] + [NONE] * count

    def _idle(self, video: Path, length: float) -> Iterator[Excerpt]:
        busy = [(s.start - _MARGIN, s.end + _MARGIN) for s in self.segments if s.video == video]
        free = 0.0
        for start, end in [*sorted(busy), (self.durations[video], 0.0)]:
            if start - free >= _SHORTEST_NONE:
                cuts = np.linspace(free, start, max(1, int((start - free) / length)) + 1).tolist()
                yield from (Excerpt(video, *piece) for piece in pairwise(cuts))
            free = max(free, end)


def read_data(path: Path, *, stills: bool = False) -> Dataset | Recordings:
    """A folder of class folders, or a CSV of segments."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".txt") and not path.is_dir()
    return read_segments(path) if is_table else scan(path, stills=stills)


def files_in(data: Dataset | Recordings) -> list[Path]:
    """The clips of a data set, or a CSV and every video that it names."""
    return data.clips if isinstance(data, Dataset) else [data.file, *data.durations]


def read_segments(path: str | os.PathLike[str]) -> Recordings:
    """Read a CSV of video, label, start and end. Raise one EdedError with a line for each fault."""
    file = Path(path)
    rows = read_table(file, COLUMNS)
    if not rows:
        raise EdedError(f"{file}: no rows below the header; add a row for each action")
    times = Times(rows, ("start", "end"))
    durations: dict[Path, float] = {}
    spellings: dict[str, str] = {}

    def read(row: Row) -> Segment | None:
        video = row.video()
        if video not in durations:
            try:
                durations[video] = duration(video)
            except EdedError as error:
                raise row.fault(str(error)) from error
        label = " ".join(unicodedata.normalize("NFC", row.cells["label"]).split())
        label = re.sub(r"^'(?=[-=+@])", "", label)  # what keeps a formula as text
        if is_none(label) or not (label or row.cells["start"] or row.cells["end"]):
            return None
        if not label:
            raise row.fault(f"no label; name the action, or write {NONE}")
        if any(unicodedata.category(character) == "Cc" for character in label):
            raise row.fault(f"the label {label!r} holds a control character; type it again")
        start, end = times.seconds(row, "start"), times.seconds(row, "end")
        if end <= start:
            raise row.fault(f"it ends at {end:g} s but starts at {start:g} s; correct the times")
        if start >= durations[video] or end > durations[video] + _SLACK:
            raise row.fault(
                f"it ends at {end:g} s, but {video.name} lasts {durations[video]:.1f} s; "
                "write seconds or h:mm:ss"
            )
        label = spellings.setdefault(label.casefold(), label)
        return Segment(video, label, start, min(end, durations[video]))

    segments = dict.fromkeys(Workers().map(read, rows, "Checking"))  # a repeat counts once
    return Recordings(file, durations, [segment for segment in segments if segment])
