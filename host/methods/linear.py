"""The least-squares SVM over match scores, and its integer form."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from eded.golden import config as c

_TOP_WEIGHT = (1 << c.WEIGHT_BITS - 1) - 1
_TOP_OFFSET = c.MAX_BIAS - _TOP_WEIGHT * c.MAX_MATCH * c.MAX_PROTOTYPES


@dataclass(frozen=True, eq=False)
class Linear:
    """scores = weights @ (matches - mean) + offset"""

    weights: np.ndarray  # [class, prototype]
    mean: np.ndarray
    offset: np.ndarray

    def scores(self, matches: np.ndarray) -> np.ndarray:
        return (matches - self.mean) @ self.weights.T + self.offset

    def quantise(self) -> tuple[np.ndarray, np.ndarray]:
        """int8 weights and int32 biases that give the same scores but for one factor."""
        unit = max(abs(self.weights).max() / _TOP_WEIGHT, abs(self.offset).max() / _TOP_OFFSET)
        weights = np.rint(self.weights / unit)
        # From the rounded weights, or their errors would grow with the mean.
        bias = np.rint(self.offset / unit - weights @ self.mean)
        return weights.astype(np.int8), bias.astype(np.int32)


def _standardise(matches: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Features, with the prototypes' means and the one spread that made them.

    Taking off each clip's own mean discounts how much it moves overall.
    """
    mean = matches.mean(axis=0)
    features = matches - mean
    spread = float(np.sqrt(np.einsum("ij,ij->j", features, features) / len(matches)).mean()) or 1.0
    features /= spread
    if matches.shape[1] > 1:
        features -= features.mean(axis=1, keepdims=True)
    return features, mean, spread


def fit_linear(matches: np.ndarray, targets: np.ndarray, penalty: float) -> Linear:
    """Ridge regression onto one-hot classes. Every class from 0 up must occur in `targets`."""
    features, mean, spread = _standardise(matches)
    wanted = np.eye(targets.max() + 1, dtype=features.dtype)[targets]
    offset = wanted.mean(axis=0)
    wanted -= offset
    # Not scikit-learn's Ridge: its checks take longer than the solving does for a few clips.
    if len(features) < features.shape[1]:
        weights = features.T @ _solve(features @ features.T, penalty, wanted)
    else:
        weights = _solve(features.T @ features, penalty, features.T @ wanted)
    # Each class's weights add up to zero, so a clip's own mean needs no term of its own.
    return Linear(weights.T / spread, mean, offset)


def _solve(gram: np.ndarray, penalty: float, right: np.ndarray) -> np.ndarray:
    gram[np.diag_indices_from(gram)] += penalty
    return solve(gram, right, assume_a="pos", overwrite_a=True, check_finite=False)
