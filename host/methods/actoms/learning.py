"""From the histograms of training clips to the classifier and the prior."""

from collections.abc import Hashable, Sequence

import numpy as np

from eded.host.encoding.bags import bags
from eded.host.learning.folds import held_out_folds
from eded.host.learning.mirroring import mirror_matches
from eded.host.methods.actoms.layout import Layout, spread
from eded.host.methods.actoms.prior import learn_prior
from eded.host.methods.intersection import IntersectionSvm, fit_svm

_COST = 10.0
_VECTORS = 3000  # beyond this many, clips give fewer variants: the kernel matrix is their square
_VARIANTS = 2  # of each kind, from a clip
_JITTER = 0.07  # of its length, since no candidate fits an action exactly
_DISPLACEMENT = (0.5, 1.0)  # of its length; such a window overlaps the action by a third at most


def learn_classifier(
    timelines: Sequence[np.ndarray],
    placements: np.ndarray,
    targets: np.ndarray,
    groups: Sequence[Hashable],
    noises: Sequence[np.ndarray],
    none: np.ndarray,
    handed: np.ndarray,
    layout: Layout,
    random: np.random.Generator,
) -> IntersectionSvm:
    """`noises` are timelines of no class. `none` and `handed` are flags for each class."""
    variants = int(np.clip((_VECTORS // (2 * len(targets)) - 1) // 2, 0, _VARIANTS))
    of_actions = placements[~none[targets]]
    vectors, wanted, sources = [], [], []
    for clip, (timeline, own, target) in enumerate(
        zip(timelines, placements, targets, strict=True)
    ):
        if none[target]:
            drawn = _anywhere(of_actions, len(timeline), variants, random)
            labels = [target] * (1 + variants)
        else:
            # With many clips, only some give a displaced window.
            misses = variants or int(clip % 4 == 0)
            shaken = own + random.normal(
                0, _JITTER * np.ptp(layout.extent(own)), (variants, len(own))
            )
            drawn = np.vstack([spread(shaken), _displaced(own, layout, misses, random)])
            labels = [target] * (1 + variants) + [-1] * misses
        weights = layout.weights(np.vstack([own, drawn]), len(timeline))
        for view in [timeline] if handed[target] else [timeline, mirror_matches(timeline)]:
            vectors.append(bags(weights, view))
            wanted += labels
            sources += [clip] * len(labels)
    for noise in noises:
        if len(moving := noise[noise.any(axis=1)]):
            # Throughout a window, and in only a part of one.
            own = random.choice(of_actions)
            start, end = layout.extent(own)
            drawn = np.vstack([own, _displaced(own, layout, 1, random)]) - start
            length = int(end - start) + 1
            vectors.append(
                bags(layout.weights(drawn, length), np.resize(moving, (length, noise.shape[1])))
            )
            wanted += [-1] * len(drawn)
            sources += [len(targets)] * len(drawn)
    # The noise is never held out.
    folds = (np.append(flags, False)[sources] for flags in held_out_folds(targets, groups))
    return fit_svm(np.vstack(vectors), np.array(wanted), folds, _COST)


def learn_priors(
    placements: np.ndarray, targets: np.ndarray, none: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every class's candidates, with their chances and their classes.

    `none` has no shape of its own, and its clips may be of any length, so it takes the actions'.
    """
    members = [~none[targets] if idle else targets == target for target, idle in enumerate(none)]
    priors = [learn_prior(placements[own], random) for own in members]
    candidates, chances = (
        np.concatenate(part, dtype=np.float32) for part in zip(*priors, strict=True)
    )
    owners = np.repeat(np.arange(len(priors), dtype=np.uint8), [len(own) for own, _ in priors])
    return candidates, chances, owners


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
