"""From a clip to its trajectories.

Small video is enlarged too, so that a window covers the same share of any picture. Unlike the
published method's, all scales share one picture and one flow, which saves most of its time, and a
trajectory has 9 moves, not 15, so that a short clip has many.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal

import numpy as np

from eded.host.backends import DEFAULT_BACKEND
from eded.host.features import Run, joined
from eded.host.features.trajectories import descriptors as d
from eded.host.features.trajectories.frame_pairs import FramePair, flow_finder
from eded.host.features.trajectories.histograms import CELL
from eded.host.features.trajectories.motion_field import eded_flows
from eded.host.features.trajectories.tracking import TRACKERS
from eded.host.features.trajectories.tvl1 import tvl1_flow
from eded.host.features.trajectories.warping import warped_pairs
from eded.host.features.working import halved, in_cells
from eded.host.runtime.streams import batched
from eded.host.video import Clip, enough_frames

_PIXELS = 320 * 240
_LEAST_MOVE = 0.3  # working pixels, in a trajectory's largest move
_MOST_MOVE = 24
_JERK = 0.7  # the most of its length that one move may make up
_MOST_STARTED = 400  # trajectories that start in one frame
_RUN_STARTS = 16
# Takes a path's moves to its points' offsets from their mean, far sooner than `cumsum` and `std`.
_TO_OFFSETS = (np.tri(d.LENGTH) - np.tri(d.LENGTH).mean(axis=0)).astype(np.float32)


@dataclass(frozen=True)
class Trajectories:
    """Every third frame starts trajectories of nine moves. There is always a run, and each holds:

    times: int32 [n], the frame in which each starts
    paths: float16 [n, frame, x y], as shares of the picture's width and height
    weights: float32 [n], how much motion each stands for
    descriptors: uint8 [n, dimension], to be cut by `descriptors.CHANNELS`

    A model file that lacks a setting gets the default here, so these defaults must not change.
    """

    flow: Literal["tvl1", "dis", "farneback", "eded"] = "dis"
    tracker: Literal["dense", "klt", "sift"] = "dense"
    camera: bool = True  # whether its motion is taken out
    warp: bool = False  # whether the flow is then found again, or the camera's only subtracted

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        frames = (in_cells(frame, _PIXELS, CELL) for frame in enough_frames(clip, rate))
        started = (self._started(*window) for window in _windows(self._pairs(frames)))
        return map(joined, batched(started, _RUN_STARTS))

    def _pairs(self, frames: Iterable[np.ndarray]) -> Iterator[FramePair]:
        if self.flow == "eded":  # the motion field has lost the camera's shift already
            flows = eded_flows(frames, self.camera, self._backend())
            return (FramePair(*pair, flow, cancels_camera=False) for pair, flow in flows)
        find = tvl1_flow if self.flow == "tvl1" else flow_finder(self.flow)
        if self.camera and self.warp:
            return warped_pairs(frames, find)
        return (
            FramePair(before, after, find(halved(before), halved(after)), self.camera)
            for before, after in pairwise(frames)
        )

    def _backend(self) -> str:
        return DEFAULT_BACKEND

    def _started(self, time: int, pairs: Sequence[FramePair]) -> Run:
        paths, sides = TRACKERS[self.tracker](pairs)
        moves = np.array(
            [m.residual_motion(*ends) for m, ends in zip(pairs, pairwise(paths), strict=True)]
        )
        size = np.array(pairs[0].before.shape[::-1])
        kept, weights = _thinned(_spread(moves) * _is_sound(paths, moves, size))
        paths, moves = paths.take(kept, axis=1), moves.take(kept, axis=1)
        return {
            "times": np.full(len(kept), time, np.int32),
            "paths": (paths / size).swapaxes(0, 1).astype(np.float16),
            "weights": weights,
            "descriptors": d.describe(pairs, paths, moves, sides[kept]),
        }


@dataclass(frozen=True)
class FedTrajectories(Trajectories):
    """The same, with eded's motion field from another backend. No model file names one."""

    backend: str = DEFAULT_BACKEND

    def _backend(self) -> str:
        return self.backend


def _windows(pairs: Iterable[FramePair]) -> Iterator[tuple[int, list[FramePair]]]:
    """Each start's frame and pairs. A clip too short for one repeats its last pair."""
    held: deque[FramePair] = deque(maxlen=d.LENGTH)
    for count, pair in enumerate(pairs, 1):
        held.append(pair)
        if count >= d.LENGTH and count % d.PART_FRAMES == 0:
            yield count - d.LENGTH, list(held)
    if len(held) < d.LENGTH:
        yield 0, [*held, *[held[-1]] * (d.LENGTH - len(held))]


def _is_sound(paths: np.ndarray, moves: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Whether each moves, without a jump, inside the picture."""
    lengths = np.sqrt(moves[..., 0] ** 2 + moves[..., 1] ** 2)
    largest = lengths.max(axis=0)
    smooth = (largest < _MOST_MOVE) & (largest < _JERK * lengths.sum(axis=0))
    inside = ((paths.min(axis=0) >= 0) & (paths.max(axis=0) < size)).all(axis=1)
    return (largest > _LEAST_MOVE) & smooth & inside


def _spread(moves: np.ndarray) -> np.ndarray:
    """How far each strays from its own middle. Noise in the flow gets nowhere."""
    return np.sqrt(np.square(np.tensordot(_TO_OFFSETS, moves, 1)).mean(axis=0).sum(axis=1))


def _thinned(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some indices, each with a chance in proportion to its weight, and what they stand for."""
    running = np.cumsum(weights, dtype=float)
    if not running.any():
        return np.empty(0, int), np.empty(0, np.float32)
    step = running[-1] / _MOST_STARTED
    hits = np.searchsorted(running, (np.arange(_MOST_STARTED) + 0.5) * step)
    kept, counts = np.unique(hits, return_counts=True)
    return kept, (counts * step).astype(np.float32)
