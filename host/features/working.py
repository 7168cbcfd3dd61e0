"""Frames at the size at which a host method works on them."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from eded.golden.config import MIN_SIDE


def working_size(size: tuple[int, int], pixels: int, *, enlarge: bool = False) -> tuple[int, int]:
    """A (width, height) of the same shape and about `pixels` in area, or the source's if less."""
    zoom = (pixels / (size[0] * size[1])) ** 0.5
    zoom = zoom if enlarge else min(1.0, zoom)
    return max(MIN_SIDE, round(size[0] * zoom)), max(MIN_SIDE, round(size[1] * zoom))


def resized(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if frame.shape[1::-1] == size:
        return frame
    shrinks = size[0] < frame.shape[1]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def at_working_size(
    frames: Iterable[np.ndarray], pixels: int, *, enlarge: bool = False
) -> Iterator[np.ndarray]:
    for frame in frames:
        yield resized(
            frame, working_size((frame.shape[1], frame.shape[0]), pixels, enlarge=enlarge)
        )
