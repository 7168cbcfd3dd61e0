"""The on-chip scaler, which turns a camera's frames into frames that a model takes."""

from dataclasses import dataclass

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config

SENSOR_WIDTH, SENSOR_HEIGHT = 640, 480
RECIPROCAL_BITS = 16
MAX_FACTOR = 16  # beyond it, the rounded reciprocal can carry white past 255


@dataclass(frozen=True)
class Scaling:
    """Squares of `factor` pixels, from the middle of the picture."""

    factor: int
    width: int
    height: int
    sensor_width: int = SENSOR_WIDTH
    sensor_height: int = SENSOR_HEIGHT

    @classmethod
    def within(
        cls, config: Config, sensor_width: int = SENSOR_WIDTH, sensor_height: int = SENSOR_HEIGHT
    ) -> "Scaling":
        """The least reduction that fits the model's frame."""
        factor = max(-(-sensor_width // config.width), -(-sensor_height // config.height))
        factor = min(factor, min(sensor_width, sensor_height) // c.MIN_SIDE)
        width, height = (
            min(most, side // factor // c.SIZE_STEP * c.SIZE_STEP)
            for side, most in [(sensor_width, config.width), (sensor_height, config.height)]
        )
        return cls(factor, width, height, sensor_width, sensor_height)

    @property
    def left(self) -> int:
        return (self.sensor_width - self.width * self.factor) // 2

    @property
    def top(self) -> int:
        return (self.sensor_height - self.height * self.factor) // 2

    @property
    def reciprocal(self) -> int:
        """Rounded up, so that white stays 255."""
        return -(-(1 << RECIPROCAL_BITS) // self.factor**2)


def scale(frame: np.ndarray, scaling: Scaling) -> np.ndarray:
    """The mean of each square, to within one level."""
    s = scaling
    middle = frame[s.top :, s.left :][: s.height * s.factor, : s.width * s.factor]
    sums = middle.reshape(s.height, s.factor, s.width, s.factor).sum(axis=(1, 3), dtype=np.int64)
    return (sums * s.reciprocal >> RECIPROCAL_BITS).astype(np.uint8)
