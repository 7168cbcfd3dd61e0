import numpy as np
import pytest

from eded.golden import config as c
from eded.hdl.motion import Motion
from tests import scenes
from tests.hdl.harness import Case, beats, cases, check, every_speed, settings, small
from tests.hdl.test_background import edge_pairs
from tests.scenes import outputs


@every_speed
def test_cell_codes_are_golden(speed, tmp_path):
    core = Motion(small(speed))

    def describe(config, clip):
        clip = clip[-2:]
        return edge_pairs(core.i, config, clip), beats(core.o, code=outputs(clip, config, "codes"))

    check(core, cases(3, describe), tmp_path)


@pytest.mark.parametrize("constant", ["MIN_CELL_PIXELS", "MIN_ORIENTATION_PIXELS"])
def test_the_counts_follow_the_golden_constants(constant, monkeypatch, tmp_path):
    core, config, clip = Motion(small()), c.Config(edge_threshold=200), scenes.noise(2, 32, 32)
    (usual,) = outputs(clip, config, "codes")
    monkeypatch.setattr(c, constant, 5)
    (codes,) = outputs(clip, config, "codes")
    assert (codes != usual).any()
    sent = edge_pairs(core.i, config, clip)
    check(core, [Case(sent, beats(core.o, code=codes), settings(config, clip))], tmp_path)


def test_busy_cells_share_only_the_columns_that_their_blocks_have_in_common(tmp_path):
    core, config = Motion(small(5)), c.Config(edge_threshold=255, change_threshold=45)
    clip = scenes.noise(2, 32, 64)
    (codes,) = outputs(clip, config, "codes")
    gaps = {gap for row in codes for gap in np.diff(np.flatnonzero(row))}
    assert gaps >= {1, 2, 3, 4}
    sent = edge_pairs(core.i, config, clip)
    check(core, [Case(sent, beats(core.o, code=codes), settings(config, clip))], tmp_path)
