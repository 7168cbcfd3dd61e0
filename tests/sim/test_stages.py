import numpy as np
import pytest

from eded import golden
from eded.golden import config as c
from eded.hdl.hardware import GRADES, Hardware
from eded.host.backends import open_backend
from eded.host.backends.device import Driver
from eded.host.deployment.verification import verify_each
from eded.sim.simulator import SimulatedDevice
from eded.sim.taps import TAPS
from tests import scenes
from tests.sim.builds import EAGER, SMALL, model_for, plain

BUILDS = {Hardware.speed: Hardware(), **SMALL}


@pytest.mark.parametrize("speed", GRADES)
def test_one_build_is_golden_at_every_stage_for_any_size_and_model(speed):
    device = SimulatedDevice(BUILDS[speed], tapping=True)
    upright = BUILDS[speed].width
    keen = {"edge_threshold": 0, "change_threshold": 0, "min_patch_bits": 1, "prototypes": 1}
    for model, clips in [
        (
            model_for(scenes.shaking(12, 40, 64), classes=4),
            [scenes.shaking(12, 40, 64), scenes.moving(9, 32, 40), scenes.blank(7, 32, 32)],
        ),
        (
            model_for(scenes.noise(7, 40, 56), classes=2, seed=1, **keen),
            [scenes.noise(8, 40, 56), scenes.saturated(9, 32, 48)],
        ),
        (
            model_for(
                scenes.moving(9, 32, 48),
                background="ded",
                stabilise=False,
                prototypes=7,
                deflicker=True,
            ),
            [scenes.shaking(9, 32, 48, seed=1)],
        ),
        (
            model_for(
                scenes.flickering(9, 40, 64),
                adapt=True,
                deflicker=True,
                portrait=True,
                row_gain=True,
            ),
            [scenes.flickering(9, 32, 32), scenes.flickering(9, upright, 40, seed=1)],
        ),
    ]:
        driver = Driver(device, model.config, model.parameters)
        for clip in clips:
            result = driver.run(clip)
            trace = list(golden.describe(clip, model.config))
            for stage in TAPS:
                wanted = np.concatenate([output for name, output in trace if name == stage], None)
                np.testing.assert_array_equal(device.tapped(stage), wanted, stage)
            assert plain(result) == plain(golden.recognise(clip, model.config, model.parameters))
            assert (result.label is not None) == clip.any()


def test_full_size_noise_stalls_the_input_and_loses_nothing():
    clip = scenes.noise(9, Hardware.height, Hardware.width)
    model = model_for(clip, Hardware.classes, prototypes=Hardware.prototypes)
    noisy, still = verify_each(model, [clip, np.zeros_like(clip)], jobs=1)
    assert (noisy.difference, still.difference) == (None, None)
    assert noisy.pixels == still.pixels == clip.size
    assert noisy.clocks > 2 * still.clocks


@pytest.mark.parametrize(
    ("frames", "hop"), [(c.MIN_FRAMES - 1, 1), (c.MIN_FRAMES, 1), (14, 1), (15, 2), (15, 3)]
)
def test_each_hop_is_golden_and_comes_before_the_next_frame_is_read(frames, hop):
    clip, read = scenes.shaking(15, 40, 64), []
    model = model_for(clip, states=3, rule=EAGER | {"hop": hop})
    given = clip[:frames], model.config, model.parameters
    with open_backend("sim", model) as backend:
        results = backend.follow(read.append(frame) or frame for frame in clip[:frames])
        hops, times = zip(*((plain(result), len(read)) for result in results), strict=True)
        assert plain(backend.run(clip[:frames])) == plain(golden.recognise(*given))
    assert list(hops) == [plain(result) for result in golden.detect(*given)]
    assert list(times) == [*range(5 + 2 * hop, frames + 1, 2 * hop), frames]
    assert any(label is not None for *_, label in hops) == (frames >= c.MIN_FRAMES)


def test_a_long_clip_never_has_more_results_waiting_than_the_link_holds():
    clip = scenes.moving(90, 32, 32)
    model = model_for(clip[:9], prototypes=Hardware.prototypes, states=2)
    with open_backend("sim", model) as backend:
        result = backend.run(clip)
    assert plain(result) == plain(golden.recognise(clip, model.config, model.parameters))
