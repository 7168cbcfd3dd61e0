import numpy as np
import pytest
from amaranth.sim import Simulator

from eded.golden import Config
from eded.golden.scaler import MAX_FACTOR, Scaling, scale
from eded.hdl.axi.control import SETTING_REGISTERS, Control
from eded.hdl.axi.registers import reset_values
from eded.hdl.axi.scaler import StreamScaler
from tests import scenes
from tests.hdl.axi_benches import BAKED, CONFIG, HARDWARE
from tests.hdl.harness import Case, beats, check


@pytest.mark.parametrize(
    ("scaling", "lanes"),
    [
        (Scaling(1, 8, 4, 8, 4), 1),
        (Scaling(3, 8, 2, 29, 9), 4),
        (Scaling(MAX_FACTOR - 1, 2, 1, 31, 16), 2),
    ],
)
def test_scaled_frames_are_golden(scaling, lanes, tmp_path):
    core, size = StreamScaler(scaling, lanes), (scaling.sensor_height, scaling.sensor_width)

    def case(seed):
        clip = [*scenes.noise(1, *size, seed), np.full(size, 255)]
        wanted = [scale(frame, scaling) for frame in clip]
        return Case(2 * beats(core.i, pixels=clip), 2 * beats(core.o, pixels=wanted))

    check(core, map(case, range(3)), tmp_path)


@pytest.mark.parametrize(
    ("camera", "wanted"),
    [((1920, 1080), (12, 160, 88)), ((480, 640), (6, 80, 104)), ((2560, 40), (1, 160, 40))],
)
def test_a_camera_is_reduced_as_little_as_fits(camera, wanted):
    assert Scaling.within(Config(), *camera) == Scaling(*wanted, *camera)


@pytest.mark.parametrize(("width", "refused"), [(32, 0), (40, 1)])
def test_no_size_fits_but_the_one_that_the_scaler_gives(width, refused):
    scaling = Scaling.within(CONFIG, 64, 64)
    control, values = Control(HARDWARE, 0, scaling), reset_values(HARDWARE, CONFIG, BAKED, scaling)

    async def bench(context):
        for name in SETTING_REGISTERS:
            context.set(getattr(control, name), values.get(name, {}))
        context.set(control.size.width, width)
        await context.tick()
        context.set(control.command.load, 1)
        assert context.get(control.refused) == refused

    simulator = Simulator(control)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
