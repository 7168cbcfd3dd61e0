"""Least-squares SVMs, one against the rest, that favour no action for having more varied clips."""

import numpy as np
from scipy.linalg import solve

_RIDGE = 0.03  # of a vector's squared length
_MOST_GAIN = 2  # either way, since scores stop growing once a class is well known


def balanced_duals(
    gram: np.ndarray, targets: np.ndarray, none: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights [class, vector] and biases, for margins from about −1 to 1.

    Weighting the clips would do nothing, since vectors this long are all fitted anyway. So each
    action's score is divided by the root of its number of distinct clips, with which the noise in
    that score grows. A class that is flagged as `none` keeps its advantage: its variety is what
    prevents false alarms.

    With `gram`, it holds 12 bytes for each pair of vectors.
    """
    unit, wanted = gram.diagonal().mean(dtype=float), np.eye(len(none))[targets]
    system = np.add(gram, unit, dtype=float, order="F")  # the constant gives a bias
    system[np.diag_indices(len(system))] += _RIDGE * unit
    duals = solve(system, wanted, assume_a="pos", overwrite_a=True)
    counts = _distinct_counts(gram, targets)
    gains = np.sqrt(np.median(counts[~none]) / counts).clip(1 / _MOST_GAIN, _MOST_GAIN)
    duals *= 2 * np.where(none, 1, gains)
    return duals.T.astype(np.float32, order="C"), (unit * duals.sum(axis=0) - 1).astype(np.float32)


def _distinct_counts(gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each class, its number of vectors, where those that are alike count as one together."""
    means, counts = gram.mean(axis=0, dtype=float), []
    for target in range(targets.max() + 1):
        own = np.flatnonzero(targets == target)
        centred = gram[np.ix_(own, own)] - means[own] - means[own, None] + means.mean()
        squares = centred.diagonal().clip(1e-6)
        likeness = centred**2 / np.outer(squares, squares)  # squared cosines
        counts.append(np.sum(1 / likeness.sum(axis=1).clip(1, len(own))))
    return np.array(counts)
