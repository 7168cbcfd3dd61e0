from dataclasses import replace
from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from eded.golden import DEFAULT, Config
from eded.hdl.hardware import Hardware
from eded.hdl.settings import SETTINGS, pack_settings, settings_fit


def test_a_model_for_upright_video_needs_a_build_that_holds_its_frame_both_ways():
    level = Hardware(portrait=False)
    (shortfall,) = level.shortfalls(DEFAULT, 2)
    assert "upright" in shortfall
    assert not level.shortfalls(replace(DEFAULT, width=120, height=88), 2)
    assert not Hardware().shortfalls(DEFAULT, 2)
    assert not Hardware.snug(DEFAULT, 2).shortfalls(DEFAULT, 2)


@pytest.mark.parametrize("portrait", [False, True])
@pytest.mark.parametrize("largest", [(64, 40), (40, 64)])
def test_a_frame_fits_only_as_built_or_on_its_side(largest, portrait):
    m, settings, fits = Module(), Signal(SETTINGS), Signal()
    m.d.comb += fits.eq(settings_fit(settings, Hardware(*largest, portrait=portrait)))

    async def bench(context):
        for size in product(range(32, 80, 8), repeat=2):
            context.set(settings.as_value(), pack_settings(Config(), 2, *size))
            ways = [size, size[::-1]][: 1 + portrait]
            assert context.get(fits) == any(w <= largest[0] and h <= largest[1] for w, h in ways)

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
