"""Generated video in which nobody makes a gesture, so that a model can learn to keep silent."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from eded.golden.config import MIN_SIDE, Config
from eded.host.cpu.pipeline import step_runs
from eded.host.features.motion.alterations import between, hand_held
from eded.host.runtime.threads import in_threads

Random = np.random.Generator

_FRAMES = 41
_RATE = 25.0
_EACH_DISTURBANCE = 12
_WANDERING = 96


@lru_cache(maxsize=4)
def generated(config: Config, jobs: int | None) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The steps of disturbed still scenes, and those of scenes in which something wanders."""
    kinds = [_noisy, _relit, _jolted, _banded, *[_with_clock] * 6] * _EACH_DISTURBANCE
    still = len(kinds)
    kinds += [_with_limbs] * _WANDERING

    def film(numbered: tuple[int, Callable[[np.ndarray, Random], np.ndarray]]) -> np.ndarray:
        number, kind = numbered
        random = np.random.default_rng(number)
        frames = kind(_room(config.height, config.width, random), random)
        return np.concatenate(list(step_runs(frames, config)))

    steps = list(in_threads(film, enumerate(kinds), jobs))
    return steps[:still], steps[still:]


def _texture(height: int, width: int, random: Random) -> np.ndarray:
    grain = between((2, 24), random)
    coarse = random.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    pattern = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return _grey(random.uniform(10, 245) + between((1, 40), random) * pattern)


def _room(height: int, width: int, random: Random) -> np.ndarray:
    """A wall with boxes on it: anything from bare to cluttered, and from dim to bright."""
    room = _texture(height, width, random)
    for _ in range(int(between((1, 60), random)) - 1):
        corner = random.integers([width, height])
        other = corner + random.normal(0, width / 6, 2).astype(int)
        cv2.rectangle(room, corner.tolist(), other.tolist(), random.uniform(0, 255), -1)
    return _grey(cv2.GaussianBlur(room, (3, 3), 0.7) * min(1, between((0.2, 3), random)))


def _grey(levels: np.ndarray) -> np.ndarray:
    return levels.clip(0, 255).astype(np.uint8)


def _noisy(room: np.ndarray, random: Random) -> np.ndarray:
    height, width = room.shape
    grain = max(1, between((0.5, 5), random))
    noise = random.standard_normal((_FRAMES * int(height / grain), int(width / grain)), np.float32)
    frames = cv2.resize(noise, (width, _FRAMES * height)).reshape(_FRAMES, height, width)
    return _grey(room + between((1.5, 60), random) * frames)


