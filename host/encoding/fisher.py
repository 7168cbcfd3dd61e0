"""Fisher vectors: the gradient of a clip's log-likelihood under a mixture of Gaussians."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eded.host.archive import check_array
from eded.host.encoding.norms import l2_normalised

_ROUNDS = 10
_LEAST_VARIANCE = 0.02  # of a dimension's own
_LEAST_ODDS = np.float32(-30)  # smaller ones would give denormal numbers, which are slow
_BLOCK = 2048  # points whose likelihoods stay in the cache together


@dataclass(frozen=True, eq=False)
class Mixture:
    """Diagonal Gaussians, whose second half mirrors the first.

    A mirror multiplies a point by `signs`, and so swaps the halves of a vector.
    """

    weights: np.ndarray  # float32 [Gaussian]
    means: np.ndarray  # float32 [Gaussian, dimension]
    variances: np.ndarray
    signs: np.ndarray  # float32 [dimension]

    def __post_init__(self) -> None:
        check_array("weights", self.weights, None)
        check_array("signs", self.signs, None)
        for name in ("means", "variances"):
            check_array(name, getattr(self, name), len(self.weights), len(self.signs))
        if len(self.weights) % 2 or min(self.weights.min(), self.variances.min()) <= 0:
            raise ValueError("Gaussians come in pairs, with positive weights and variances")

    @classmethod
    def fit(
        cls, points: np.ndarray, signs: np.ndarray, count: int, random: np.random.Generator
    ) -> "Mixture":
        """Expectation-maximisation. scikit-learn's cannot tie Gaussians to their mirror images."""
        pairs, spread = count // 2, points.var(axis=0) + np.float32(1e-6)
        seeds = points[random.choice(len(points), pairs, replace=pairs > len(points))]
        mixture = cls._paired(np.ones(pairs), seeds, np.tile(spread, (pairs, 1)), signs)
        for _ in range(_ROUNDS):
            sums = mixture.sums(points, np.ones(len(points), np.float32))
            both = sums[:pairs] + sums[pairs:] * np.concatenate([[1], signs, signs**2])
            share, first, second = np.split(both, [1, 1 + len(signs)], axis=1)
            share += 1e-3
            means = first / share
            variances = np.maximum(second / share - means**2, 0) + _LEAST_VARIANCE * spread
            mixture = cls._paired(share[:, 0] + 1, means, variances, signs)
        return mixture

    @classmethod
    def _paired(
        cls, shares: np.ndarray, means: np.ndarray, variances: np.ndarray, signs: np.ndarray
    ) -> "Mixture":
        weights = shares / (2 * shares.sum())
        halves = (weights, weights), (means, means * signs), (variances, variances)
        weights, means, variances = (np.concatenate(two, dtype=np.float32) for two in halves)
        return cls(weights, means, variances, signs)

    @property
    def size(self) -> int:
        """Of a vector."""
        return 2 * self.means.size

    def sums(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[Gaussian, 1 x x²], each weighted by its posterior. Those of several runs add up."""
        total = np.zeros(self._odds.shape, np.float32)
        for start in range(0, len(points), _BLOCK):
            block = points[start : start + _BLOCK]
            powers = np.hstack([np.ones((len(block), 1), np.float32), block, block * block])
            odds = self._odds @ powers.T
            odds -= odds.max(axis=0)
            np.exp(np.maximum(odds, _LEAST_ODDS, out=odds), out=odds)
            odds *= weights[start : start + _BLOCK] / odds.sum(axis=0)
            total += odds @ powers
        return total

    def vector(self, sums: np.ndarray) -> np.ndarray:
        """The gradients for means and variances: square-rooted, then of length 1 unless empty."""
        share, first, second = np.split(sums, [1, 1 + len(self.signs)], axis=1)
        shift = first - share * self.means
        scatter = (second - self.means * (first + shift)) / self.variances - share
        both = shift / np.sqrt(self.variances), scatter * np.float32(0.5**0.5)
        gradients = np.stack(both, axis=1)
        gradients[len(gradients) // 2 :, 0] *= self.signs
        gradients = (gradients / np.sqrt(self.weights)[:, None, None]).ravel()
        return l2_normalised(np.copysign(np.sqrt(abs(gradients)), gradients))

    @cached_property
    def _odds(self) -> np.ndarray:
        """Times a point's 1, x and x², these give each Gaussian's log-odds."""
        linear = self.means / self.variances
        constant = np.log(self.weights) - (linear * self.means + np.log(self.variances)).sum(1) / 2
        return np.column_stack([constant, linear, -0.5 / self.variances])
