"""The weights that join several methods' evidence into one calibrated probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_PULL = 0.5  # towards 0, which keeps weights finite where every held-out clip is right


def fit_weights(evidence: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """float32 [method], none negative, from evidence [method, clip, class] for held-out clips.

    They maximise the likelihood of the targets under softmax(Σ weight × evidence).
    """
    centred = evidence - evidence.mean(axis=2, keepdims=True)
    spreads = np.maximum(centred.std(axis=(1, 2)), 1e-9)
    centred /= spreads[:, None, None]
    wanted = np.eye(evidence.shape[2])[targets]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.tensordot(weights, centred, 1), axis=1)
        slope = np.tensordot(centred, np.exp(logs) - wanted, 2) + 2 * _PULL * weights
        return _PULL * weights @ weights - np.sum(logs * wanted), slope

    count = len(evidence)
    # A floor, so that methods which all fail on a few clips are still heard.
    best = minimize(loss, np.ones(count), jac=True, bounds=[(1e-3, None)] * count).x
    return (best / spreads).astype(np.float32)
