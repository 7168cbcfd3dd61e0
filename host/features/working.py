"""Frames at the size at which a host method works on them."""

import cv2
import numpy as np

from eded.golden.config import MAX_SIDE, MIN_SIDE


def working_size(frame: np.ndarray, pixels: int, *, enlarge: bool = False) -> tuple[int, int]:
    """A (width, height) of the same shape and about `pixels` in area, or the frame's if less."""
    height, width = frame.shape[:2]
    zoom = (pixels / (width * height)) ** 0.5
    zoom = zoom if enlarge else min(1.0, zoom)
    return max(MIN_SIDE, round(width * zoom)), max(MIN_SIDE, round(height * zoom))


def resized(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if frame.shape[1::-1] == size:
        return frame
    shrinks = size[0] < frame.shape[1]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def halved(frame: np.ndarray) -> np.ndarray:
    return resized(frame, (frame.shape[1] // 2, frame.shape[0] // 2))


def in_cells(frame: np.ndarray, pixels: int, cell: int) -> np.ndarray:
    """Scaled up or down to about `pixels`, with sides that are multiples of `cell`."""
    size = working_size(frame, pixels, enlarge=True)
    width, height = (min(side, MAX_SIDE) // cell * cell for side in size)
    return resized(frame, (width, height))
