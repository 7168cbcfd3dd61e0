"""How an action's time is divided among histograms.

A placement is an increasing row of times in steps: its actoms' or, for a bag, its start and end.
Step n lasts from time n to n + 1.
"""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.special import ndtr

from eded.golden.config import check_range
from eded.host.methods.actoms import Kind

MAX_ACTOMS = 8
LEAST_SPACING = 0.5  # steps


@dataclass(frozen=True)
class Layout:
    """`count`, `overlap` and `peakyness` are those of actoms, and do not affect the bags."""

    kind: Kind
    count: int
    overlap: float
    peakyness: float

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise ValueError(f"layout must be one of {get_args(Kind)}, not {self.kind!r}")
        check_range("actom_count", self.count, 2, MAX_ACTOMS)
        if not 0 <= self.overlap <= 1:
            raise ValueError(f"overlap must be from 0 to 1, not {self.overlap!r}")
        if not 0 <= self.peakyness < 1:
            raise ValueError(f"peakyness must be at least 0 and under 1, not {self.peakyness!r}")

    @property
    def parts(self) -> int:
        return {"actoms": self.count, "bag": 1, "thirds": 3}[self.kind]

    @property
    def points(self) -> int:
        """The times in a placement."""
        return self.count if self.kind == "actoms" else 2

    def estimate(self, activity: np.ndarray) -> np.ndarray:
        """Place the action in a trimmed clip, from the number of features in each step.

        Equal amounts of motion lie between actoms. If motion is even, their spans fill its time.
        """
        mass = np.sqrt(activity) if activity.any() else np.ones(len(activity))
        moving = np.flatnonzero(mass)
        if self.kind != "actoms":
            return np.array([moving[0], moving[-1] + 1], float)
        reach = 1 / (2 - self.overlap)
        wanted = (reach + np.arange(self.count)) / (self.count - 1 + 2 * reach) * mass.sum()
        passed = np.concatenate([[0], mass.cumsum()])
        return spread(np.interp(wanted, passed, np.arange(len(passed))))

    def extent(self, placements: np.ndarray) -> np.ndarray:
        """[..., 2]: where the first part starts and the last ends."""
        starts, ends = self._spans(placements)
        return np.stack([starts.min(axis=-1), ends.max(axis=-1)], axis=-1)

    def weights(self, placements: np.ndarray, length: int) -> np.ndarray:
        """float32 [..., part, step]: the share of each part that falls in steps 0 to `length`."""
        starts, ends = (side[..., None] for side in self._spans(placements))
        # From -1 at a part's start to 1 at its end.
        edges = (2 * (np.arange(length + 1) - starts) / (ends - starts) - 1).clip(-1, 1)
        if self.kind != "actoms":
            return (np.diff(edges) / 2).astype(np.float32)
        deviation = np.sqrt(1 - self.peakyness)
        return (np.diff(ndtr(edges / deviation)) / (2 * ndtr(1 / deviation) - 1)).astype(np.float32)

    def _spans(self, placements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.diff(placements)
        if self.kind != "actoms":
            cuts = placements[..., :1] + gaps * np.linspace(0, 1, self.parts + 1)
            return cuts[..., :-1], cuts[..., 1:]
        before = np.concatenate([gaps[..., :1], gaps], axis=-1)
        after = np.concatenate([gaps, gaps[..., -1:]], axis=-1)
        radii = np.minimum(before, after) / (2 - self.overlap)
        return placements - radii, placements + radii


def spread(placements: np.ndarray) -> np.ndarray:
    """With times that are too close, or out of order, pushed later."""
    steps = LEAST_SPACING * np.arange(placements.shape[-1])
    return np.maximum.accumulate(placements - steps, axis=-1) + steps


def carried(placement: np.ndarray, activity: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The times at which another take of a clip has done the same shares of its motion."""
    # The 1 lets time pass in a pause too, where a person may well have marked an actom.
    here, there = (np.cumsum([0, *np.sqrt(each + 1)]) for each in (activity, other))
    done = np.interp(placement, np.arange(len(here)), here / here[-1])
    return spread(np.interp(done, there / there[-1], np.arange(len(there))))


def centred(placements: np.ndarray) -> np.ndarray:
    """As times from the central frame: that of the middle actom, or halfway between two."""
    return placements - np.median(placements, axis=-1, keepdims=True)
