"""Seeded synthetic clips of a hand that moves over a still, cluttered scene."""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np

from eded.errors import EdedError
from eded.host.runtime.files import blaming
from eded.host.video.writing import write_video

GESTURES = ("circle", "swipe-left", "swipe-right", "swipe-up", "wave")
RATE = Fraction(25)

# The palm, four fingers and thumb, as strokes (x0, y0, x1, y1, radius) in a square of ±1.
_STROKES = (
    (0.05, 0.3, 0.05, 0.5, 0.42),
    (-0.24, 0.1, -0.36, -0.62, 0.11),
    (-0.02, 0.1, -0.04, -0.82, 0.11),
    (0.18, 0.1, 0.28, -0.72, 0.11),
    (0.36, 0.2, 0.6, -0.42, 0.1),
    (-0.25, 0.55, -0.75, 0.1, 0.12),
)


def gesture_clip(
    name: str, seed: int, *, frames: int = 32, size: tuple[int, int] = (160, 120)
) -> np.ndarray:
    """A uint8 clip `[frame, y, x]` of one of GESTURES. `size` is (width, height).

    The hand moves 1 to 3 pixels a frame. If its path is longer than the picture, it leaves at
    one edge and comes back at the other.
    """
    if name not in GESTURES:
        raise EdedError(f"{name}: unknown gesture; choose from {', '.join(GESTURES)}")
    random = np.random.default_rng([seed, GESTURES.index(name)])
    width, height = size
    level = random.uniform(70, 185)
    scene = draw_room(random, width, height, level)
    side = max(4, round(min(size) * random.uniform(0.32, 0.45)))
    # The hand is darker than a light scene and lighter than a dark one.
    hand, cover = draw_hand(random, side, level + np.copysign(random.uniform(60, 95), 128 - level))
    room = np.array(size) - side
    path = hand_path(random, name, frames, room)
    slack = room - np.ptp(path, axis=0)
    corners = np.rint(path - path.min(axis=0) + slack * random.uniform(0.15, 0.85, 2)).astype(int)

    clip = np.repeat(scene[None], frames, axis=0)
    for frame, (x, y) in zip(clip, corners, strict=True):
        under = np.ix_((y + np.arange(side)) % height, (x + np.arange(side)) % width)
        frame[under] = frame[under] * (1 - cover) + hand * cover
    # Noise of 0 to 3 grey levels: masking random bytes is far quicker than a bounded draw.
    noise = np.frombuffer(random.bytes(clip.size), np.uint8).reshape(clip.shape) & 3
    return clip + noise


def write_gestures(folder: str | os.PathLike[str], people: int, seed: int) -> list[Path]:
    """Write class folders with a clip a person, such as `wave/person3_wave.mp4`."""
    paths = []
    for name in GESTURES:
        class_folder = Path(folder, name)
        with blaming(class_folder, "cannot make the folder", "choose another place"):
            class_folder.mkdir(parents=True, exist_ok=True)
        for person in range(1, people + 1):
            # Hashed, so that neighbouring seeds share no clips.
            clip_seed = int(np.random.SeedSequence([seed, person]).generate_state(1)[0])
            paths.append(class_folder / f"person{person}_{name}.mp4")
            write_video(paths[-1], gesture_clip(name, clip_seed), RATE)
    return paths


def draw_room(random: np.random.Generator, width: int, height: int, level: float) -> np.ndarray:
    y, x = np.ogrid[:height, :width]
    scene = level + random.uniform(-20, 20) * (x / width - 0.5) + np.zeros((height, 1))
    for left, top, across, down, shade in random.random((30, 5)):
        rows = slice(int(top * height), int((top + down / 3) * height) + 2)
        columns = slice(int(left * width), int((left + across / 3) * width) + 2)
        scene[rows, columns] = level + 70 * (shade - 0.5)
    return (scene + 3 * np.sin(0.9 * x + 0.5 * y)).astype(np.uint8)


def draw_hand(
    random: np.random.Generator, side: int, level: float, zoom: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The hand's grey levels, and how much of each pixel it covers. `zoom` enlarges its texture."""
    axis = np.linspace(-1, 1, side)
    points = (axis + 1j * axis[:, None]) * np.exp(1j * random.uniform(-0.3, 0.3))
    depth = np.full((side, side), -1.0)
    for x0, y0, x1, y1, radius in _STROKES:
        offset, along = points - complex(x0, y0), complex(x1 - x0, y1 - y0)
        nearest = along * np.clip((offset / along).real, 0, 1)
        depth = np.maximum(depth, radius - np.abs(offset - nearest))
    blotches = random.uniform(-22, 22, (side // 3 + 1,) * 2)
    blotches = blotches.repeat(3 * zoom, 0).repeat(3 * zoom, 1)
    # Leave headroom for the noise, which must not wrap.
    shades = np.clip(level + blotches[:side, :side], 0, 250)
    return shades, np.clip(depth * side / 2 + 0.5, 0, 1)


def hand_path(random: np.random.Generator, name: str, frames: int, room: np.ndarray) -> np.ndarray:
    """The hand's (x, y) in each frame, from a constant speed and a heading."""
    time = np.arange(frames)
    # Slow down, within reason, to stay in the picture.
    fastest = np.clip(room[int(name == "swipe-up")] / frames, 1.4, 2.8)
    speed = random.uniform(1.3, fastest)
    tilt = random.uniform(-0.12, 0.12)
    if name == "circle":
        heading = 2 * np.pi * (time / random.uniform(22, 30) + random.random())
    elif name == "wave":
        heading = tilt + np.pi * np.floor(time / random.uniform(4, 6) + 2 * random.random())
    else:
        angle = {"swipe-left": np.pi, "swipe-right": 0, "swipe-up": -np.pi / 2}[name]
        heading = np.full(frames, angle + tilt)
    return np.cumsum(speed * np.stack([np.cos(heading), np.sin(heading)], axis=1), axis=0)
