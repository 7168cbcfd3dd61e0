"""What each box first held. The flow lags behind a small, fast object, and this catches it up."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import float32, intp, uint8

from eded.host.features.working import halved
from eded.host.jit import kernel, reads, writes

_SAMPLES = np.dstack(np.meshgrid(*[np.linspace(0.15, 0.85, 5)] * 2)).reshape(-1, 2)
_SEARCH = 16  # places each way, in half-size pixels
_SHIFTS = np.dstack(np.meshgrid(*[np.arange(_SEARCH) - _SEARCH // 2] * 2)).reshape(-1, 2)
_STRAYING = 0.7 * np.hypot(*_SHIFTS.T)  # levels a sample that a shift must gain


class Templates:
    def __init__(
        self, pictures: Sequence[np.ndarray], boxes: np.ndarray, starts: np.ndarray
    ) -> None:
        """`boxes` lie in the RGB `pictures` that `starts` number."""
        self._planes = np.array([_planes(picture) for picture in pictures])
        self._size = np.array(pictures[0].shape[1::-1])
        x, y = np.moveaxis(self._points(boxes) + _SEARCH // 2, -1, 0)
        self._colours = np.ascontiguousarray(self._planes[starts[:, None], :, y, x])

    def matched(self, which: np.ndarray, frame: int, guesses: np.ndarray) -> np.ndarray:
        """Move the boxes that `which` picks to where they look most as they did."""
        costs = np.zeros((len(guesses), _SEARCH * _SEARCH), np.float32)
        _differences(self._planes[frame], self._points(guesses), self._colours[which], costs)
        best = (costs / (3 * len(_SAMPLES)) + _STRAYING).argmin(axis=1)
        return np.hstack([guesses[:, :2] + 2 * _SHIFTS[best], guesses[:, 2:]])

    def _points(self, boxes: np.ndarray) -> np.ndarray:
        points = (boxes[:, None, :2] + _SAMPLES * boxes[:, None, 2:]) / 2
        return points.astype(np.intp).clip(0, self._size // 2 - 1)


def _planes(picture: np.ndarray) -> np.ndarray:
    smooth = cv2.blur(halved(picture), (3, 3))
    half = _SEARCH // 2
    padded = cv2.copyMakeBorder(smooth, half, half, half, half, cv2.BORDER_REPLICATE)
    return np.array(cv2.split(padded))


@kernel(reads(uint8, 3), reads(intp, 3), reads(uint8, 3), writes(float32, 2))
def _differences(
    planes: np.ndarray, points: np.ndarray, colours: np.ndarray, costs: np.ndarray
) -> None:
    for box in range(len(points)):
        for sample in range(points.shape[1]):
            x, y = points[box, sample, 0], points[box, sample, 1]
            for plane in range(3):
                wanted = np.float32(colours[box, sample, plane])
                for down in range(_SEARCH):
                    line, row = planes[plane, y + down, x:], costs[box, down * _SEARCH :]
                    for across in range(_SEARCH):
                        row[across] += abs(np.float32(line[across]) - wanted)
