"""The guaranteed worst case, against the clocks that the worst scene takes."""

import pytest

from eded.hdl import worst_case
from eded.host.backends.device import Driver
from eded.sim.simulator import SimulatedDevice
from tests import scenes
from tests.sim.builds import SMALL, model_for

KEEN = {"edge_threshold": 0, "change_threshold": 0, "min_patch_bits": 1}
FRAMES = 21


@pytest.mark.parametrize("speed", [1, 3, 5])
def test_the_worst_scene_comes_near_the_bound_and_stays_within_it(speed):
    hardware, clip = SMALL[speed], scenes.noise(FRAMES, 40, 64)
    sizes = {"prototypes": hardware.prototypes, "states": hardware.states}
    model = model_for(clip[:9], hardware.classes, **sizes, **KEEN)
    driver = Driver(SimulatedDevice(hardware), model.config, model.parameters)
    driver.run(clip)
    assert 0.4 < driver.clocks() / FRAMES / worst_case.frame_clocks(hardware, 64, 40) <= 1
