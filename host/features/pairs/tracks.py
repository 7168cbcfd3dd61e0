"""Boxes carried through a shot by the optical flow. A track is [frame, x y width height]."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import float32, intp, uint8

from eded.host.features import Run
from eded.host.features.boxes import box_iou
from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.features.working import halved
from eded.host.jit import kernel, reads, writes

MOST_PEOPLE = 4

_POINTS = np.dstack(np.meshgrid(*[[0.3, 0.5, 0.7]] * 2)).reshape(-1, 2).astype(np.float32)
_SAME_PERSON = 0.35  # a carried box's overlap with a detection, plus that of squares around them
_BYSTANDER = 0.2  # of the main person's prominence
_CERTAINTY = 4  # the power of the score in a person's prominence
_SAMPLES = np.dstack(np.meshgrid(*[np.linspace(0.15, 0.85, 5)] * 2)).reshape(-1, 2)
_SEARCH = 16  # places each way, in half-size pixels
_SHIFTS = np.dstack(np.meshgrid(*[np.arange(_SEARCH) - _SEARCH // 2] * 2)).reshape(-1, 2)
_STRAYING = 0.7 * np.hypot(*_SHIFTS.T)  # levels a sample that a shift must gain


class Templates:
    """What each box first held. The flow lags behind a small, fast object, and this catches up."""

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


def carried(
    boxes: np.ndarray,
    starts: np.ndarray,
    pairs: Sequence[FramePair],
    templates: Templates | None = None,
) -> np.ndarray:
    """[box, frame, 4]: each box, moved on and back from its own frame by the median flow in it."""
    tracks = np.repeat(boxes[:, None], len(pairs) + 1, axis=1)

    def place(which: np.ndarray, frame: int, guesses: np.ndarray) -> None:
        tracks[which, frame] = templates.matched(which, frame, guesses) if templates else guesses

    for frame, pair in enumerate(pairs):
        which = starts <= frame
        place(which, frame + 1, _moved(tracks[which, frame], tracks[which, frame], pair, 1))
    for frame, pair in reversed(list(enumerate(pairs))):
        which = starts > frame
        later = tracks[which, frame + 1]
        # The flow is known where a move starts, so guess that place first.
        place(which, frame, _moved(later, _moved(later, later, pair, -1), pair, -1))
    return tracks


def _moved(boxes: np.ndarray, where: np.ndarray, pair: FramePair, sign: int) -> np.ndarray:
    flow, size = pair.smooth_flow, np.array(pair.before.shape[::-1], np.float32)
    points = ((where[:, None, :2] + _POINTS * where[:, None, 2:]).clip(0, size - 1) / 2).astype(int)
    median = np.sort(flow[points[..., 1], points[..., 0]], axis=1)[:, len(_POINTS) // 2]
    sides = boxes[:, 2:]
    starts = (boxes[:, :2] + 2 * sign * median).clip(-sides / 2, size - sides / 2)
    return np.hstack([starts, sides])


def person_tracks(people: Run, keys: np.ndarray, pairs: Sequence[FramePair]) -> np.ndarray:
    """[person, frame, 4], the largest and surest first. Detections correct the flow's drift."""
    boxes, frames = people["boxes"], keys[people["keys"]]
    prominence = people["scores"] ** _CERTAINTY * np.sqrt(boxes[:, 2:].prod(axis=1))
    free, time = np.ones(len(boxes), bool), np.arange(len(pairs) + 1)
    guesses = carried(boxes, frames, pairs)
    tracks, totals = [], []
    for seed in np.argsort(-prominence, kind="stable"):
        if not free[seed]:
            continue
        linked = _linked(seed, boxes, frames, free, guesses[seed])
        free[linked] = False
        drift = boxes[linked] - guesses[seed, frames[linked]]
        correction = np.array([np.interp(time, frames[linked], side) for side in drift.T]).T
        tracks.append(guesses[seed] + correction)
        totals.append(prominence[linked].sum())
    order = np.argsort(np.negative(totals), kind="stable")[:MOST_PEOPLE]
    kept = [tracks[n] for n in order if totals[n] >= _BYSTANDER * max(totals)]
    return np.array(kept, np.float32).reshape(-1, len(time), 4)


def _linked(
    seed: int, boxes: np.ndarray, frames: np.ndarray, free: np.ndarray, guess: np.ndarray
) -> list[int]:
    """The detections of the seed's person, in order of time. Each helps to find the next."""
    linked, keys = [seed], np.unique(frames)
    for onward in (keys[keys > frames[seed]], keys[keys < frames[seed]][::-1]):
        drift = np.zeros(4)
        for frame in onward:
            expected = guess[frame] + drift
            # The flow can lose a thin, fast figure by more than its width.
            near = box_iou(expected, boxes) + box_iou(_square(expected), _square(boxes))
            near *= free & (frames == frame)
            if near.max() >= _SAME_PERSON:
                linked.append(int(near.argmax()))
                drift = boxes[linked[-1]] - guess[frame]
    return sorted(linked)


def _square(boxes: np.ndarray) -> np.ndarray:
    sides = boxes[..., 2:].max(axis=-1, keepdims=True).repeat(2, axis=-1)
    return np.concatenate([boxes[..., :2] + (boxes[..., 2:] - sides) / 2, sides], axis=-1)
