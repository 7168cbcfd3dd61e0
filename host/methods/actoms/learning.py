"""From the histograms of training clips and of noise to the classifier and the prior."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.ndimage import gaussian_filter

from eded.host.encoding.bags import bags
from eded.host.learning.mirroring import swap_halves
from eded.host.learning.training import TrainingSet, held_out_folds
from eded.host.methods.actoms.layout import Layout, centred, spread
from eded.host.methods.actoms.model import MAX_ACTION
from eded.host.methods.intersection import IntersectionSvm, fit_svm

_COST = 10.0
_VECTORS = 3000  # beyond this many, clips give fewer variants: the kernel matrix is their square
_VARIANTS = 2  # of each kind, from a clip
_JITTER = 0.07  # of its length, since no candidate fits an action exactly
_DISPLACEMENT = (0.5, 1.0)  # of its length; such a window overlaps the action by a third at most
_SHAPE = (13, 120, 160)  # of a clip of noise
_GRAINS = (0.0, 0.8, 1.6, 4.0)  # the blur's deviation, in pixels
_STRENGTHS = (5.0, 8.0, 16.0, 80.0)  # the noise's deviation, in grey levels
_CANDIDATES = 10
_DRAWS = 1000
_LONGEST = 1.5  # times the longest example
_LEAST_BANDWIDTH = 0.1  # even one example allows a tenth faster or slower


def learn_classifier(
    training: TrainingSet,
    timelines: Sequence[np.ndarray],
    placements: np.ndarray,
    noises: Sequence[np.ndarray],
    handed: np.ndarray,
    layout: Layout,
    random: np.random.Generator,
) -> IntersectionSvm:
    """`noises` are timelines of no class, and `handed` has a flag for each class."""
    targets, none = training.targets, training.none
    variants = int(np.clip((_VECTORS // (2 * len(targets)) - 1) // 2, 0, _VARIANTS))
    of_actions = placements[~none[targets]]
    vectors, wanted, sources = [], [], []
    for clip, (timeline, target) in enumerate(zip(timelines, targets, strict=True)):
        placement = placements[clip]
        if none[target]:
            drawn = _anywhere(of_actions, len(timeline), variants, random)
            labels = [target] * (1 + variants)
        else:
            # With many clips, only some give a displaced window.
            misses = variants or int(clip % 4 == 0)
            jitter = _JITTER * np.ptp(layout.extent(placement))
            shaken = placement + random.normal(0, jitter, (variants, len(placement)))
            drawn = np.vstack([spread(shaken), _displaced(placement, layout, misses, random)])
            labels = [target] * (1 + variants) + [-1] * misses
        weights = layout.weights(np.vstack([placement, drawn]), len(timeline))
        for view in [timeline] if handed[target] else [timeline, swap_halves(timeline)]:
            vectors.append(bags(weights, view))
            wanted += labels
            sources += [clip] * len(labels)
    for noise in noises:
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


def noise_clips(random: np.random.Generator) -> Iterator[np.ndarray]:
    """Negatives, or a codebook of actions would take noise for one: every grain and strength."""
    white = random.standard_normal(_SHAPE, np.float32)
    mottled = gaussian_filter(random.standard_normal(_SHAPE[1:], np.float32), 3)
    mottled *= 30 / mottled.std()
    grains = [gaussian_filter(white, (0, grain, grain)) for grain in _GRAINS]
    for (row, grain), (column, strength) in product(enumerate(grains), enumerate(_STRENGTHS)):
        scene = 128 + mottled * ((row + column) % 2)
        yield (scene + grain * (strength / grain.std())).clip(0, 255).astype(np.uint8)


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
