"""Altered copies of a training clip, which teach a model to bear other sizes, speeds and shake."""

import zlib
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.pipeline import step_runs
from eded.host.cpu.scaling import scaled

BLOCK = 40  # frames: a whole number of steps at either speed
_SHAKE, _MOST_SHAKE = 0.9, 2  # working pixels


@dataclass(frozen=True)
class Alteration:
    zoom: float = 1
    speed: float = 1
    shaken: bool = False
    offset: bool = False  # by a frame and a cell, so that motion falls into other steps and patches

    def steps(self, block: list[np.ndarray], config: Config) -> list[np.ndarray]:
        chosen = np.rint(np.arange(0, BLOCK + 0.5, self.speed)).astype(int) + self.offset
        frames = [block[number] for number in chosen[chosen < len(block)].tolist()]
        height, width = block[0].shape
        pixel = max(width / config.width, height / config.height)  # a working one, in the source's
        cut = min(round(c.CELL * pixel), min(height, width) // 8) * self.offset
        margin = min(round(_MOST_SHAKE * pixel), min(height, width) // 8) * self.shaken
        moves = np.zeros((len(frames), 2))
        if margin:
            random = np.random.default_rng(zlib.crc32(block[0].data))
            moves = np.rint(random.normal(0, _SHAKE * pixel, moves.shape)).clip(-margin, margin)
        views = (
            frame[cut + margin + y : height - margin + y, cut + margin + x : width - margin + x]
            for frame, (y, x) in zip(frames, moves.astype(int).tolist(), strict=True)
        )
        zoomed = _zoomed(config, self.zoom)
        return list(step_runs(scaled(views, zoomed, ahead=True), zoomed, BLOCK // 2))


@lru_cache(maxsize=16)
def _zoomed(config: Config, zoom: float) -> Config:
    def side(usual: int) -> int:
        return min(max(round(usual * zoom / c.SIZE_STEP) * c.SIZE_STEP, c.MIN_SIDE), c.MAX_SIDE)

    return replace(config, width=side(config.width), height=side(config.height))


ALTERATIONS = (
    Alteration(zoom=0.7, offset=True),
    Alteration(zoom=1.25, speed=1.25, shaken=True),
    Alteration(zoom=0.87, shaken=True, offset=True),
)
