"""Which points belong to an action: a sparse kernel classifier for each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from eded.golden.config import check_range
from eded.host.archive import check_array
from eded.host.features.interest.descriptors import DIMENSIONS, mirror
from eded.host.methods.bayes import DRAWS, MAX_KERNELS

SELECTED = 0.2  # the probability above which a point belongs to an action


def project(descriptors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """[plain or mirrored, point, component]"""
    plain = descriptors.astype(np.float32)
    return np.array([plain @ basis, mirror(plain) @ basis])


def kernel_values(centres: np.ndarray, points: np.ndarray, handed: bool) -> np.ndarray:
    """exp(−distance²) [centre, point], to the nearer of a point and its mirror image.

    `points` come from `project`. For a `handed` class, the mirror image does not count.
    """
    sides = points[: 1 if handed else 2]
    nearness = (2 * centres) @ sides.swapaxes(1, 2)
    nearness -= np.einsum("sij,sij->si", sides, sides)[:, None]
    nearest = nearness.max(axis=0)
    nearest -= np.einsum("ij,ij->i", centres, centres)[:, None]
    return np.exp(np.minimum(nearest, 0, out=nearest), out=nearest)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws from one class's posterior."""

    centres: np.ndarray  # float32 [kernel, component]
    weights: np.ndarray  # float32 [kernel, draw]
    bias: np.ndarray  # float32 [draw]


@dataclass(frozen=True, eq=False)
class Selector:
    """Each class's `Posterior`, one after another. The class `none` has no kernels."""

    basis: np.ndarray  # float32 [dimension, component], scaled to the kernels' width
    centres: np.ndarray
    weights: np.ndarray
    bias: np.ndarray  # float32 [class, draw]
    counts: tuple[int, ...]  # each class's kernels
    handed: tuple[bool, ...]
    counts_unselected: bool = True

    def __post_init__(self) -> None:
        for count in self.counts:
            check_range("kernels", count, 0, MAX_KERNELS)
        check_array("basis", self.basis, DIMENSIONS, None)
        check_range("components", self.basis.shape[1], 1, DIMENSIONS)
        check_array("centres", self.centres, sum(self.counts), self.basis.shape[1])
        check_array("weights", self.weights, sum(self.counts), DRAWS)
        check_array("bias", self.bias, len(self.counts), DRAWS)
        if len(self.handed) != len(self.counts):
            raise ValueError("each class must be handed or not")

    @classmethod
    def of(
        cls, basis: np.ndarray, posteriors: Sequence[Posterior], handed: Sequence[bool]
    ) -> "Selector":
        return cls(
            basis,
            np.concatenate([posterior.centres for posterior in posteriors]),
            np.concatenate([posterior.weights for posterior in posteriors]),
            np.array([posterior.bias for posterior in posteriors]),
            tuple(len(posterior.centres) for posterior in posteriors),
            tuple(map(bool, handed)),
        )

    def by_class(self, descriptors: np.ndarray) -> np.ndarray:
        """[class, point]: the posterior probability that a point belongs to that action."""
        points, ends = project(descriptors, self.basis), np.cumsum(self.counts)
        probabilities = np.zeros((len(ends), len(descriptors)), np.float32)
        for target in np.flatnonzero(self.counts):
            rows = slice(ends[target] - self.counts[target], ends[target])
            values = kernel_values(self.centres[rows], points, self.handed[target])
            fitted = self.weights[rows].T @ values + self.bias[target, :, None]
            # The probit's exact mean, if the draws are normal.
            probabilities[target] = ndtr(fitted.mean(axis=0) / np.sqrt(1 + fitted.var(axis=0)))
        return probabilities

    def on_action(self, descriptors: np.ndarray) -> np.ndarray:
        """Each point's probability of belonging to its likeliest action."""
        return self.by_class(descriptors).max(axis=0)

    def votes(self, probabilities: np.ndarray) -> np.ndarray:
        """Points' weights in a bag of words, from `on_action`.

        Few of a new person's points may be selected, so the others must count for something.
        """
        return np.where(probabilities > SELECTED, probabilities, SELECTED * self.counts_unselected)
