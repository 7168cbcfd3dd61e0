"""Guesses at the unlabelled clips' classes, which say whose group constraint each is put under."""

import numpy as np

from eded.host.learning.mirroring import add_mirrored
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.bayes.model import as_bags

UNKNOWN = -1

_ROUNDS = 6
_GUESSED = 0.8  # the most that get a class in the end, as a share of the unlabelled clips
_GUESS_WEIGHT = 0.002  # beside a label's, so the SVM follows many guesses but learns none by heart


def guess_classes(
    counts: np.ndarray, known: np.ndarray, handed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The classes and their probabilities for the clips whose `counts` follow the `known` ones.

    The SVM takes on its surest guesses, a few more in each round. Each class has a quota, by its
    share of the labels, or a central one would take over. The rest stay UNKNOWN.
    """
    bags, quotas = as_bags(counts[len(known) :]), np.bincount(known) / len(known)
    usable = counts[len(known) :].any(axis=1)
    guesses = np.full(len(bags), UNKNOWN)
    for share in np.linspace(0, _GUESSED, _ROUNDS + 1)[1:]:
        margins = fit_svm(counts, known, guesses, handed).margins(bags)
        leads = np.diff(np.sort(margins)[:, -2:])[:, 0]
        guesses[:] = UNKNOWN
        for target, quota in enumerate(np.ceil(share * len(bags) * quotas).astype(int)):
            members = np.flatnonzero((margins.argmax(axis=1) == target) & usable)
            guesses[members[np.argsort(-leads[members], kind="stable")[:quota]]] = target
    return guesses, to_probabilities(margins).max(axis=1)


def fit_svm(
    counts: np.ndarray, known: np.ndarray, guesses: np.ndarray, handed: np.ndarray
) -> ChiSquaredSvm:
    """From the `counts` of the clips with `known` classes, and then of those with `guesses`."""
    targets = np.append(known, guesses)
    weights = np.repeat([1, _GUESS_WEIGHT], [len(known), len(guesses)])
    counts, targets, weights = (each[targets != UNKNOWN] for each in (counts, targets, weights))
    weights = np.append(weights, weights[~handed[targets]])
    counts, targets = add_mirrored(counts, targets, handed)
    return ChiSquaredSvm.fit(as_bags(counts), targets, weights=weights)
