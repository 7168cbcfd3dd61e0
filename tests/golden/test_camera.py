from itertools import pairwise, product

import numpy as np
import pytest

from eded.golden.camera import align, camera_shift
from tests import scenes

WALL = scenes.noise(1, 44, 57)[0].repeat(3, 0).repeat(3, 1)[:128, :168] // 2


def view(dy, dx):
    return WALL[4 + dy : 124 + dy, 4 + dx : 164 + dx]


def test_shifts_are_found_and_a_missed_one_is_left_at_zero():
    shifts = np.array(list(product(range(-4, 5), repeat=2)))
    found = np.array([camera_shift(view(*shift), view(0, 0)) for shift in shifts])
    # A long shift along one axis brings new pixels into the sums for the other.
    missed = found != shifts
    assert not missed[abs(shifts[:, ::-1]) < 4].any()
    assert not found[missed].any()


def test_a_change_of_exposure_hides_no_shift_and_makes_none():
    assert camera_shift(view(2, -3) + 90, view(0, 0)) == (2, -3)
    assert camera_shift(view(0, 0) + 90, view(0, 0)) == (0, 0)


def test_rolling_bands_hide_no_shift_and_make_none():
    def shelves(dy, rolled):
        y, x = np.ogrid[:120, :160]
        wall = 130 + x / 5 + 30 * ((y + dy) % 40 < 20)
        return (wall * (1 + 0.15 * np.sin((y + rolled) / 7))).round().astype(np.uint8)

    assert camera_shift(shelves(0, 3), shelves(0, 0), row_gain=False) == (3, 0)
    for dy in (0, -2):
        assert camera_shift(shelves(dy, 3), shelves(0, 0), row_gain=True) == (dy, 0)


def false_shifts(left, noise):
    """The share of frames given a shift, as an object moves before a plain wall."""
    clip = np.random.default_rng(0).normal(128, noise, (100, 120, 160)).round().astype(np.uint8)
    for t, frame in enumerate(clip):
        step = abs(t % 14 - 7)
        frame[20 + 2 * step :, left + 3 * step :][:70, :28] = 2 * WALL[:70, :28]
    return np.mean([camera_shift(now, old) != (0, 0) for old, now in pairwise(clip)])


@pytest.mark.parametrize("left", [0, 60, 110])
def test_an_object_on_a_blank_wall_is_never_the_camera(left):
    assert false_shifts(left, noise=0) == 0


@pytest.mark.parametrize("noise", [1, 4, 8])
@pytest.mark.parametrize("left", [0, 60, 110])
def test_an_object_on_a_noisy_wall_is_mostly_not_the_camera(left, noise):
    assert false_shifts(left, noise) < 0.3


# A horizon rises a row. In the middle, no shift costs twice its contrast. Near the top, where only
# the old one is compared, it costs the contrast once, and shifts 1 to 4 tie at no cost.
@pytest.mark.parametrize(("row", "contrast", "dy"), [(16, 4, 0), (16, 5, 1), (5, 9, 0), (5, 10, 1)])
def test_a_shift_must_save_an_eighth_and_more_than_8(row, contrast, dy):
    before, now = np.zeros((2, 32, 32), np.uint8)
    before[row:], now[row - 1 :] = contrast, contrast
    assert camera_shift(now, before) == (dy, 0)


def test_pixels_that_the_last_frame_lacks_come_from_this_one():
    before, now = np.arange(9).reshape(3, 3), np.arange(10, 19).reshape(3, 3)
    assert align(now, before, (1, -1)).tolist() == [[10, 3, 4], [13, 6, 7], [16, 17, 18]]
