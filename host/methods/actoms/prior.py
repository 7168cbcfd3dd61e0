"""The non-parametric prior on the spacing of a class's actoms."""

import numpy as np
from scipy.cluster.vq import kmeans, vq

from eded.host.learning.training import TrainingSet
from eded.host.methods.actoms.layout import centred, spread
from eded.host.methods.actoms.model import MAX_ACTION

_CANDIDATES = 10
_DRAWS = 1000
_LONGEST = 1.5  # times the longest example
_LEAST_BANDWIDTH = 0.1  # even one example allows a tenth faster or slower


def learn_priors(
    training: TrainingSet, placements: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every class's candidates, with their probabilities and their classes.

    `none` has no shape of its own, and its clips may be of any length, so it takes the actions'.
    """
    targets, none = training.targets, training.none
    members = [~none[targets] if idle else targets == target for target, idle in enumerate(none)]
    candidates, priors = zip(*(learn_prior(placements[m], random) for m in members), strict=True)
    owners = np.repeat(np.arange(len(priors), dtype=np.uint8), list(map(len, priors)))
    return np.concatenate(candidates, dtype="f4"), np.concatenate(priors, dtype="f4"), owners


def learn_prior(
    placements: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Candidate placements about the central frame, and the probability of each.

    They are the clusters of draws from a Gaussian kernel density over the logarithms of the
    examples' spacings, with Scott's bandwidth.
    """
    spacings = np.log(np.diff(placements))
    count, dimensions = spacings.shape
    deviations = spacings - spacings.mean(axis=0)
    # Random blends of the deviations have the examples' covariance, even if that is singular.
    blends = random.standard_normal((_DRAWS, count)) @ deviations / np.sqrt(count)
    draws = spacings[np.arange(_DRAWS) % count] + blends * count ** (-1 / (dimensions + 4))
    draws += _LEAST_BANDWIDTH * random.standard_normal((_DRAWS, 1))
    centres, _ = kmeans(
        draws, draws[random.choice(_DRAWS, _CANDIDATES, replace=False)], thresh=1e-3
    )
    priors = np.bincount(vq(draws, centres)[0], minlength=len(centres)) / _DRAWS
    times = np.pad(np.exp(centres).cumsum(axis=1), [(0, 0), (1, 0)])
    # The density's tail must not stretch the sliding window without limit.
    times *= np.minimum(
        1, min(MAX_ACTION, _LONGEST * np.ptp(placements, axis=1).max()) / times[:, -1:]
    )
    return centred(spread(times)), priors
