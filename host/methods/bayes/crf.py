"""A conditional random field over points: neighbours tend to agree on being part of an action."""

import numpy as np
from scipy.special import expit, logit

from eded.host.detection.boxes import box_overlap
from eded.host.features.interest.recipe import DURATION
from eded.host.methods.bayes.selector import SELECTED

COUPLING = 6.0

_DOUBT = (0.1, 0.97)  # no point's own probability is trusted beyond these
_SPAN = 2 * DURATION  # frames
_ROUNDS = 12


def affinities(cuboids: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[point, point]: how much two points' regions overlap, in space and in time."""
    in_time = (1 - abs(times[:, None] - times).astype(np.float32) / _SPAN).clip(0)
    shared = box_overlap(cuboids[:, None], cuboids) * in_time
    np.fill_diagonal(shared, 0)
    return shared


def marginals(chances: np.ndarray, affinity: np.ndarray, coupling: float = COUPLING) -> np.ndarray:
    """Each point's probability of being part of an action, by mean-field inference.

    With no `coupling`, it exceeds a half for exactly the selected points.
    """
    own = logit(chances.clip(*_DOUBT)) - logit(SELECTED)
    # A crowd of neighbours weighs no more than a few, so the field is the same at any density.
    scale = 1 / np.sqrt(1 + affinity.sum(axis=1))
    pairs = coupling * affinity * scale * scale[:, None]
    beliefs = expit(own)
    for _ in range(_ROUNDS):
        beliefs = (beliefs + expit(own + pairs @ (beliefs - 0.5))) / 2  # undamped, it can oscillate
    return beliefs
