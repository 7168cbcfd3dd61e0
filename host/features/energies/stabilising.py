"""Each frame with its neighbours in time, moved so that the background stands still."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from eded.host.runtime.streams import around

_GRID = (np.mgrid[:6, :6].reshape(2, -1).T + 0.5) / 6  # points to follow, as shares of the frame
_PATCH = (11, 11)
_LEAST_SHIFT = 0.1  # pixels


def camera_shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The median (x, y) by which a grid of points moved.

    A point with no texture counts as still, or an actor before a blank wall would be the camera.
    """
    points = (_GRID * before.shape[::-1] - 0.5).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=_PATCH, maxLevel=2
    )
    shift = np.median(np.where(found, moved - points, 0), axis=0)
    return np.where(abs(shift) < _LEAST_SHIFT, 0, shift)


def neighbourhoods(frames: Iterable[np.ndarray], reach: int) -> Iterator[np.ndarray]:
    """For each frame, float32 [2 × reach + 1, y, x]. The first and last frames are repeated."""
    for window in around(_placed(frames), reach, reach):
        yield np.array([_shifted(frame, place - window[reach][1]) for frame, place in window])


def _placed(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    last, place = None, np.zeros(2)
    for frame in frames:
        if last is not None:
            place = place + camera_shift(last, frame)
        last = frame
        yield frame.astype(np.float32), place


def _shifted(frame: np.ndarray, offset: np.ndarray) -> np.ndarray:
    if not offset.any():
        return frame
    height, width = frame.shape
    middle = np.array([width - 1, height - 1]) / 2
    return cv2.getRectSubPix(frame, (width, height), offset + middle)
