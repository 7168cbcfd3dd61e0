"""Output that does not collide with a progress bar."""

import json
from collections.abc import Iterator, Sequence

import click

from eded.errors import EdedError, one_line
from eded.host.detection.events import Event
from eded.host.detection.exporting import clock, fields
from eded.host.features.boxes import Box
from eded.host.runtime.batch import clear_of_bars

_TRACK_SECONDS = 0.45  # at least, between the lines that follow an object


def say(line: object, *, error: bool = False) -> None:
    with clear_of_bars():
        click.echo(line if isinstance(line, EdedError) else one_line(line), err=error)


def say_json(**values: object) -> None:
    say(json.dumps(values))


def say_event(event: Event, as_json: bool, **more: object) -> None:
    """`more` are further JSON fields."""
    if as_json:
        say_json(**fields(event), **more)
    else:
        end = "ongoing" if event.ongoing else clock(event.end)
        line = f"{clock(event.start)}  {end:12}  {event.label}  score {event.score:.2f}"
        for each in (f"{line}  box {_worded(event.box)}", *_both_boxes(event)):
            say(each)


def _both_boxes(event: Event) -> Iterator[str]:
    due = float("-inf")
    for seconds, box in event.object_track:
        if seconds >= due:
            due = seconds + _TRACK_SECONDS
            person = f"person {_worded(event.box_at(seconds))}" if event.track else "no person"
            yield f"  {clock(seconds)}  {person}  object {_worded(box)}"


def _worded(box: Box) -> str:
    return "{2}x{3} at {0},{1}".format(*box)


def say_table(rows: Sequence[Sequence[object]]) -> None:
    """The first column to the left, and the others to the right."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())
