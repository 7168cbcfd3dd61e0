"""A conditional random field over points: neighbours tend to agree on being part of an action."""

import numpy as np
from scipy.special import expit, logit

from eded.host.features.boxes import box_iou, centres
from eded.host.features.interest.extractor import DURATION

# An actor has many points that are like those of other actions, so a low probability says little.
_NEUTRAL, _LEAST, _MOST = 0.125, 0.095, 0.97
_COUPLING = 12.0
_REGION = 0.6  # of a cuboid's width and height
_SPAN = 2 * DURATION  # frames
_ROUNDS = 12


def couplings(cuboids: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[point, point]: the cost of two labels that differ. It grows as their regions overlap."""
    sides = _REGION * cuboids[:, 2:]
    regions = np.hstack([centres(cuboids) - sides / 2, sides])
    in_time = (1 - abs(times[:, None] - times).astype(np.float32) / _SPAN).clip(0)
    shared = box_iou(regions[:, None], regions) * in_time
    np.fill_diagonal(shared, 0)
    # A crowd of neighbours weighs no more than a few, so the field is the same at any density.
    scale = 1 / np.sqrt(1 + shared.sum(axis=1))
    return _COUPLING / 2 * shared * scale * scale[:, None]


def marginals(probabilities: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each point's probability of being part of an action, by mean-field inference."""
    unary = logit(probabilities.clip(_LEAST, _MOST)) - logit(_NEUTRAL)
    beliefs = expit(unary)
    for _ in range(_ROUNDS):  # damped, or it can oscillate
        beliefs = (beliefs + expit(unary + costs @ (2 * beliefs - 1))) / 2
    return beliefs
