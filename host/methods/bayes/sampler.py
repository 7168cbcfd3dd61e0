"""A blocked Gibbs sampler for the sparse probit kernel classifier, with groups of unknown labels.

    z = design @ weights + noise, and a point is positive where z > 0
    weight ~ N(0, δ²) if its kernel is in use, else 0;  δ² ~ InverseGamma(mu/2, nu/2)
    in use ~ Bernoulli(τ);  τ ~ Beta(a, b), integrated out

A sweep draws each group's labels jointly, then z, then which kernels are in use (with the weights
integrated out), then the scale of z, the weights and δ².
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numba import boolean, float64, intp
from scipy.special import ndtr, ndtri, xlogy

from eded.host.jit import inline, kernel, reads, writes

# Under vague priors, δ² grows until single kernels learn single points, and the chain stalls.
_A, _B = 1.0, 400.0
_MU, _NU = 400.0, 3600.0
_TRIED = 32  # kernels that may come or go in one sweep
_SUREST = 30.0  # the normal distribution's tail underflows a little beyond this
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
        self._sizes = np.array([len(each) - 1 for each in weights], np.intp)
        self._weights = np.zeros((len(weights), self._sizes.max() + 1))
        for row, each in zip(self._weights, weights, strict=True):
            row[: len(each)] = each
        self.points = int(self._sizes.sum())

    def draw(self, fitted: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each group's labels, drawn jointly and exactly, given the classifier's values."""
        probabilities = ndtr(fitted.clip(-_SUREST_LABEL, _SUREST_LABEL).astype(float))
        positive, side = np.empty(self.points, bool), self._weights.shape[1]
        uniforms, ahead = random.random(self.points), np.empty((side, side))
        _draw(probabilities, self._sizes, self._weights, uniforms, ahead, positive)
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


@dataclass(frozen=True, eq=False)
class Draw:
    weights: np.ndarray  # float32 [column]; 0 for kernels that are not in use
    positive: np.ndarray  # bool [point]
    variance: float  # δ²


def draws(
    design: np.ndarray, groups: Groups, random: np.random.Generator, warm_up: int = 0
) -> Iterator[Draw]:
    """An endless chain. `design` is float32 [column, point], and column 0 is always in use.

    The groups' points come first. All others are known to be negative. For the first `warm_up`
    sweeps all the groups' points are held positive. A region whose points start out negative
    attracts no kernel, so they would stay negative.
    """
    columns, count = design.shape
    wide = design.astype(float)  # in single precision, near-equal kernels would not be definite
    gram = wide @ wide.T
    del wide
    # The prior's, for one more kernel, by the number of others that are in use.
    odds = (np.arange(columns - 1) + _A) / (np.arange(columns - 1)[::-1] + _B)
    used, variance = np.arange(columns) == 0, 1.0
    fitted, positive = np.zeros(count, np.float32), np.zeros(count, bool)
    positive[: groups.points] = True
    for sweep in itertools.count():
        if sweep >= warm_up:
            positive[: groups.points] = groups.draw(fitted[: groups.points], random)
        latent = _latent(fitted, positive, random)

        # Chosen without regard to the state, or the chain would have the wrong limit.
        tried = 1 + random.permutation(columns - 1)[:_TRIED]
        involved = used.copy()
        involved[tried] = True
        among = np.flatnonzero(involved)
        rows, inside = design[among], used[among]
        table = np.empty((len(among) + 1,) * 2)
        table[:-1, :-1] = gram[among][:, among] + np.eye(len(among)) / variance
        table[-1, :-1] = table[:-1, -1] = rows @ latent
        table[-1, -1] = latent @ latent
        thresholds = random.logistic(size=len(tried))
        _choose(table, inside, among.searchsorted(tried), thresholds, variance, odds)
        used[among] = inside

        # Rescaling z keeps every label, and moves the chain where it is otherwise slowest.
        scale = np.sqrt(random.chisquare(count) / table[-1, -1])
        active = np.flatnonzero(inside)
        spread = np.linalg.cholesky(-table[active][:, active])
        drawn = scale * table[-1, active] + spread @ random.standard_normal(len(active))
        variance = (_NU + drawn @ drawn) / random.chisquare(_MU + len(active))
        weights = np.zeros(columns, np.float32)
        weights[among[active]] = drawn
        fitted = (weights[among] @ rows).clip(-_SUREST, _SUREST)
        yield Draw(weights, positive.copy(), variance)


def _latent(fitted: np.ndarray, positive: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Normal about `fitted`, on each label's side of 0. Most plain draws fall there already."""
    latent = fitted + random.standard_normal(len(fitted), np.float32)
    wrong = np.flatnonzero((latent > 0) != positive)
    side, mean = np.where(positive[wrong], 1.0, -1.0), fitted[wrong]
    latent[wrong] = mean - side * ndtri((1 - random.random(len(wrong))) * ndtr(side * mean))
    return latent


@inline
def _pivot(table: np.ndarray, column: int, entering: bool) -> None:
    """Goodnight's sweep operator, or its inverse: a column joins or leaves the regression."""
    line, inverse = table[column], 1 / table[column, column]
    for other in range(len(table)):
        if other != column:
            row = table[other]
            factor = row[column] * inverse
            for n in range(len(row)):
                row[n] -= factor * line[n]
            row[column] = factor if entering else -factor
    for n in range(len(line)):
        line[n] = table[n, column]
    line[column] = -inverse


@kernel(
    writes(float64, 2),
    writes(boolean, 1),
    reads(intp, 1),
    reads(float64, 1),
    float64,
    reads(float64, 1),
)
def _choose(
    table: np.ndarray,
    inside: np.ndarray,
    tried: np.ndarray,
    thresholds: np.ndarray,
    variance: float,
    odds: np.ndarray,
) -> None:
    """Draw in turn whether each tried column is `inside`.

    `table` comes as the weights' precision, bordered by the products with z. It leaves with minus
    their covariance, their means in its last row, and the squared residual in its corner.
    """
    count = -1  # the constant is no kernel
    for column in range(len(inside)):
        if inside[column]:
            _pivot(table, column, True)
            count += 1
    for n in range(len(tried)):
        column = tried[n]
        was, diagonal = inside[column], abs(table[column, column])
        others = count - was
        precision = 1 / diagonal if was else diagonal
        gain = table[-1, column] ** 2 / (2 * diagonal)
        wanted = gain + np.log(odds[others] / np.sqrt(precision * variance)) > thresholds[n]
        if wanted != was:
            _pivot(table, column, wanted)
            inside[column], count = wanted, others + wanted