def _with_clock(room: np.ndarray, random: Random) -> np.ndarray:
    """Digits that count, drawn large and reduced as a camera's picture would be."""
    room = room[:MIN_SIDE]  # a strip is enough, and quicker
    height, width = room.shape
    zoom, ink = between((0.6, 2.2), random), random.choice([0, 255, 255])
    font, thickness, outline = random.integers([0, 1, 0], [3, 5, 5]).tolist()
    corner = random.integers([0, height // 2], [width, 3 * height]).tolist()
    # Half count frames or parts of a second, which makes the last digits repeat.
    step = between((0.2, 1000), random) if random.random() < 0.5 else random.choice([1, 4, 33, 40])
    ticks = random.integers(10**6) + np.arange(2 * _FRAMES) * step
    frames = []
    for tick in ticks.astype(int).tolist():
        large = np.zeros((3 * height, 3 * width), np.uint8)
        cv2.putText(large, f"{tick % 10**6:06}", corner, font, zoom, 255, thickness)
        edged = cv2.dilate(large, np.ones((2 * outline + 1,) * 2, np.uint8))
        frame = room
        for mask, level in [(edged, 255 - ink)] * bool(outline) + [(large, ink)]:
            cover = cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA) / np.float32(
                255
            )
            frame = frame + cover * (np.float32(level) - frame)
        frames.append(frame)
    return _grey(np.array(frames))


def _relit(room: np.ndarray, random: Random) -> np.ndarray:
    """An exposure that steps, hunts or flickers."""
    phase = np.arange(_FRAMES) * between((0.1, np.pi), random) + random.uniform(0, 2 * np.pi)
    wave = np.tanh(between((0.5, 20), random) * np.sin(phase)).astype(np.float32)
    return _grey(room * (1 + between((0.05, 0.6), random) * wave[:, None, None]))


def _jolted(room: np.ndarray, random: Random) -> np.ndarray:
    since = np.arange(_FRAMES)[:, None] - random.integers(2, _FRAMES // 2)
    ringing = np.exp(-abs(since) / between((1, 10), random)) * np.cos(since * random.uniform(0, 3))
    moves = (since >= 0) * (random.normal(0, 5, 2) * ringing + random.normal(0, 2, 2))
    moves += hand_held(_FRAMES, _RATE, random) * random.uniform(0, 0.5)
    size, edge = room.shape[::-1], cv2.BORDER_REFLECT
    views = (np.column_stack([np.eye(2), move]) for move in moves)
    return np.array([cv2.warpAffine(room, view, size, borderMode=edge) for view in views])


def _banded(room: np.ndarray, random: Random) -> np.ndarray:
    """Bands that roll, as a rolling shutter sees mains lighting."""
    rolled = np.arange(_FRAMES)[:, None] * between((1, 30), random) * random.choice([-1, 1])
    phase = (np.arange(len(room)) + rolled) * 2 * np.pi / between((20, 120), random)
    gain = (1 + random.uniform(0.05, 0.3) * np.sin(phase)).astype(np.float32)
    return _grey(room * gain[..., None])


def _with_limbs(room: np.ndarray, random: Random) -> np.ndarray:
    """A textured body that drifts about, with jointed limbs that swing."""
    height, width = room.shape
    time = np.arange(_FRAMES)[:, None]

    def wander(count: int, speed: float) -> np.ndarray:
        turns = np.array([between((0.02, 0.4), random) for _ in range(count)])
        swing = np.sin(time * turns + random.uniform(0, 2 * np.pi, count))
        return swing * np.minimum(random.normal(0, speed, count) / turns, 30 * speed)

    size = height * between((0.08, 0.5), random)
    centre = random.uniform(0.2, 0.8, 2) * [width, height]
    centre = centre + wander(2, between((0.3, 3), random)) * [1, random.uniform(0, 1)]
    if random.random() < 0.5:  # passing by
        heading = random.normal(0, 1, 2) * [1, 0.3]
        centre += (time - _FRAMES / 2) * between((0.5, 6), random) * heading / np.hypot(*heading)
    lean = random.normal(np.pi / 2, 0.4) + wander(1, 0.03)
    half = size / 2 * np.hstack([np.cos(lean), np.sin(lean)])
    bones = [(centre - half, centre + half, size * random.uniform(0.3, 0.8))]
    for _ in range(random.integers(1, 5)):
        joint = centre + half * (end := random.choice([-1, 1]))
        angle = lean + (end < 0) * random.uniform(0, 2 * np.pi)
        for thickness in (0.3, 0.2):
            angle = angle + random.normal(0, 0.4) + wander(1, 0.1)
            tip = joint + size * 0.6 * np.hstack([np.cos(angle), np.sin(angle)])
            bones.append((joint, tip, size * thickness))
            joint = tip

    skin, frames = _texture(height, width, random), np.tile(room, (_FRAMES, 1, 1))
    lines = [(np.hstack(ends).astype(int).tolist(), int(wide) + 1) for *ends, wide in bones]
    for number, (frame, place) in enumerate(zip(frames, centre.astype(int).tolist(), strict=True)):
        covered = np.zeros_like(room)
        for points, thickness in lines:
            cv2.line(covered, points[number][:2], points[number][2:], 1, thickness)
        cv2.copyTo(np.roll(skin, place, axis=(1, 0)), covered, frame)
    return frames
