"""One-against-the-rest SVMs with the intersection kernel, and their probabilities.

The kernel is Σ min(x, y), so a decision is a sum of one function for each dimension. Values are
rounded to a few levels, in training too, and the functions are kept as tables. That is exact, and
neither a model's size nor its speed depends on the number of support vectors.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import float32, intp
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from eded.host.archive import check_array
from eded.host.jit import kernel, reads, writes
from eded.host.learning.svm import fit_duals

_LEVELS = 16  # evenly spaced in the square root, since most values are small
_VALUES = np.linspace(0, 1, _LEVELS, dtype=np.float32) ** 2


@dataclass(frozen=True, eq=False)
class IntersectionSvm:
    """The log-odds of a class are its `bias` and an entry of its table for each dimension."""

    tops: np.ndarray  # float32 [dimension]: the value of the highest level
    tables: np.ndarray  # float32 [class, dimension, level]
    bias: np.ndarray  # float32 [class]

    def __post_init__(self) -> None:
        check_array("tops", self.tops, None)
        check_array("bias", self.bias, None)
        check_array("tables", self.tables, len(self.bias), len(self.tops), _LEVELS)
        if self.tops.min() <= 0:
            raise ValueError("tops must be positive")

    def probabilities(self, vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """For each vector, the probability that it is of the class given for it."""
        if vectors.shape != (len(classes), len(self.tops)):
            raise ValueError(f"expected a vector of {len(self.tops)} values for each class given")
        odds = self.bias[classes]
        _look_up(_levels(vectors, self.tops), self.tables, classes.astype(np.intp), odds)
        return expit(odds.astype(float))


def fit_svm(
    vectors: np.ndarray, targets: np.ndarray, folds: Iterable[np.ndarray], cost: float
) -> IntersectionSvm:
    """Learn classes 0 and up from non-negative vectors. A target of -1 is of no class.

    Each fold flags vectors to hold out. Their decisions fit the sigmoid, which the classes share
    because each may have only a few vectors.
    """
    tops = np.maximum(vectors.max(axis=0), 1e-6).astype(np.float32)
    rounded = _VALUES[_levels(vectors, tops).astype(np.intp)] * tops
    gram = np.zeros((len(vectors),) * 2, np.float32)
    _intersect(np.ascontiguousarray(rounded.T), gram)
    gram = np.maximum(gram, gram.T)
    wanted = targets == np.arange(targets.max() + 1)[:, None]

    def fit(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        duals = np.zeros(wanted.shape, np.float32)
        duals[:, chosen], bias = fit_duals(gram[np.ix_(chosen, chosen)], targets[chosen], cost)
        return duals, bias

    duals, bias = fit(np.ones(len(vectors), bool))
    decisions = gram @ duals.T + bias
    for held_out in folds:
        fold_duals, fold_bias = fit(~held_out)
        decisions[held_out] = gram[held_out] @ fold_duals.T + fold_bias
    slope, offset = _sigmoid(decisions.ravel(), wanted.T.ravel())
    tables = np.stack([duals @ np.minimum(rounded, value * tops) for value in _VALUES], axis=-1)
    return IntersectionSvm(tops, tables * slope, (bias * slope + offset).astype(np.float32))


def _sigmoid(decisions: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    fitted = LogisticRegression().fit(decisions[:, None], wanted)
    # Held-out clips that went badly must flatten the probabilities, not turn them round.
    return max(0.1, float(fitted.coef_[0, 0])), float(fitted.intercept_[0])


def _levels(vectors: np.ndarray, tops: np.ndarray) -> np.ndarray:
    levels = np.sqrt((vectors / tops).clip(0, 1), dtype=np.float32, order="C")
    return np.rint(levels * np.float32(_LEVELS - 1))


@kernel(reads(float32, 2), reads(float32, 3), reads(intp, 1), writes(float32, 1))
def _look_up(levels: np.ndarray, tables: np.ndarray, classes: np.ndarray, odds: np.ndarray) -> None:
    for n in range(len(levels)):
        table, total = tables[classes[n]], 0.0
        for dimension in range(levels.shape[1]):
            total += table[dimension, np.uint8(levels[n, dimension]) % _LEVELS]
        odds[n] += total


@kernel(reads(float32, 2), writes(float32, 2))
def _intersect(columns: np.ndarray, gram: np.ndarray) -> None:
    """Fill the lower triangle, from vectors stored [dimension, vector]."""
    for first in range(0, len(gram), 32):  # rows that stay in the cache together
        for column in columns:
            for i in range(first, min(first + 32, len(gram))):
                value, row = column[i], gram[i]
                if value:
                    for j in range(i + 1):
                        row[j] += min(value, column[j])
