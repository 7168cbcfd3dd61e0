"""How many clocks the cores take, on easy scenes and on the worst."""

from dataclasses import replace

import numpy as np
import pytest

from eded import golden
from eded.boards import find_board
from eded.boards.fitting import design_for
from eded.hdl import worst_case
from eded.hdl.hardware import Hardware
from eded.host.backends.device import Driver
from eded.sim.direct import DirectPipeline
from eded.sim.simulator import SimulatedDevice
from tests import scenes
from tests.sim.builds import SMALL, model_for, plain

KEEN = {"edge_threshold": 0, "change_threshold": 0, "min_patch_bits": 1}
FRAMES = 21


def filling(hardware, clip, **settings):
    """A model that fills the build."""
    sizes = {"prototypes": hardware.prototypes, "states": hardware.states}
    return model_for(clip[:9], hardware.classes, **sizes, **settings)


@pytest.mark.parametrize("speed", [1, 3, 4])
def test_the_worst_scene_comes_near_the_bound_and_stays_within_it(speed):
    hardware, clip = SMALL[speed], scenes.noise(FRAMES, 40, 64)
    model = filling(hardware, clip, **KEEN)
    driver = Driver(SimulatedDevice(hardware), model.config, model.parameters)
    driver.run(clip)
    assert 0.4 < driver.clocks() / FRAMES / worst_case.frame_clocks(hardware, 64, 40) <= 1


def test_the_largest_board_keeps_its_pace_and_its_bound_at_full_size():
    board, size = find_board("ulx3s-85f"), (Hardware.height, Hardware.width)
    hardware = replace(design_for(board, board.config, 10).hardware, classes=10)
    actor, noise = scenes.blank(4 * FRAMES, *size), scenes.noise(FRAMES, *size)
    actor[:, 40:80, 60:76] = np.resize(noise[:, :40, :16], (len(actor), 40, 16))
    model = filling(hardware, noise, **KEEN)
    pipeline = DirectPipeline(hardware, model.config, model.parameters)

    _, clocks = pipeline.run(actor)
    assert actor.size / clocks * board.clock_mhz >= 400
    result, clocks = pipeline.run(noise)
    assert 0.5 < clocks / FRAMES / worst_case.frame_clocks(hardware, *size[::-1]) <= 1
    assert plain(result) == plain(golden.recognise(noise, model.config, model.parameters))
