"""Least-squares SVMs, one against the rest, that favour no action for having more varied clips."""

import numpy as np
from scipy.linalg import solve

_RIDGE = 0.03  # of a vector's squared length
# A class's squared norm counts its distinct clips. Its score for a new clip of its own grows in
# proportion, and the noise in that score as the root. The power 1 would even out the first, and
# 0.5 the second.
_BALANCE = 0.75


def balanced_duals(
    gram: np.ndarray, targets: np.ndarray, none: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights [class, vector] and biases, for margins from about −1 to 1.

    Weighting the clips would do nothing, since vectors this long are all fitted anyway. So each
    action's score is scaled by the norm of its weights (Kang and others' τ-normalisation). A class
    that is flagged as `none` keeps its advantage: its variety is what prevents false alarms.

    With `gram`, it holds 12 bytes for each pair of vectors.
    """
    unit, wanted = gram.diagonal().mean(dtype=float), np.eye(len(none))[targets]
    system = np.add(gram, unit, dtype=float, order="F")  # the constant gives a bias
    system[np.diag_indices(len(system))] += _RIDGE * unit
    duals = solve(system, wanted, assume_a="pos", overwrite_a=True)
    squares = (duals * wanted).sum(axis=0)
    duals *= 2 * np.where(none, 1, (np.median(squares[~none]) / squares) ** _BALANCE)
    return duals.T.astype(np.float32, order="C"), (unit * duals.sum(axis=0) - 1).astype(np.float32)
