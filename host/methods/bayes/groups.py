"""Group constraints: a clip's label says how many of its points are positive, but not which."""

from collections.abc import Sequence

import numpy as np
from numba import boolean, float64, intp
from scipy.special import ndtr, xlogy

from eded.host.jit import kernel, reads, writes

_CONFIDENCE = 64.0  # χ: the expected share counts as much as this many labelled points
_SUREST_LABEL = 6.0  # keeps every count possible in double precision


def count_weights(size: int, share: float, probability: float = 1.0) -> np.ndarray:
    """The weight of each number of positive points, from 0 to `size`, in one clip.

    The clip shows the action with that `probability`. Then at least one point is positive, and
    their share follows a Beta distribution that peaks at `share`. Otherwise none is.
    """
    shares = np.arange(1, size + 1) / (size + 1)
    logs = _CONFIDENCE * (xlogy(share, shares) + xlogy(1 - share, 1 - shares))
    return np.concatenate([[1 - probability], probability * np.exp(logs - logs.max())])


class Groups:
    """Consecutive runs of points, each with its `count_weights`."""

    def __init__(self, weights: Sequence[np.ndarray]) -> None:
        self.sizes = np.array([len(each) - 1 for each in weights], np.intp)
        self.weights = np.zeros((len(weights), self.sizes.max() + 1))
        for row, each in zip(self.weights, weights, strict=True):
            row[: len(each)] = each
        self.points = int(self.sizes.sum())

    def draw(self, fitted: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each group's labels, drawn jointly and exactly, given the classifier's values."""
        probabilities = ndtr(fitted.clip(-_SUREST_LABEL, _SUREST_LABEL).astype(float))
        positive, side = np.empty(self.points, bool), self.weights.shape[1]
        uniforms, ahead = random.random(self.points), np.empty((side, side))
        _draw(probabilities, self.sizes, self.weights, uniforms, ahead, positive)
        return positive


@kernel(
    reads(float64, 1),
    reads(intp, 1),
    reads(float64, 2),
    reads(float64, 1),
    writes(float64, 2),
    writes(boolean, 1),
)
def _draw(
    probabilities: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    uniforms: np.ndarray,
    ahead: np.ndarray,
    positive: np.ndarray,
) -> None:
    """`ahead[n, k]` is the weight to expect in the end, if k of the first n points are positive."""
    first = 0
    for group in range(len(sizes)):
        size = sizes[group]
        for k in range(size + 1):
            ahead[size, k] = weights[group, k]
        for n in range(size - 1, -1, -1):
            probability, here, after = probabilities[first + n], ahead[n], ahead[n + 1]
            for k in range(n + 1):
                here[k] = (1 - probability) * after[k] + probability * after[k + 1]
        k = 0
        for n in range(size):
            point = first + n
            if_positive = probabilities[point] * ahead[n + 1, k + 1]
            positive[point] = uniforms[point] * ahead[n, k] < if_positive
            k += positive[point]
        first += size
