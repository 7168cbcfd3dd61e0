"""Trajectories and their descriptors, on motion that is known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from eded.host.encoding.fisher import Mixture
from eded.host.features.trajectories import descriptors as d
from eded.host.features.trajectories import histograms as h
from eded.host.features.trajectories.camera import camera_motion
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.features.trajectories.tvl1 import tvl1_flow
from eded.host.features.working import moved

seeded = settings(max_examples=15, deadline=None, derandomize=True)

WARPING = Trajectories("tvl1", warp=True)


def texture(seed, shape):
    coarse = np.random.default_rng(seed).integers(0, 256, (shape[0] // 6, shape[1] // 6), np.uint8)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def scene(pan, frames=10, plain=False):
    """A square that moves 4 pixels down a frame, before a scene that moves `pan` to the left."""
    behind, square = texture(0, (240, 400)) * (not plain), texture(1, (72, 72))
    clip = np.array([behind[:, pan * n : pan * n + 320] for n in range(frames)])
    for n, frame in enumerate(clip):
        frame[40 + 4 * n : 112 + 4 * n, 150 - pan * n : 222 - pan * n] = square
    return clip


def on_square(extractor, clip):
    """The share of the weight that starts on the square, and those trajectories' mean move."""
    (run,) = extractor.extract(clip, 25)
    paths = run["paths"].astype(float) * (320, 240)
    inside = (abs(paths[:, 0] - (186, 76)) < 44).all(axis=1)
    moves = np.median(np.diff(paths[inside], axis=1), axis=(0, 1))
    return run["weights"][inside].sum() / run["weights"].sum(), moves


@pytest.mark.parametrize(
    "how",
    [
        *({"flow": flow} for flow in ("tvl1", "dis", "farneback", "eded")),
        {"tracker": "klt"},
        {"tracker": "sift"},
    ],
)
def test_every_flow_and_tracker_follows_a_moving_square(how):
    share, moves = on_square(replace(WARPING, **how), scene(pan=0))
    assert share > 0.75
    np.testing.assert_allclose(moves, (0, 4), atol=0.5)


@pytest.mark.parametrize("extractor", [WARPING, Trajectories()])
def test_the_cameras_motion_is_taken_out(extractor):
    share, moves = on_square(extractor, scene(pan=3))
    assert share > 0.75
    np.testing.assert_allclose(moves, (-3, 4), atol=0.5)  # paths stay in the picture's terms
    assert on_square(replace(extractor, camera=False), scene(pan=3))[0] < 0.3


def test_an_actor_before_a_plain_wall_is_not_taken_for_the_cameras_motion():
    clip = scene(pan=0, plain=True)
    (found,), (wanted,) = (replace(WARPING, camera=on).extract(clip, 25) for on in (True, False))
    assert len(found["times"]) > 100
    np.testing.assert_equal(found, wanted)


