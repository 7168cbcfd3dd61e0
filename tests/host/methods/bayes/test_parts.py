"""Interest points and the CRF."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.host.features.boxes import centres
from eded.host.features.interest.descriptors import DIMENSIONS, mirror
from eded.host.features.interest.extractor import InterestPoints
from eded.host.methods.bayes import crf
from eded.host.runtime.streams import around
from eded.host.video.gestures import RATE, gesture_clip
from tests.host.methods.bayes import videos

quickly = settings(max_examples=15, deadline=None, derandomize=True)


def joined(runs):
    runs = list(runs)
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def points_of(clip):
    return joined(InterestPoints().extract(clip, RATE))


@quickly
@given(st.integers(0, 7), st.integers(0, 3), st.integers(0, 3))
def test_neighbours_are_padded_with_the_ends(count, before, after):
    expected = [
        [min(max(n + d, 0), count - 1) for d in range(-before, after + 1)] for n in range(count)
    ]
    assert list(around(range(count), before, after)) == expected


def test_points_lie_on_a_steadily_moving_square_and_not_on_a_still_one():
    frames = videos.paste(videos.perform("right", 0), [(120, 20)] * videos.FRAMES, 1)
    found = points_of(frames)
    corners = videos.path((40, 60), [("right", videos.FRAMES)])[found["times"]]
    inside = centres(found["cuboids"]) * (160, 120) - corners
    assert len(inside) > 30
    assert ((inside >= 0) & (inside <= videos.SIDE)).all()


def test_a_mirrored_clip_has_the_mirrored_descriptors():
    clip = gesture_clip("swipe-left", 0, frames=12, size=(180, 144))
    plain, flipped = points_of(clip), points_of(clip[..., ::-1])
    assert len(plain["times"]) == len(flipped["times"]) > 20
    own, theirs = plain["descriptors"].astype(float), flipped["descriptors"].astype(float)
    assert np.median(abs(mirror(own) - theirs).mean(axis=1)) < abs(own - theirs).mean() / 5
    assert (mirror(mirror(own)) == own).all()


def test_a_descriptor_hardly_depends_on_the_backdrop():
    def usual(way, seed):
        random = np.random.default_rng(seed)
        backdrop = random.integers(0, 70, (15, 20)).repeat(8, 0).repeat(8, 1) * (seed > 0)
        frames = random.normal(backdrop + 10, 1.5, (videos.FRAMES, 120, 160)).astype(np.uint8)
        videos.paste(frames, videos.path((60, 60), [(way, videos.FRAMES)]), 0)
        return points_of(frames)["descriptors"].mean(axis=0)

    bare = usual("right", 0)
    assert np.linalg.norm(usual("right", 1) - bare) < np.linalg.norm(usual("up", 0) - bare) / 6


@quickly
@given(
    st.sampled_from([32, 33, 101, 700]),
    st.sampled_from([32, 47, 400]),
    st.integers(7, 12),
    st.integers(1, 3),
)
def test_any_size_of_frame_and_run_gives_the_same_valid_points(width, height, count, steps):
    clip = np.random.default_rng(0).integers(0, 256, (count, height, width), np.uint8)
    clip[:, : height // 2] //= np.arange(1, count + 1, dtype=np.uint8)[:, None, None]
    extractor, whole = InterestPoints(), points_of(clip)
    for name, array in joined(extractor.extract(clip, RATE, steps)).items():
        assert np.array_equal(array, whole[name])
    assert whole["descriptors"].shape == (len(whole["times"]), DIMENSIONS)
    assert (abs(centres(whole["cuboids"]) - 0.5) < 0.5).all()
    assert (whole["times"] < count).all()


def test_the_crf_drops_a_stray_point_and_fills_a_gap():
    random = np.random.default_rng(0)
    places = np.repeat([[0.1, 0.4], [0.7, 0.4]], 20, axis=0) + random.uniform(0, 0.05, (40, 2))
    cuboids, times = np.hstack([places, np.full((40, 2), 0.2)]), random.integers(0, 8, 40)
    chances = np.repeat([0.8, 0.02], 20)
    chances[[0, 20]] = 0.02, 0.6
    beliefs = crf.marginals(chances, crf.couplings(cuboids, times))
    assert (beliefs > 0.5).tolist() == [True] * 20 + [False] * 20


@pytest.mark.parametrize(("shift", "later"), [(0.5, 0), (0, 16)])
def test_points_far_apart_in_space_or_time_are_not_coupled(shift, later):
    cuboids = np.array([[0, 0, 0.2, 0.2], [0.02, 0, 0.2, 0.2], [shift, 0, 0.2, 0.2]])
    costs = crf.couplings(cuboids, np.array([0, 0, later]))
    assert costs[0, 1] == pytest.approx(costs[1, 0])
    assert costs[0, 1] > 0
    assert not costs[2].any()
