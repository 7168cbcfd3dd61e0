"""Small generated videos of a patterned square, and of another that has nothing to do with it."""

import numpy as np

from eded.host.video import write_video
from eded.host.video.gestures import RATE

WAYS = {"left": (-2, 0), "right": (2, 0), "up": (0, -2)}
SIDE, FRAMES = 18, 16
QUICK = {"words": 32, "kernels": 32, "sweeps": 64, "jobs": 1}


def paste(frames, corners, seed):
    square = (
        np.random.default_rng(seed).integers(100, 250, (3, 3), np.uint8).repeat(6, 0).repeat(6, 1)
    )
    for frame, (x, y) in zip(frames, corners, strict=True):
        frame[y : y + SIDE, x : x + SIDE] = square
    return frames


def blank(count):
    return np.full((count, 120, 160), 40, np.uint8)


def path(start, moves):
    """A corner a frame. Each move is (a way or None, frames)."""
    steps = [WAYS.get(way, (0, 0)) for way, count in moves for _ in range(count)]
    return start + np.cumsum(steps, axis=0)


def perform(way, person, distracted=False):
    """The action keeps left of x = 100, and the distractor right of it."""
    frames = paste(blank(FRAMES), path((40, 60), [(way, FRAMES)]), person)
    if distracted:
        paste(frames, [(130, 20 + 2 * n) for n in range(FRAMES)], 100 + person)
    return frames


def clips(people, distracted=False):
    made = [perform(way, person, distracted) for person in people for way in WAYS]
    return made, list(WAYS) * len(people)


def write_clips(folder, people, labelled=True):
    for person in people:
        for way in WAYS:
            (own := folder / way if labelled else folder).mkdir(parents=True, exist_ok=True)
            write_video(own / f"p{person}_{way}.mp4", perform(way, person), RATE)
    return folder