@seeded
@given(
    st.integers(48, 130),
    st.integers(48, 170),
    st.tuples(*[st.floats(-3, 3)] * 2),
    st.integers(-8, 8),
)
def test_tvl1_finds_a_shift_at_any_size_though_the_exposure_changes(height, width, shift, light):
    before = texture(0, (height, width)) // 2 + 64
    matrix = np.column_stack([np.eye(2), shift])
    after = cv2.warpAffine(before, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
    flow = tvl1_flow(before, (after.astype(int) + light).astype(np.uint8))
    assert np.median(abs(flow - shift)) < 0.25


@pytest.mark.parametrize(("degrees", "zoom", "pan"), [(0, 1, 0), (1, 1, -1.5), (-0.5, 1.02, 1)])
def test_the_cameras_roll_zoom_and_pan_are_found_behind_an_actor(degrees, zoom, pan):
    before, actor = texture(0, (60, 80)), texture(1, (36, 24))
    wanted = np.vstack([cv2.getRotationMatrix2D((40, 30), degrees, zoom), [0, 0, 1]])
    wanted[0, 2] += pan
    after = cv2.warpPerspective(before, wanted, (80, 60), borderMode=cv2.BORDER_REFLECT)
    before[10:46, 20:44] = after[12:48, 20:44] = actor
    corners = np.float32([[5, 5], [75, 5], [5, 55], [75, 55]])
    found = camera_motion(before, after)
    np.testing.assert_allclose(moved(corners, found), moved(corners, wanted), atol=0.3)


@pytest.mark.parametrize("shape", [(32, 2048), (2048, 32), (33, 47)])
def test_noise_of_any_shape_gives_finite_paths(shape):
    noise = np.random.default_rng(0).integers(0, 256, (4, *shape), np.uint8)
    (run,) = WARPING.extract(noise.repeat(3, axis=0), 25)
    assert np.isfinite(run["paths"]).all() and np.isfinite(run["weights"]).all()


def test_a_still_clip_has_none_and_a_long_one_comes_in_runs():
    assert [len(run["times"]) for run in WARPING.extract(scene(0)[[0] * 10], 25)] == [0]
    runs = list(WARPING.extract(scene(0)[[*range(10), *range(8, 0, -1)] * 4], 25))
    assert len(runs) == 2
    assert np.unique(np.concatenate([run["times"] for run in runs])).tolist() == [*range(0, 61, 3)]


@seeded
@given(st.floats(0, 2 * np.pi), st.floats(0.5, 5))
def test_a_flow_is_split_between_the_two_directions_beside_it(angle, speed):
    vector = speed * np.float32([np.cos(angle), np.sin(angle)])
    totals = h.running_sums(np.zeros((32, 32), np.uint8), np.tile(vector, (16, 16, 1)))[-1, -1]
    weights, angles = totals[h.HOF : h.STILL] / 256, np.arange(h.BINS) * np.pi / 4
    np.testing.assert_allclose(
        [weights @ np.cos(angles), weights @ np.sin(angles)], vector, atol=1e-3
    )
    assert not weights[np.cos(angles - angle) < 0.7].any()
    assert not totals[: h.HOF].any()  # even motion has no boundary


@seeded
@given(st.integers(0, 1000))
def test_mirrored_descriptors_are_those_of_the_mirrored_video(seed):
    random = np.random.default_rng(seed)
    frames = random.integers(0, 256, (d.LENGTH, 48, 64), np.uint8)
    flows = random.normal(0, 1, (d.LENGTH, 24, 32, 2)).astype(np.float32)
    paths = random.uniform(0, 48, (d.LENGTH + 1, 5, 2)).astype(np.float32)

    def described(frames, flows, paths):
        pairs = [
            FramePair(f.copy(), f, w.copy(), False) for f, w in zip(frames, flows, strict=True)
        ]
        return d.describe(pairs, paths, np.diff(paths, axis=0), np.full(5, 32, np.float32))

    flip = np.float32([-1, 1])
    plain = described(frames, flows, paths)
    mirrored = described(
        frames[..., ::-1], flows[:, :, ::-1] * flip, paths * flip + np.float32([64, 0])
    )
    for name, part in d.CHANNELS.items():
        assert abs(d.mirrored(name, plain[:, part]).astype(int) - mirrored[:, part]).max() <= 1, (
            name
        )


@seeded
@given(st.integers(0, 1000))
def test_a_fisher_vector_follows_its_definition_and_a_mirror_swaps_its_halves(seed):
    random, signs = np.random.default_rng(seed), np.float32([1, -1, -1])
    mixture = Mixture.fit(random.normal(0, 1, (300, 3)).astype(np.float32), signs, 6, random)
    points, ones = random.normal(0.5, 1, (40, 3)).astype(np.float32), np.ones(40, np.float32)
    peer = GaussianMixture(6, covariance_type="diag")
    peer.weights_, peer.means_ = mixture.weights, mixture.means
    peer.precisions_cholesky_ = mixture.variances**-0.5
    offsets = (points[:, None] - mixture.means) * peer.precisions_cholesky_
    pulls = np.einsum(
        "nk,snkd->ksd", peer.predict_proba(points), [offsets, (offsets**2 - 1) / 2**0.5]
    )
    wanted = abs(pulls / np.sqrt(mixture.weights)[:, None, None]).ravel()
    vector = mixture.vector(mixture.sums(points, ones))
    np.testing.assert_allclose(vector**2, wanted / wanted.sum(), atol=1e-4)
    mirrored = mixture.vector(mixture.sums(points * signs, ones))
    np.testing.assert_allclose(mirrored, np.roll(vector, len(vector) // 2), atol=5e-3)
