"""Properties of the reusable parts, against plain formulas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.svm import SVC

from eded.golden.patches import mirror_patches
from eded.host.encoding.bags import bags, histograms, shares
from eded.host.encoding.codebook import learn_codebook
from eded.host.features import Features
from eded.host.methods.actoms.layout import Layout, carried
from eded.host.methods.actoms.learning import learn_prior
from eded.host.methods.intersection import fit_svm
from tests.host.methods.actoms.videos import FEATURES

quick = settings(max_examples=15, deadline=None, derandomize=True, database=None)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
layouts = st.builds(
    Layout,
    st.sampled_from(["actoms", "bag", "thirds"]),
    st.integers(2, 5),
    st.floats(0, 1),
    st.floats(0, 0.99),
)


@quick
@given(layouts, generators)
def test_a_bag_adds_up_to_one_wherever_it_lies(layout, random):
    counts = random.integers(0, 4, (random.integers(1, 30), 6))
    placement = layout.estimate(counts.sum(axis=1)) + random.uniform(-40, 40)
    vector = bags(layout.weights(placement, len(counts)), shares(counts, 2.0))
    assert vector.min() >= 0
    assert vector.reshape(layout.parts, 7).sum(axis=1) == pytest.approx(1 / layout.parts, abs=1e-5)


@quick
@given(layouts, st.integers(10, 200))
def test_estimated_actoms_span_even_motion(layout, length):
    activity = np.pad(np.full(length, 5), (3, 9))
    assert layout.extent(layout.estimate(activity)) == pytest.approx([3, 3 + length])


def test_overlap_widens_actoms_and_peakyness_sharpens_them():
    def middle(overlap, peakyness):
        return Layout("actoms", 3, overlap, peakyness).weights(np.array([20.0, 30, 50]), 70)[1]

    assert np.flatnonzero(middle(0, 0.5))[[0, -1]].tolist() == [25, 34]  # halfway to the nearer
    assert np.flatnonzero(middle(1, 0.5))[[0, -1]].tolist() == [20, 39]  # all the way
    assert middle(1, 0.99)[28:32].sum() > 0.9 > 0.3 > middle(1, 0)[28:32].sum()


def test_the_prior_keeps_both_of_two_rhythms():
    placements = np.array([[0, 5, 25]] * 30 + [[0, 20, 25]] * 10, float)
    candidates, chances = learn_prior(placements, np.random.default_rng(0))
    early = -candidates[:, 0] < candidates[:, 2]
    assert not candidates[:, 1].any()
    assert (chances[early].sum(), chances[~early].sum()) == pytest.approx((0.75, 0.25), abs=0.1)


@quick
@given(generators)
def test_the_tables_decide_as_the_kernel_does(random):
    # Squares of fifteenths are the levels themselves, so nothing is rounded.
    vectors = ((random.integers(0, 16, (50, 7)) / 15) ** 2).astype(np.float32)
    vectors[0], targets = 1, np.arange(40) % 3 - 1
    gram = np.minimum(vectors[:, None], vectors[:40]).sum(axis=-1)
    plain = SVC(C=2, kernel="precomputed", class_weight="balanced").fit(gram[:40], targets == 1)
    odds = logit(
        fit_svm(vectors[:40], targets, [], 2).probabilities(vectors[40:], np.ones(10, int))
    )
    assert np.corrcoef(odds, plain.decision_function(gram[40:]))[0, 1] > 0.9999


@quick
@given(generators)
def test_a_mirror_swaps_the_halves_of_the_codebook(random):
    steps = random.integers(0, 1 << 16, (5, 5, 6), np.uint16)
    mirrored = np.moveaxis(mirror_patches(np.moveaxis(steps, 0, -1)), -1, 0)
    (own,), (other,) = FEATURES.of_steps([steps]), FEATURES.of_steps([mirrored])
    codebook = learn_codebook(own["descriptors"], 8, FEATURES.mirror, 0)
    counts = histograms([own], codebook)
    np.testing.assert_equal(histograms([other], codebook), np.roll(counts, 4, axis=1))
    assert other["places"][:, 0].mean() == pytest.approx(1 - own["places"][:, 0].mean())


@quick
@given(generators, st.integers(1, 9))
def test_histograms_do_not_depend_on_how_features_come_in_runs(random, run):
    times, descriptors = random.integers(0, 20, 60), random.random((60, 3))
    codebook = learn_codebook(descriptors, 4, np.negative, 0)
    runs = [
        Features(
            times=times[own],
            places=descriptors[own, :2],
            descriptors=descriptors[own],
            until=min(20, start + run),
        )
        for start in range(0, 20, run)
        for own in [(start <= times) & (times < start + run)]
    ]
    wanted = np.zeros((11, 4), int)
    np.add.at(wanted, (times // 2, codebook.words(descriptors)), 1)
    np.testing.assert_equal(histograms(runs, codebook), wanted)


def test_actoms_are_carried_to_the_same_moments_of_a_slower_and_later_take():
    activity = np.array([900, 400, 0, 0, 100, 2500])
    other = np.pad(activity.repeat(2), (1, 0))
    assert carried(np.array([0.5, 1.5, 5.5]), activity, other) == pytest.approx(
        [2, 4, 12], abs=0.05
    )
