"""The sampler against answers that are known exactly."""

from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import ndtr

from benchmarks.bayes import planted
from benchmarks.chains import effective_size, split_r_hat
from eded.host.methods.bayes import Options, sampler
from eded.host.methods.bayes.groups import Groups, count_weights
from eded.host.methods.bayes.problem import Problem


def label_weights(fitted, weights):
    """Every labelling of one group, and its weight [..., labelling]."""
    labellings = np.array(list(product([False, True], repeat=len(weights) - 1)))
    each = ndtr(np.where(labellings, fitted[..., None, :], -fitted[..., None, :]))
    return labellings, each.prod(axis=-1) * weights[labellings.sum(axis=1)]


def test_a_groups_labels_follow_their_exact_distribution():
    random, copies = np.random.default_rng(0), 40_000
    fitted, weights = np.float32([-1, 0.3, 1.2, -0.2]), np.array([3, 0, 1, 0.5, 2])
    drawn = Groups([weights] * copies).draw(np.tile(fitted, copies), random).reshape(copies, 4)
    _, exact = label_weights(fitted, weights)
    shares = np.bincount(drawn @ [8, 4, 2, 1], minlength=16) / copies
    assert shares == pytest.approx(exact / exact.sum(), abs=0.007)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(1, 64), min_size=1, max_size=4),
    st.floats(0.001, 0.999),
    st.floats(-30, 30),
)
def test_a_labelled_clip_always_has_a_positive_point(sizes, share, level):
    groups = Groups([count_weights(size, share) for size in sizes])
    drawn = groups.draw(np.full(sum(sizes), level, np.float32), np.random.default_rng(0))
    assert all(part.any() for part in np.split(drawn, np.cumsum(sizes)[:-1]))


def test_an_unlabelled_clip_follows_the_classifier():
    groups = Groups([count_weights(40, 0.5, probability=0.5)] * 2)
    fitted = np.float32([-3] * 40 + [-3, 3] * 20)
    drawn = groups.draw(fitted, np.random.default_rng(0))
    assert drawn.reshape(2, 40).any(axis=1).tolist() == [False, True]


def test_the_chain_reaches_the_posterior_that_weighting_the_prior_gives(monkeypatch):
    # Priors that so few points can move.
    for name, value in {"_TRIED": 2, "_A": 1.0, "_B": 8.0, "_MU": 2.0, "_NU": 2.0}.items():
        monkeypatch.setattr(sampler, name, value)
    random, count = np.random.default_rng(0), 300_000
    design = np.float32(
        [[1] * 8, [2, 2, 2, 0, 0, 0, 0, 0], [0, 1, 0, 1, 2, 2, 1, 2], [1, 0, 0, 1, 0, 1, 0, 0]]
    )
    by_count = np.array([0, 0.1, 0.5, 1, 0.2])

    used = random.random((count, 4)) < random.beta(1, 8, (count, 1))
    used[:, 0] = True
    spread = np.sqrt(2 / random.chisquare(2, (count, 1)))
    weights = used * spread * random.standard_normal((count, 4))
    fitted = weights @ design
    likelihood = label_weights(fitted[:, :4], by_count)[1].sum(1) * ndtr(-fitted[:, 4:]).prod(1)

    chain = list(islice(sampler.draws(design, Groups([by_count]), random), 100, 16_000))
    drawn = np.array([draw.weights for draw in chain])
    for of_prior, of_chain in (used, drawn != 0), (ndtr(fitted), ndtr(drawn @ design)):
        expected = np.average(of_prior, axis=0, weights=likelihood)
        assert of_chain.mean(axis=0) == pytest.approx(expected, abs=0.035)


@pytest.mark.parametrize("seed", range(3))
def test_planted_kernels_and_hidden_labels_are_found(seed):
    found = planted(np.random.default_rng(seed))
    assert found["true kernels in use"] > 0.9
    assert found["other kernels in use"] < 0.15
    assert found["hidden labels right"] > found["the same by the true model"] - 0.05


def test_default_chains_agree_although_many_kernels_would_do():
    random = np.random.default_rng(0)
    points = random.normal(0, 0.45, (1, 1024, 8)).astype(np.float32)
    points[0, :256:2, :2] += 0.8
    clips, others = np.split(points[:, :256], 4, axis=1), points[:, 256:]
    problem = Problem.pose(
        clips, [1] * 4, others, kernels=192, share=0.5, handed=True, random=random
    )
    chains = [[draw.weights for draw in problem.chain(Options().sweeps, random)] for _ in range(3)]
    assert np.median(split_r_hat(np.array(chains) @ problem.design[:, :256])) < 1.1


def test_the_diagnostics_know_an_autoregression_and_a_stray_chain():
    traces = lfilter([1], [1, -0.8], np.random.default_rng(0).standard_normal((4, 4000, 1)), axis=1)
    assert effective_size(traces) == pytest.approx(16_000 * 0.2 / 1.8, rel=0.2)
    assert split_r_hat(traces) < 1.01
    traces[0] += 3
    assert split_r_hat(traces) > 1.2
