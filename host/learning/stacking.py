"""Stacking: the weights that join several classifiers' evidence into one probability."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

Penalty = Callable[[np.ndarray], tuple[float, np.ndarray]]  # of the weights, and its gradient

_RIDGE = 0.5  # keeps weights finite where every held-out clip is right
_LEAST_WEIGHT = 1e-3  # so that classifiers which all fail on a few clips are still heard


def stack(evidence: np.ndarray, targets: np.ndarray, penalty: Penalty, bounds: tuple) -> np.ndarray:
    """Weights [classifier], from evidence [classifier, clip, class] for held-out clips.

    They maximise the likelihood of the targets under softmax(Σ weight × evidence), less `penalty`.
    """
    wanted = np.eye(evidence.shape[2])[targets]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, (cost, slope) = log_softmax(np.tensordot(weights, evidence, 1), 1), penalty(weights)
        return cost - np.sum(logs * wanted), np.tensordot(evidence, np.exp(logs) - wanted) + slope

    return minimize(loss, np.ones(len(evidence)), jac=True, bounds=[bounds] * len(evidence)).x


def stack_any_scale(evidence: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """As `stack`, in float32, with nothing known of the classifiers beforehand."""
    centred = evidence - evidence.mean(axis=2, keepdims=True)
    spreads = np.maximum(centred.std(axis=(1, 2)), 1e-9)

    def ridge(weights: np.ndarray) -> tuple[float, np.ndarray]:
        return _RIDGE * weights @ weights, 2 * _RIDGE * weights

    best = stack(centred / spreads[:, None, None], targets, ridge, (_LEAST_WEIGHT, None))
    return (best / spreads).astype(np.float32)
