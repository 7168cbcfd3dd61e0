"""Altered copies of a training clip, which teach a model to bear other people and cameras."""

from dataclasses import dataclass

import cv2
import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.pipeline import step_runs

_TURN = np.radians(14)
_STRETCH = 0.1  # of the width against the height
_QUICK_SECONDS = (0.6, 1.2)
_SLOW_CAMERA = (7, 15)  # frames a second
_NOISE = (0.7, 3)  # grey levels
_STILL_FRAMES = 4  # before and after the action


@dataclass(frozen=True)
class Alteration:
    """Each copy draws its size and speed from these ranges, and is turned, stretched and moved."""

    zoom: tuple[float, float] = (0.75, 1.25)
    speed: tuple[float, float] = (0.8, 1.4)
    quick: bool = False  # done in about a second, however long it took
    slow_camera: bool = False
    shaken: bool = False
    noisy: bool = False

    def steps(
        self, frames: list[np.ndarray], config: Config, rate: float, random: np.random.Generator
    ) -> np.ndarray:
        """The max filter's output for one copy of these working frames."""
        shown, order = np.unique(self._timing(len(frames), rate, random), return_inverse=True)
        pictures = self._filmed([frames[number] for number in shown.tolist()], rate, random)
        return np.concatenate(list(step_runs((pictures[n] for n in order.tolist()), config)))

    def _timing(self, count: int, rate: float, random: np.random.Generator) -> np.ndarray:
        """Which frame of the original each frame of the copy shows."""
        speed = between(self.speed, random)
        if self.quick:
            speed = max(speed, count / rate / between(_QUICK_SECONDS, random))
        still = random.integers(_STILL_FRAMES + 1)
        times = np.arange(-still, max(count / speed, c.MIN_FRAMES) + still) + random.random()
        if self.slow_camera:
            period = max(1, rate / random.uniform(*_SLOW_CAMERA))
            times = times // period * period
        return np.clip(times * speed, 0, count - 1).astype(int)

    def _filmed(
        self, frames: list[np.ndarray], rate: float, random: np.random.Generator
    ) -> list[np.ndarray]:
        source = np.array(frames[0].shape[::-1])
        stretch = np.exp(random.uniform(-_STRETCH, _STRETCH) * np.array([1, -1]))
        size = np.rint(source * between(self.zoom, random) * stretch / c.SIZE_STEP).astype(int)
        size = np.clip(size * c.SIZE_STEP, c.MIN_SIDE, c.MAX_SIDE)
        turn = random.uniform(-_TURN, _TURN)
        view = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        view *= size / source
        moves = np.tile(size / 2 - view @ source / 2, (len(frames), 1))
        moves += random.uniform(-c.CELL, c.CELL, 2)
        if self.shaken:
            moves += hand_held(len(frames), rate, random)
        pictures = [
            cv2.warpAffine(
                frame, np.column_stack([view, move]), size.tolist(), borderMode=cv2.BORDER_REPLICATE
            )
            for frame, move in zip(frames, moves, strict=True)
        ]
        if self.noisy:
            width, height = size.tolist()
            grain = random.normal(0, between(_NOISE, random), (2 * height, width)).round()
            grain = grain.astype(np.int16)  # each frame takes it from another row on
            pictures = [
                cv2.add(picture, grain[row : row + height], dtype=cv2.CV_8U)
                for picture, row in zip(
                    pictures, random.integers(height, size=len(frames)), strict=True
                )
            ]
        return pictures


def between(limits: tuple[float, float], random: np.random.Generator) -> float:
    """A number drawn so that half as much is as likely as twice as much."""
    return float(np.exp(random.uniform(*np.log(limits))))


def hand_held(count: int, rate: float, random: np.random.Generator) -> np.ndarray:
    """[frame, 2]: a camera's shake, and a pan that turns back before it loses the actor."""
    time = (np.arange(count)[:, None] - count / 2) / rate
    return random.normal(0, random.uniform(0.2, 1), (count, 2)) + random.normal(0, 10, 2) * np.sin(
        time
    )


# Training draws the first of these most often.
ALTERATIONS = (
    *[Alteration()] * 2,
    *[Alteration(noisy=True)] * 2,
    *[Alteration(zoom=(1.2, 1.45))] * 2,
    *[Alteration(zoom=(0.45, 0.7))] * 3,
    *[Alteration(shaken=True)] * 2,
    *[Alteration(slow_camera=True)] * 3,
    *[Alteration(quick=True)] * 5,
)
