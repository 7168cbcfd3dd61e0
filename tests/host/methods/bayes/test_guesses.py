"""Guessing the classes of unlabelled clips, from their words."""

import numpy as np

from eded.host.methods.bayes.guesses import UNKNOWN, fit_svm, guess_classes
from eded.host.methods.bayes.model import as_bags

KNOWN, HANDED = np.arange(4), np.ones(4, bool)


def clips(classes, random):
    """Each class favours its own words, but one clip has too few points to show which."""
    tastes = np.random.default_rng(0).dirichlet([2] * 128, len(KNOWN))
    return random.poisson(60 * tastes[classes]).astype(float)


def accuracy(counts, guesses, random):
    truth = KNOWN.repeat(200)
    margins = fit_svm(counts, KNOWN, guesses, HANDED).margins(as_bags(clips(truth, random)))
    return np.mean(margins.argmax(axis=1) == truth)


def test_unlabelled_clips_raise_the_accuracy_of_one_clip_a_class():
    random = np.random.default_rng(1)
    counts = clips(np.tile(KNOWN, 21), random)
    guesses, _ = guess_classes(counts, KNOWN, HANDED)
    alone = accuracy(counts, np.full(80, UNKNOWN), random)
    assert accuracy(counts, guesses, random) > alone + 0.1


def test_a_wrong_guess_is_not_learned_by_heart():
    counts = np.vstack([np.eye(4), np.eye(4)[:1] + 0.3]) * 100
    svm = fit_svm(counts, KNOWN, np.array([3]), HANDED)
    assert svm.margins(as_bags(counts)).argmax(axis=1).tolist() == [0, 1, 2, 3, 0]


def test_no_class_takes_over_and_a_clip_without_points_gets_none():
    counts = 100 * np.vstack([np.eye(4), np.zeros(4), np.eye(4)[[0] * 9]])
    guesses, _ = guess_classes(counts, KNOWN, HANDED)
    assert guesses[0] == UNKNOWN
    assert guesses[guesses != UNKNOWN].tolist() == [0, 0]
