"""Damping the ways in which clips of one class differ, which would swamp a reconstruction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from eded.host.archive import check_array
from eded.host.encoding.norms import l2_normalised

Mirror = Callable[[np.ndarray], np.ndarray]

_LARGEST = 1e4  # more than any feature
_DIRECTIONS = 128
_FLOOR = 0.2  # of the mean variance: weaker directions are hardly damped


@dataclass(frozen=True, eq=False)
class Whitening:
    """It drops no dimension, since a class that comes later may differ in any of them.

    It treats left and right alike, so a whitened vector can still be mirrored.
    """

    mean: np.ndarray  # float32 [dimension]
    damping: np.ndarray  # float32 [direction, dimension]: orthogonal rows, shorter than 1

    def __post_init__(self) -> None:
        check_array("mean", self.mean, None)
        check_array("damping", self.damping, None, len(self.mean))
        if abs(self.damping).max() > 1 or abs(self.mean).max() > _LARGEST:
            raise ValueError("the whitening is out of range")

    @classmethod
    def fit(cls, vectors: np.ndarray, targets: np.ndarray, mirror: Mirror) -> "Whitening":
        mean = vectors.mean(axis=0, keepdims=True)
        mean = (mean + mirror(mean))[0] / 2
        spread = l2_normalised(vectors - mean)
        for target in np.unique(targets):
            spread[targets == target] -= spread[targets == target].mean(axis=0)
        # Every direction is either kept or negated by the mirror, so find each kind apart.
        images = mirror(spread)
        halves = [(spread + sign * images) / 2 for sign in (1, -1)]
        found = [randomized_svd(half, _DIRECTIONS // 2, random_state=0)[1:] for half in halves]
        strengths, directions = (np.concatenate(each) for each in zip(*found, strict=True))
        floor = _FLOOR * np.square(spread).sum() / (2 * len(spread)) + 1e-6
        variances = strengths**2
        kept = np.sqrt((variances.min() + floor) / (variances + floor))
        return cls(mean, (np.sqrt(1 - kept)[:, None] * directions).astype(np.float32))

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """[vector, dimension], of unit length."""
        centred = vectors - self.mean
        return l2_normalised(centred - centred @ self.damping.T @ self.damping)
