"""Events as JSON fields, CSV and WebVTT."""

import csv
import html
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from eded.host.detection.events import Event
from eded.host.runtime.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_open_text = partial(open, mode="w", errors="replace", newline="")


def fields(event: Event) -> dict[str, object]:
    values: dict[str, object] = {
        "label": event.label,
        "start": round(event.start, 3),
        "end": round(event.end, 3),
        "score": round(event.score, 4),
        "box": list(event.box),
    }
    if object_box := event.object_box:
        values["object"] = list(object_box)
        values["track"] = [
            {
                "time": round(time, 3),
                "person": event.box_at(time) if event.track else None,
                "object": box,
            }
            for time, box in event.object_track
        ]
    return values


def clock(seconds: float) -> str:
    """hh:mm:ss.mmm"""
    minutes, millis = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{millis / 1000:06.3f}"


def write_csv(path: str | os.PathLike[str], events: Iterable[Event], video: Path) -> None:
    """A table that `read_segments` reads, so corrected events can be trained on."""
    name = Path(os.path.relpath(video, Path(path).parent)).as_posix()
    if name.startswith(_FORMULA_STARTS):
        name = f"./{name}"
    # Without the byte order mark, Excel would not take the file for UTF-8.
    with replacing(path) as temporary, _open_text(temporary, encoding="utf-8-sig") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["video", "label", "start", "end", "score", "x", "y", "width", "height"])
        for event in events:
            label, start, end, score, *_ = fields(event).values()
            if isinstance(label, str) and label.lstrip(" ").startswith(_FORMULA_STARTS):
                label = f"'{label}"
            table.writerow([name, label, start, end, score, *event.box])


def write_vtt(path: str | os.PathLike[str], events: Iterable[Event]) -> None:
    with replacing(path) as temporary, _open_text(temporary, encoding="utf-8") as file:
        file.write("WEBVTT\n")
        for event in events:
            text = html.escape(" ".join(str(event.label).split()), quote=False)
            file.write(f"\n{clock(event.start)} --> {clock(event.end)}\n{text}\n")
