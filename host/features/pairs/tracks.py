"""Boxes carried through a shot by the optical flow. A track is [frame, x y width height]."""

from collections.abc import Sequence

import numpy as np

from eded.host.features import Run
from eded.host.features.boxes import box_iou
from eded.host.features.pairs.templates import Templates
from eded.host.features.trajectories.frame_pairs import FramePair

MOST_PEOPLE = 4

_POINTS = np.dstack(np.meshgrid(*[[0.3, 0.5, 0.7]] * 2)).reshape(-1, 2).astype(np.float32)
_SAME_PERSON = 0.35  # a carried box's overlap with a detection, plus that of squares around them
_BYSTANDER = 0.2  # of the main person's prominence
_CERTAINTY = 4  # the power of the score in a person's prominence


def carried(
    boxes: np.ndarray,
    starts: np.ndarray,
    pairs: Sequence[FramePair],
    templates: Templates | None = None,
) -> np.ndarray:
    """[box, frame, 4]: each box, moved on and back from its own frame by the median flow in it."""
    tracks = np.repeat(boxes[:, None], len(pairs) + 1, axis=1)

    def place(own: np.ndarray, frame: int, guesses: np.ndarray) -> None:
        tracks[own, frame] = templates.matched(own, frame, guesses) if templates else guesses

    for frame, pair in enumerate(pairs):
        own = starts <= frame
        place(own, frame + 1, _moved(tracks[own, frame], tracks[own, frame], pair, 1))
    for frame, pair in reversed(list(enumerate(pairs))):
        own = starts > frame
        later = tracks[own, frame + 1]
        # The flow is known where a move starts, so guess that place first.
        place(own, frame, _moved(later, _moved(later, later, pair, -1), pair, -1))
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
        own = _linked(seed, boxes, frames, free, guesses[seed])
        free[own] = False
        drift = boxes[own] - guesses[seed, frames[own]]
        tracks.append(
            guesses[seed] + np.array([np.interp(time, frames[own], d) for d in drift.T]).T
        )
        totals.append(prominence[own].sum())
    order = np.argsort(np.negative(totals), kind="stable")[:MOST_PEOPLE]
    kept = [tracks[n] for n in order if totals[n] >= _BYSTANDER * max(totals)]
    return np.array(kept, np.float32).reshape(-1, len(time), 4)


def _linked(
    seed: int, boxes: np.ndarray, frames: np.ndarray, free: np.ndarray, guess: np.ndarray
) -> list[int]:
    """The detections of the seed's person, in order of time. Each helps to find the next."""
    own, keys = [seed], np.unique(frames)
    for onward in (keys[keys > frames[seed]], keys[keys < frames[seed]][::-1]):
        drift = np.zeros(4)
        for frame in onward:
            expected = guess[frame] + drift
            # The flow can lose a thin, fast figure by more than its width.
            near = box_iou(expected, boxes) + box_iou(_square(expected), _square(boxes))
            near *= free & (frames == frame)
            if near.max() >= _SAME_PERSON:
                own.append(int(near.argmax()))
                drift = boxes[own[-1]] - guess[frame]
    return sorted(own)


def _square(boxes: np.ndarray) -> np.ndarray:
    sides = boxes[..., 2:].max(axis=-1, keepdims=True).repeat(2, axis=-1)
    return np.concatenate([boxes[..., :2] + (boxes[..., 2:] - sides) / 2, sides], axis=-1)
