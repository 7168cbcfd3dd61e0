"""A blocked Gibbs sampler for the sparse probit kernel classifier, with groups of unknown labels.

    z = design @ weights + noise, and a point is positive where z > 0
    weight ~ N(0, δ²) if its kernel is in use, else 0;  δ² ~ InverseGamma(mu/2, nu/2)
    in use ~ Bernoulli(τ);  τ ~ Beta(a, b), integrated out

A sweep draws each group's labels jointly, then z, then which kernels are in use (with the weights
integrated out), then the scale of z, the weights and δ². It ends with `Metropolis` moves.

The paper's summary has no formulas. These follow the works that it cites (Tham and others 2002;
Carbonetto and others 2008) from memory, and were not checked against them.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import boolean, float64, intp
from scipy.special import ndtr, ndtri

from eded.host.jit import inline, kernel, reads, writes
from eded.host.methods.bayes.groups import Groups
from eded.host.methods.bayes.metropolis import Metropolis

# Under vague priors, δ² grows until single kernels learn single points, and the chain stalls.
_A, _B = 1.0, 400.0
_MU, _NU = 400.0, 3600.0
_TRIED = 16  # kernels that may come or go, given one draw of z
_SUREST = 30.0  # the normal distribution's tail underflows a little beyond this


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
    metropolis = Metropolis(design, groups, odds)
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

        # Rescaling z keeps every label, and moves the chain where it is otherwise slowest.
        scale = np.sqrt(random.chisquare(count) / table[-1, -1])
        active = np.flatnonzero(inside)
        spread = np.linalg.cholesky(-table[active][:, active])
        drawn = scale * table[-1, active] + spread @ random.standard_normal(len(active))
        variance = (_NU + drawn @ drawn) / random.chisquare(_MU + len(active))
        weights = np.zeros(columns, np.float32)
        weights[among[active]] = drawn
        fitted = weights[among] @ rows
        if sweep >= warm_up:
            limits = (fitted - np.float32(scale) * latent)[: groups.points]
            metropolis.move(weights, fitted, limits, variance, random)
            positive[: groups.points] = fitted[: groups.points] > limits
        used[1:], fitted = weights[1:] != 0, fitted.clip(-_SUREST, _SUREST)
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
