from itertools import pairwise

import numpy as np
import pytest

from eded.golden import Config
from eded.golden import config as c
from eded.golden.camera import camera_shift
from eded.hdl.camera import Profiles, ShiftSearch
from tests import scenes
from tests.hdl.harness import Case, beats, cases, check, every_lane_count, settings, small


def profiles(port, clip):
    width = c.strip_width(clip.shape[2])
    sums = [
        strip.sum(axis, dtype=int) >> dropped
        for frame in clip
        for axis, dropped in [(1, c.ROW_SUM_SHIFT), (0, c.COLUMN_SUM_SHIFT)]
        for strip in (frame[:, :width], frame[:, -width:])
    ]
    last = np.concatenate([np.arange(len(row)) == len(row) - 1 for row in sums])
    return beats(port, sum=np.concatenate(sums), last=last)


@every_lane_count
def test_profiles_are_the_sums_of_both_strips(speed, tmp_path):
    core = Profiles(small(speed))

    def describe(_, clip):
        return beats(core.i, pixels=clip), profiles(core.o, clip)

    clip = scenes.noise(3, 32, 56)  # its strips are an odd number of cells wide
    check(
        core, [*cases(1, describe), Case(*describe(None, clip), settings(Config(), clip))], tmp_path
    )


@pytest.mark.parametrize("row_gain", [False, True])
def test_the_search_finds_the_golden_shift(row_gain, tmp_path):
    core = ShiftSearch(small(width=96, height=64))
    shaken = scenes.moving(40, 64, 96, shake=3)
    faint = shaken // 24  # gains near the margin
    # A horizon rises near the top: a gain of just the margin, then a tie between four shifts.
    close = scenes.blank(4, 64, 96)
    close[0, 5:], close[1, 4:], close[2, 5:], close[3, 4:] = 3, 3, 4, 4
    clip = np.concatenate([shaken, faint, close, scenes.noise(3, 64, 96), scenes.blank(1, 64, 96)])
    # The memory starts blank, and the run that is cut short must leave it so.
    blank = np.zeros_like(clip)
    clip = np.concatenate([blank, clip])
    pairs = pairwise([clip[0], *clip])
    dy, dx = np.transpose([camera_shift(now, old, row_gain) for old, now in pairs])
    assert set(dy) == set(dx) == set(c.SHIFTS)
    case = Case(
        profiles(core.i, clip),
        beats(core.o, dy=dy, dx=dx),
        settings(Config(row_gain=row_gain), clip),
    )
    check(core, [case], tmp_path)
