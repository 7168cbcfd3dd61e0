"""Weizmann's clips with a synthetic moving object, which has nothing to do with their class."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from benchmarks.scenes import photographs
from eded.host.video import read_frames

_SEED = 1
_RADIUS = (14, 28)  # pixels; an actor is about 70 tall
_SPEED = (0.5, 2.5)  # pixels a frame
_SWING, _PERIOD = 8, (12, 40)  # pixels and frames
_SPIN = 8  # degrees a frame


def distracted(clips: list[Path], masks: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each clip with its own object, which passes behind the actor, and the actor's masks."""
    pictures, made, kept = photographs(), [], []
    with np.load(masks) as outlines:
        for index, clip in enumerate(clips):
            frames, actor = np.array(list(read_frames(clip, Fraction(25)))), outlines[clip.stem]
            frames, actor = frames[: len(actor)], actor[: len(frames)]
            random = np.random.default_rng([_SEED, index])
            _paste(frames, actor, _cutting(pictures, random), random)
            made.append(frames)
            kept.append(actor)
    return made, kept


def _cutting(pictures: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """float32 [y, x, grey and cover]: a ragged piece of a photograph, with its contrast raised."""
    picture, radius = pictures[random.integers(len(pictures))], int(random.integers(*_RADIUS))
    top, left = random.integers(np.array(picture.shape) - 2 * radius)
    corners = random.integers(5, 12)
    outline = np.exp(2j * np.pi * np.arange(corners) / corners) * random.uniform(0.4, 1, corners)
    cover = np.zeros((2 * radius, 2 * radius), np.float32)
    points = radius * (1 + np.column_stack([outline.real, outline.imag]))
    cv2.fillPoly(cover, [points.astype(np.int32)], 1)
    return np.dstack([cv2.equalizeHist(picture[top:, left:][: 2 * radius, : 2 * radius]), cover])


def _paste(
    frames: np.ndarray, actor: np.ndarray, cutting: np.ndarray, random: np.random.Generator
) -> None:
    """It drifts, swings and spins, and bounces off the picture's edges."""
    size, radius = np.array(frames.shape[:0:-1]), len(cutting) / 2
    room, time = size - 2 * radius, np.arange(len(frames))[:, None]
    heading = random.uniform(0, 2 * np.pi)
    drift = random.uniform(*_SPEED) * np.array([np.cos(heading), np.sin(heading)]) * time
    phase = time / random.uniform(*_PERIOD, 2) + random.random(2)
    path = (
        random.uniform(0, room) + drift + random.uniform(0, _SWING, 2) * np.sin(2 * np.pi * phase)
    )
    corners = room - abs(path % (2 * room) - room)
    angles = random.uniform(-_SPIN, _SPIN) * time[:, 0]
    for frame, mask, corner, angle in zip(frames, actor, corners, angles, strict=True):
        place = cv2.getRotationMatrix2D((radius, radius), angle, 1)
        place[:, 2] += corner
        grey, cover = cv2.split(cv2.warpAffine(cutting, place, frame.shape[::-1]))
        frame[:] = np.rint(frame + np.where(mask, 0, cover) * (grey - frame))
