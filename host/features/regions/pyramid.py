"""A frame and its gradients at scales half an octave apart."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

RATIO = 2**0.5
RADIUS = 12.0  # of a region, in the pixels of its own level

_LEVELS = 6
_SMALLEST = 16  # pixels along a level's shorter side
_BLUR = 1.0


@dataclass(frozen=True, eq=False)
class Level:
    image: np.ndarray  # float32, smoothed
    dx: np.ndarray  # grey levels a pixel
    dy: np.ndarray
    zoom: np.ndarray  # the frame's pixels in one of this level's, across and down

    @cached_property
    def polar(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient's strength, and its angle in radians."""
        return cv2.cartToPolar(self.dx, self.dy)

    @cached_property
    def laplacian(self) -> np.ndarray:
        return np.abs(cv2.Laplacian(self.image, cv2.CV_32F))

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.zoom - 0.5

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) / self.zoom - 0.5


def pyramid(frame: np.ndarray) -> list[Level]:
    size = np.array(frame.shape[::-1])
    sharp: list[np.ndarray] = [frame.astype(np.float32)]
    for number in range(1, _LEVELS):
        width, height = np.rint(size / RATIO**number).astype(int).tolist()
        if min(width, height) >= _SMALLEST:
            # From an octave above, so that interpolation is the mean of four pixels.
            sharp.append(cv2.resize(sharp[max(0, number - 2)], (width, height)))
    images = [cv2.GaussianBlur(image, (5, 5), _BLUR) for image in sharp]
    return [Level(i, slope(i, 1, 0), slope(i, 0, 1), size / i.shape[::-1]) for i in images]


def slope(image: np.ndarray, across: int, down: int) -> np.ndarray:
    return cv2.Sobel(image, cv2.CV_32F, across, down, ksize=1, scale=0.5)
