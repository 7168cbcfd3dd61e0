"""From the histograms of training clips and of noise to the classifier and the prior."""

from itertools import cycle, islice

import numpy as np
from scipy.cluster.vq import kmeans, vq

from eded.host.encoding.bags import bags, shares
from eded.host.learning.mirroring import swap_halves
from eded.host.learning.training import TrainingSet, held_out_folds
from eded.host.methods.actoms.encoding import Encoded
from eded.host.methods.actoms.layout import Layout, carried, centred, spread
from eded.host.methods.actoms.model import MAX_ACTION
from eded.host.methods.intersection import IntersectionSvm, fit_svm

_COST = 10.0
_VECTORS = 2400  # beyond this many, clips give fewer variants: the kernel matrix is their square
_VARIANTS = 6  # from a clip
_JITTER = 0.07  # of its length, since no candidate fits an action exactly
_DISPLACEMENT = (0.5, 1.0)  # of its length; such a window overlaps the action by a third at most
_CANDIDATES = 10
_DRAWS = 1000
_LONGEST = 1.5  # times the longest example
_LEAST_BANDWIDTH = 0.1  # even one example allows a tenth faster or slower


def variants_of(targets: np.ndarray, handed: np.ndarray) -> tuple[int, int]:
    """How many positives and how many negatives each clip may give beside its own vector."""
    count = int(np.clip(_VECTORS // (2 - handed[targets]).sum() - 1, 0, _VARIANTS))
    return count - count // 3, count // 3


def learn_classifier(
    training: TrainingSet,
    encoded: Encoded,
    placements: np.ndarray,
    handed: np.ndarray,
    layout: Layout,
    random: np.random.Generator,
) -> IntersectionSvm:
    """`handed` has a flag for each class."""
    targets, none, quiet = training.targets, training.none, encoded.quiet
    positives, negatives = variants_of(targets, handed)
    of_actions = placements[~none[targets]]
    vectors, wanted, sources = [], [], []
    for clip, target in enumerate(targets):
        counts, placement = encoded.clips[clip], placements[clip]
        windows = [(counts, placement, target)]
        if none[target]:
            drawn = _anywhere(of_actions, len(counts), negatives, random)
            windows += [(counts, each, target) for each in drawn]
        else:
            for copy in islice(cycle(encoded.copies[clip] or [counts]), positives):
                moved = carried(placement, counts.sum(axis=1), copy.sum(axis=1))
                windows.append((copy, _shaken(moved, layout, random), target))
            # With many clips, only some give a displaced window.
            misses = _displaced(placement, layout, negatives or int(clip % 4 == 0), random)
            windows += [(counts, each, -1) for each in misses]
        for take, times, label in windows:
            weights, timeline = layout.weights(times, len(take)), shares(take, quiet)
            for view in [timeline] if handed[target] else [timeline, swap_halves(timeline)]:
                vectors.append(bags(weights, view))
                wanted.append(label)
                sources.append(clip)
    for noise in (shares(counts, quiet) for counts in encoded.noises):
        if len(moving := noise[noise.any(axis=1)]):
            # Throughout a window, and in only a part of one.
            placement = random.choice(of_actions)
            start, end = layout.extent(placement)
            drawn = np.vstack([placement, _displaced(placement, layout, 1, random)]) - start
            length = int(end - start) + 1
            looped = np.resize(moving, (length, noise.shape[1]))
            vectors.append(bags(layout.weights(drawn, length), looped))
            wanted += [-1] * len(drawn)
            sources += [len(targets)] * len(drawn)
    # The noise is never held out.
    folds = (np.append(flags, False)[sources] for flags in held_out_folds(targets, training.groups))
    return fit_svm(np.vstack(vectors), np.array(wanted), folds, _COST)


def _shaken(placement: np.ndarray, layout: Layout, random: np.random.Generator) -> np.ndarray:
    return spread(random.normal(placement, _JITTER * np.ptp(layout.extent(placement))))


def _anywhere(
    placements: np.ndarray, length: int, count: int, random: np.random.Generator
) -> np.ndarray:
    """Windows that are shaped like actions, with their middles anywhere in a clip."""
    drawn = random.choice(placements, count)
    return drawn - drawn.mean(axis=1, keepdims=True) + random.uniform(0, length, (count, 1))


def _displaced(
    placement: np.ndarray, layout: Layout, count: int, random: np.random.Generator
) -> np.ndarray:
    """Windows that miss most of the action, before and after it in turn."""
    sides = (-1) ** (np.arange(count) + random.integers(2))
    shifts = sides * random.uniform(*_DISPLACEMENT, count) * np.ptp(layout.extent(placement))
    return placement + shifts[:, None]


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
    seeds = draws[random.choice(_DRAWS, _CANDIDATES, replace=False)]
    centres, _ = kmeans(draws, seeds, thresh=1e-3)
    priors = np.bincount(vq(draws, centres)[0], minlength=len(centres)) / _DRAWS
    times = np.pad(np.exp(centres).cumsum(axis=1), [(0, 0), (1, 0)])
    # The density's tail must not stretch the sliding window without limit.
    longest = min(MAX_ACTION, _LONGEST * np.ptp(placements, axis=1).max())
    times *= np.minimum(1, longest / times[:, -1:])
    return centred(spread(times)), priors
