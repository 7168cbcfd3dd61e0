"""Metropolis moves that change the kernels and the points' labels together.

Given z, a kernel is all but fixed, since z was drawn to fit it, so Gibbs sweeps alone crawl. These
moves do not hold z. At a negative point it is integrated out. At a grouped point only its noise is
held, so the label follows the weights, and all that counts is each group's number of positives.
"""

import numpy as np
from numba import float32, float64, intp
from scipy.special import log_ndtr

from eded.host.jit import inline, kernel, reads, writes
from eded.host.methods.bayes.groups import Groups

MOVES = 96  # in a sweep
_BIRTH, _DEATH, _EXCHANGE, _NUDGE = range(4)  # equally often

# A table of log Φ(−value), which is many times quicker than the function.
_LOWEST, _STEPS, _LAST = np.float32(-6), np.float32(512), np.float32(8191)
_LOG_NEGATIVE = log_ndtr(-_LOWEST - (np.arange(_LAST + 1) + 0.5) / _STEPS).astype(np.float32)


class Metropolis:
    """`odds` are the prior's for one more kernel, by the number of others that are in use."""

    def __init__(self, design: np.ndarray, groups: Groups, odds: np.ndarray) -> None:
        with np.errstate(divide="ignore"):
            logs = np.log(groups.weights)
        self._problem = np.ascontiguousarray(design), groups.sizes, logs, odds, _LOG_NEGATIVE

    def move(
        self,
        weights: np.ndarray,
        fitted: np.ndarray,
        limits: np.ndarray,
        variance: float,
        random: np.random.Generator,
    ) -> None:
        """Change `weights` and `fitted`. A grouped point is positive where it exceeds its limit."""
        normals = np.sqrt(variance) * random.standard_normal(MOVES)
        uniforms = random.random((MOVES, 4))
        _move(*self._problem, weights, fitted, limits, variance, uniforms, normals)


@inline
def _log_likelihood(
    fitted: np.ndarray, limits: np.ndarray, sizes: np.ndarray, logs: np.ndarray, table: np.ndarray
) -> float:
    first, of_groups, of_negatives = 0, 0.0, np.float32(0)
    for group in range(len(sizes)):
        values, own, count = fitted[first:], limits[first:], 0
        for n in range(sizes[group]):
            count += values[n] > own[n]
        of_groups += logs[group, count]
        first += sizes[group]
    values = fitted[first:]
    for n in range(len(values)):
        place = min(max((values[n] - _LOWEST) * _STEPS, np.float32(0)), _LAST)
        of_negatives += table[np.uint32(np.int32(place))]
    return of_groups + float(of_negatives)


@kernel(
    reads(float32, 2),
    reads(intp, 1),
    reads(float64, 2),
    reads(float64, 1),
    reads(float32, 1),
    writes(float32, 1),
    writes(float32, 1),
    reads(float32, 1),
    float64,
    reads(float64, 2),
    reads(float64, 1),
    any_order=True,
)
def _move(
    design: np.ndarray,
    sizes: np.ndarray,
    logs: np.ndarray,
    odds: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    fitted: np.ndarray,
    limits: np.ndarray,
    variance: float,
    uniforms: np.ndarray,
    normals: np.ndarray,
) -> None:
    """Each move proposes new weights for `one` kernel in use and for any `other`."""
    candidates, proposed = len(weights) - 1, np.empty_like(fitted)
    used = 1 + np.flatnonzero(weights[1:])
    current = _log_likelihood(fitted, limits, sizes, logs, table)
    for move in range(len(uniforms)):
        kind, count = int(4 * uniforms[move, 0]), len(used)
        one = used[int(uniforms[move, 1] * count)] if count else 0
        other = 1 + int(uniforms[move, 2] * candidates)
        new, new_other, ratio = weights[one], weights[other], 1.0
        if kind == _BIRTH and weights[other] == 0:  # with a weight from the prior
            new_other, ratio = normals[move], odds[count] * candidates / (count + 1)
        elif kind == _DEATH and count:
            other, new, new_other = 0, 0, weights[0]
            ratio = count / (odds[count - 1] * candidates)
        elif kind == _EXCHANGE and count and one != other:
            new, new_other = new_other, new
        elif kind == _NUDGE and count:
            other, new, new_other = 0, new + normals[move], weights[0]
            ratio = np.exp((weights[one] ** 2 - new**2) / (2 * variance))
        else:
            continue
        step, other_step = np.float32(new - weights[one]), np.float32(new_other - weights[other])
        row, other_row = design[one], design[other]
        for n in range(len(fitted)):
            proposed[n] = fitted[n] + step * row[n] + other_step * other_row[n]
        likelihood = _log_likelihood(proposed, limits, sizes, logs, table)
        if uniforms[move, 3] < ratio * np.exp(likelihood - current):
            weights[one], weights[other], current = new, new_other, likelihood
            used = 1 + np.flatnonzero(weights[1:])
            for n in range(len(fitted)):
                fitted[n] = proposed[n]
