"""The SVMs, on vectors whose classes are known."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from eded.host.methods.trajectories.least_squares import balanced_duals

CLASSES = np.arange(4)


def vectors(targets, random):
    """Long and mostly noise, as Fisher vectors are."""
    return random.normal(0, 1, (len(targets), 1000)) + 7 * np.eye(1000)[targets]


def margins(known, targets, new, none):
    duals, bias = balanced_duals(known @ known.T, targets, none)
    return new @ known.T @ duals.T + bias


@pytest.mark.parametrize("seed", range(3))
def test_an_action_with_few_distinct_clips_is_found_however_often_they_repeat(seed):
    random, targets = np.random.default_rng(seed), CLASSES.repeat([4, 40, 40, 40])
    repeated = np.repeat(range(len(targets)), np.where(targets == 0, 10, 1))
    known, wanted = vectors(targets, random)[repeated], CLASSES.repeat(200)
    found = margins(known, targets[repeated], vectors(wanted, random), CLASSES < 0).argmax(axis=1)
    assert (found == wanted).reshape(4, -1).mean(axis=1).min() > 0.6


def test_the_class_none_is_not_scaled_down_for_its_many_clips():
    random, targets = np.random.default_rng(0), CLASSES.repeat([5, 5, 5, 60])
    known, new = vectors(targets, random), vectors(CLASSES, random)
    unit = np.mean(np.sum(known**2, axis=1))
    peer = KernelRidge(0.03 * unit, kernel="poly", degree=1, gamma=1, coef0=unit)
    wanted = 2 * peer.fit(known, targets == 3).predict(new) - 1
    np.testing.assert_allclose(margins(known, targets, new, CLASSES == 3)[:, 3], wanted, atol=1e-3)
