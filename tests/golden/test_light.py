from dataclasses import replace

import numpy as np
import pytest

from eded.golden import Config
from eded.golden import config as c
from eded.golden.edges import edges
from eded.golden.light import deflicker, measure_contrast, scale_threshold
from tests import scenes

every_seed = pytest.mark.parametrize("seed", range(4))


def wall(rng, low=60, high=190):
    return rng.integers(low, high, (32, 64), np.uint8)


either_way = pytest.mark.parametrize("row_gain", [False, True])


@every_seed
def test_bands_of_light_are_removed_even_behind_an_actor(seed):
    rng = np.random.default_rng(seed)
    before = wall(rng, 20, 200)
    lit = (before * rng.uniform(0.75, 1.25, (32, 1))).round()
    now = lit.astype(np.uint8)
    now[:, c.BORDER : -c.BORDER] = rng.integers(0, 256, (32, 64 - 2 * c.BORDER))
    assert abs(deflicker(now, before, row_gain=True) - lit).max() <= 3
    assert abs(deflicker(now, before, row_gain=False) - lit).max() > 20


@every_seed
def test_without_the_gain_an_offset_is_removed_exactly(seed):
    rng = np.random.default_rng(seed)
    before = wall(rng)
    lit = (before + rng.integers(-60, 60, (32, 1))).astype(np.uint8)
    np.testing.assert_array_equal(deflicker(lit, before, row_gain=False), lit)


@every_seed
@either_way
def test_an_actor_at_one_end_is_not_taken_for_light(seed, row_gain):
    rng = np.random.default_rng(seed)
    before = wall(rng)
    for side in (slice(40), slice(-40, None)):
        now = before.copy()
        now[:, side] = rng.integers(0, 256, (32, 1))
        np.testing.assert_array_equal(deflicker(now, before, row_gain), before)


@pytest.mark.parametrize(
    ("left", "right", "by_offset", "by_gain"),
    [(5, 9, 5, 6), (9, 5, 5, 6), (-9, -5, -5, -6), (-5, 9, 0, 0), (9, -5, 0, 0), (1, 90, 1, 2)],
)
def test_a_row_moves_only_as_far_as_both_ends_agree(left, right, by_offset, by_gain):
    before = np.full((1, 32), 100, np.uint8)
    now = (before + np.repeat([left, right], 16)).astype(np.uint8)
    assert (deflicker(now, before, row_gain=False) == 100 + by_offset).all()
    assert (deflicker(now, before, row_gain=True) == 100 + by_gain).all()


@pytest.mark.parametrize(
    ("step", "limit", "row_gain"), [(50, 255, False), (-50, 0, False), (50, 255, True)]
)
def test_a_moved_row_stops_at_black_and_white(step, limit, row_gain):
    before = np.full((1, 48), 128, np.uint8)
    before[0, 24] = abs(limit - 10)
    assert deflicker(np.full_like(before, 128 + step), before, row_gain)[0, 24] == limit


@every_seed
@either_way
def test_deflickering_treats_left_and_right_alike(seed, row_gain):
    now, before = scenes.noise(2, 32, 40, seed)
    mirrored = deflicker(now[:, ::-1], before[:, ::-1], row_gain)
    np.testing.assert_array_equal(mirrored[:, ::-1], deflicker(now, before, row_gain))


@pytest.mark.parametrize(("spread", "contrast"), [(1, 1), (31, 1), (32, 2), (223, 7), (255, 8)])
def test_contrast_is_the_eighths_of_the_range_in_use(spread, contrast):
    now = np.zeros((32, 32), np.uint8)
    now[4, 4] = spread
    assert measure_contrast(now, np.zeros_like(now), 5) == contrast


@pytest.mark.parametrize(("change", "contrast"), [(1, 3), (2, 5), (3, 7), (4, 8), (-2, 5), (99, 8)])
def test_noise_keeps_the_contrast_of_a_flat_picture_up(change, contrast):
    before = np.full((32, 32), 100, np.uint8)
    assert measure_contrast(np.full_like(before, 100 + change), before, 1) == contrast


@every_seed
def test_a_repeated_frame_leaves_the_contrast_as_it_is(seed):
    frame = wall(np.random.default_rng(seed))
    assert [measure_contrast(frame, frame, last) for last in (1, 4, 8)] == [1, 4, 8]


def test_full_contrast_leaves_a_threshold_as_it_is():
    assert all(scale_threshold(value, c.FULL_CONTRAST) == value for value in range(256))


@every_seed
def test_a_frames_thresholds_come_from_the_frame_before(seed):
    clip = scenes.moving(3, 40, 64, seed) // 4
    clip[1, 4, 4] += 1  # so that it is no repeat, wherever the block is
    config = replace(Config(), adapt=True, stabilise=False)
    first, second = scenes.outputs(clip, config, "edges")
    contrast = measure_contrast(clip[1], clip[0], c.FULL_CONTRAST)
    assert contrast <= 2
    np.testing.assert_array_equal(first, edges(clip[0], config.edge_threshold))
    lowered = scale_threshold(config.edge_threshold, contrast)
    np.testing.assert_array_equal(second, edges(clip[1], lowered))
