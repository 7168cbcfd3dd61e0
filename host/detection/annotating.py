"""A copy of a video or a still, with boxes, labels and the motion field drawn on it."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, tee

import cv2
import numpy as np
from PIL import Image

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.pipeline import code_runs
from eded.host.cpu.scaling import scaled
from eded.host.detection.events import Event
from eded.host.features.boxes import Box
from eded.host.features.motion.vectors import net_motion
from eded.host.runtime.files import replacing
from eded.host.video import Clip, Still, Timeline, probe, read_frames, write_video
from eded.host.video.frames import UNTIMED_RATE

_BOX, _TEXT, _ARROW = (255, 214, 0), (0, 0, 0), (0, 230, 255)  # red, green and blue
_OBJECT = (255, 60, 200)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    path: str | os.PathLike[str],
    video: Clip,
    events: Iterable[Event],
    config: Config | None = None,
    rate: Fraction | None = None,
) -> None:
    """Write `video` at its own size and rate. `rate` is for a clip that has none."""
    rate = probe(video).rate or rate or UNTIMED_RATE
    write_video(path, _drawn(video, rate, events, config or Config()), rate)


def annotate_still(path: str | os.PathLike[str], still: Still, events: Iterable[Event]) -> None:
    """Write the picture upright, in the format of the suffix."""
    picture = next(read_frames(still, UNTIMED_RATE, colour=True)).copy()
    for event in events:
        _draw_event(picture, event, event.start)
    with replacing(path) as temporary:
        Image.fromarray(picture).save(temporary)


def draw_motion(picture: np.ndarray, codes: np.ndarray) -> None:
    """Draw a frame's cell codes on its colour picture: an arrow for the way each moves."""
    size = np.array(picture.shape[1::-1])
    zoom = size / ((np.array(codes.shape[::-1]) + 1) * c.CELL)
    stride = 1 if zoom.min() >= 2 else 2  # leaves a small picture visible
    thickness = max(1, round(zoom.min() / 3))
    motion = net_motion(codes)
    for row, column in np.argwhere(codes[::stride, ::stride]) * stride:
        tail = np.array([column + 1, row + 1]) * c.CELL * zoom
        tip = tail + 1.5 * zoom * motion[row, column]
        ends = (tuple(np.rint(point).astype(int).tolist()) for point in (tail, tip))
        cv2.arrowedLine(picture, next(ends), next(ends), _ARROW, thickness, cv2.LINE_AA, 0, 0.3)


def draw_boxes(picture: np.ndarray, box: Box, object_box: Box | None, thickness: int) -> None:
    x, y, width, height = box
    cv2.rectangle(picture, (x, y), (x + width, y + height), _BOX, thickness)
    if object_box:
        cv2.rectangle(picture, object_box, _OBJECT, thickness + 1)


def _drawn(
    video: Clip, rate: Fraction, events: Iterable[Event], config: Config
) -> Iterator[np.ndarray]:
    timeline = Timeline()
    pictures, copies = tee(read_frames(video, rate, timeline, colour=True))
    greys = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in copies)
    runs = code_runs(scaled(greys, config), config, run_steps=1)
    fields = chain([None], chain.from_iterable(runs))
    waiting = deque(sorted(events, key=lambda event: event.start))
    showing: list[Event] = []
    shown = 0
    for number, (source, codes) in enumerate(zip(pictures, fields, strict=True)):
        seconds, picture = timeline.seconds(float(number / rate)), source.copy()
        while waiting and waiting[0].start <= seconds:
            showing.append(waiting.popleft())
        showing = [event for event in showing if event.end >= seconds]
        if codes is not None:
            draw_motion(picture, codes)
        for event in showing:
            _draw_event(picture, event, seconds)
        # Pauses that reading shortened are filled again, so the copy keeps the source's times.
        due = round(seconds * rate) + 1
        yield from [picture] * (due - shown)
        shown = due


def _draw_event(picture: np.ndarray, event: Event, seconds: float) -> None:
    x, y, _, _ = box = event.box_at(seconds)
    text, size = f"{event.label} {event.score:.2f}", max(0.36, min(picture.shape[:2]) / 700)
    thickness = max(1, round(2 * size))
    draw_boxes(picture, box, event.object_at(seconds), thickness)
    (across, up), below = cv2.getTextSize(text, _FONT, size, thickness)
    left, top = max(0, min(x, picture.shape[1] - across - 2)), max(0, y - up - below - 2)
    cv2.rectangle(picture, (left, top), (left + across + 2, top + up + below + 2), _BOX, cv2.FILLED)
    cv2.putText(picture, text, (left + 1, top + up + 1), _FONT, size, _TEXT, thickness, cv2.LINE_AA)
