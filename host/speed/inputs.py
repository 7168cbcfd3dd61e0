"""The clips that are timed: generated ones from 20 frames to 1080p and an hour, or the user's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES
from eded.host.dataset import expand, scan
from eded.host.runtime.batch import track
from eded.host.speed.peers import DIS_SIDE
from eded.host.video import Clip, clip_name, enough_frames, write_video
from eded.host.video.gestures import GESTURES, RATE, gesture_clip, write_gestures

_MEMORY = 1 << 29  # bytes of source frames to hold
_HOUR = 3600


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    clips: list[Path]
    labels: list[str] | None = None
    long: bool = False  # to be searched for events, not labelled


def given_input(path: Path) -> Input:
    """A clip or a folder of them. Only class folders give labels."""
    try:
        data = scan(path)
    except EdedError:
        return Input(str(path), expand([path]))
    return Input(str(path), data.clips, data.labels if len(set(data.labels)) > 1 else None)


def _short(folder: Path) -> Input:
    write_video(path := folder / "short.mp4", gesture_clip("wave", seed=1, frames=20), RATE)
    return Input("short", [path])


def _clips(folder: Path) -> Input:
    write_gestures(folder / "clips", people=4, seed=1)
    data = scan(folder / "clips")
    return Input("clips", data.clips, data.labels)


def _full_hd(folder: Path) -> Input:
    def frames() -> Iterator[np.ndarray]:
        random = np.random.default_rng(1)
        for small in gesture_clip("circle", seed=1, frames=50, size=(240, 135)):
            large = cv2.resize(small, (1920, 1080), interpolation=cv2.INTER_CUBIC)
            yield cv2.add(large, random.integers(0, 2, large.shape, np.uint8))

    write_video(path := folder / "1080p.mp4", frames(), RATE)
    return Input("1080p", [path])


def _hour(folder: Path) -> Input:
    """Gestures between pauses. They are encoded once, and their packets repeated."""
    clips = [gesture_clip(name, seed=1, frames=50) for name in GESTURES]
    frames = [frame for clip in clips for frame in (*clip, *[clip[-1]] * 50)]
    write_video(part := folder / "part.mp4", frames, RATE)
    seconds = len(frames) / RATE
    with av.open(f"file:{(path := folder / 'hour.mp4')}", "w") as whole:
        for turn in range(int(_HOUR / seconds)):
            with av.open(f"file:{part}") as source:
                if turn == 0:
                    stream = whole.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.pts is not None and packet.dts is not None:
                        delay = int(turn * seconds / packet.time_base)
                        packet.pts, packet.dts = packet.pts + delay, packet.dts + delay
                        packet.stream = stream
                        whole.mux(packet)
    return Input("hour", [path], long=True)


GENERATED: dict[str, Callable[[Path], Input]] = {
    "short": _short,
    "clips": _clips,
    "1080p": _full_hd,
    "hour": _hour,
}


def in_memory(clips: Sequence[Clip], rate: Fraction, *, progress: bool = False) -> list[np.ndarray]:
    """Whole clips in a fixed random order, until the memory allowed is full."""
    loaded, room = [], _MEMORY
    order = np.random.default_rng(0).permutation(len(clips))
    for index in track(order, "Decoding", len(clips), show=progress):
        with closing(enough_frames(clips[index], rate)) as frames:
            first = next(frames)
            if min(first.shape) < DIS_SIDE:
                raise EdedError(
                    f"{clip_name(clips[index])}: too small for OpenCV's optical flow; "
                    f"give frames of at least {DIS_SIDE} pixels a side"
                )
            loaded.append(np.array([first, *islice(frames, max(MIN_FRAMES, room // first.size))]))
        if (room := room - loaded[-1].size) <= 0:
            break
    return loaded
