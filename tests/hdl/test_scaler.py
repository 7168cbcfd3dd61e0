import numpy as np
import pytest

from eded.golden import Config
from eded.golden.scaler import MAX_FACTOR, Scaling, scale
from eded.hdl.axi.scaler import StreamScaler
from tests import scenes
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
