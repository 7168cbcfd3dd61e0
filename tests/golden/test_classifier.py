from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from eded.golden import Parameters, Rule, classify
from eded.golden import config as c
from eded.golden.classifier import soft_maximum


def parameters(weights, bias, **rule):
    prototypes = np.zeros((np.shape(weights)[-1], 4, 4, 3), np.uint16)
    return Parameters(prototypes, np.int8(weights), np.int32(bias), Rule(**rule))


SMALL = parameters([[[1, -2]], [[3, 0]], [[0, 4]]], [[5], [-6], [0]])
# Class 0 is prototype 0 and then prototype 1, and class 1 is the reverse.
ORDERED = parameters([[[99, 0], [0, 99]], [[0, 99], [99, 0]]], np.zeros((2, 2)), whole_clips=False)
FIRST, SECOND, STILL = np.int32([[999, 0], [0, 999], [0, 0]])


@pytest.mark.parametrize(
    ("matches", "scores", "label"),
    [([1, 5], [-4, -3, 20], 2), ([10, 6], [3, 24, 24], 1), ([0, 0], [5, -6, 0], None)],
)
def test_the_first_top_score_wins_unless_nothing_matched(matches, scores, label):
    result = classify([np.int32(matches)], SMALL)
    assert (result.scores.tolist(), result.label) == (scores, label)


@pytest.mark.parametrize(("match", "label"), [(63, None), (64, 2)])
def test_a_label_needs_a_score_of_at_least_the_threshold(match, label):
    strict = replace(SMALL, rule=Rule(label_threshold=256))
    assert classify([np.int32([0, match])], strict).label == label


def test_the_same_strokes_in_another_order_are_another_class():
    assert classify([FIRST, SECOND], ORDERED).label == 0
    assert classify([SECOND, FIRST], ORDERED).label == 1


def test_still_hops_change_nothing_and_the_matches_are_the_best_of_all():
    brisk = classify([FIRST, SECOND], ORDERED)
    halting = classify([STILL, FIRST, STILL, STILL, SECOND, STILL], ORDERED)
    assert halting.scores.tolist() == brisk.scores.tolist()
    assert halting.matches.tolist() == [999, 999]
    assert classify([STILL], ORDERED).scores.tolist() == [0, 0]


def test_the_soft_maximum_is_symmetric_and_within_a_fifth_of_a_nat_of_the_true_one():
    one, other = np.random.default_rng(0).integers(-4 * c.NAT, 4 * c.NAT, (2, 9999))
    soft, exact = soft_maximum(one, other), c.NAT * logsumexp([one / c.NAT, other / c.NAT], axis=0)
    assert np.array_equal(soft, soft_maximum(other, one))
    assert (soft >= np.maximum(one, other)).all()
    assert abs(soft - exact).max() < c.NAT / 5


@pytest.mark.parametrize("states", [1, c.MAX_STATES])
def test_the_largest_model_cannot_overflow_however_long_the_clip(states):
    count, bias = c.MAX_PROTOTYPES // states, c.MAX_BIAS // states
    largest = parameters(
        np.full((2, states, count), [[[-128]], [[127]]]),
        np.full((2, states), [[-bias], [bias]]),
        whole_clips=False,
    )
    hop = np.full(count, c.MAX_MATCH)
    once = np.array([-128 * 4096 * 1536 - 2**30, 127 * 4096 * 1536 + 2**30])
    assert classify([hop], largest).scores.tolist() == once.tolist()
    gained = classify([hop] * 200, largest).scores - once
    assert (gained > 0).all() and (gained <= states * c.SOFT_RANGE).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weights": SMALL.weights.T}, "weights must be"),
        ({"weights": np.int16(SMALL.weights)}, "weights must be"),
        ({"prototypes": SMALL.prototypes[:0]}, "number of prototypes"),
        ({"bias": np.int32([0, 0, 0])}, "a column for each state"),
        ({"bias": np.int32([[0]])}, "number of classes"),
        ({"bias": np.zeros((3, 5), np.int32)}, "number of states"),
        ({"bias": np.int32([[0], [0], [2**30 + 1]])}, "biases must add up"),
        ({"bias": np.int32([[0], [0], [-(2**31)]])}, "biases must add up"),
        ({"rule": Rule(opposites=(1, 0))}, "an entry for each class"),
        ({"rule": Rule(none=3)}, "a class in the rule"),
    ],
)
def test_parameters_that_hardware_cannot_hold_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        replace(SMALL, **change)
