from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring

from eded.golden import Config
from eded.golden import config as c
from eded.golden.light import deflicker, measure_contrast, scale_threshold
from eded.hdl import streams
from eded.hdl.contrast import Contrast
from eded.hdl.core import Core
from eded.hdl.flicker import Deflicker
from eded.hdl.plumbing import taken
from tests import scenes
from tests.hdl.harness import Case, beats, check, settings, small

LIGHT = Config(adapt=True, deflicker=True, edge_threshold=255, change_threshold=13)


def case(core, config, clips, wanted):
    sent = [beat for clip in clips for beat in beats(core.i, now=clip[1:], before=clip[:-1])]
    return Case(sent, [beat for clip in clips for beat in wanted(clip)], settings(config, clips[0]))


@pytest.mark.parametrize("speed", [1, 3, 4, 5])
def test_deflickered_rows_are_golden(speed, tmp_path):
    core = Deflicker(small(speed))

    def lit(row_gain, *clips):
        def wanted(clip):
            before = [deflicker(now, before, row_gain) for before, now in pairwise(clip)]
            return beats(core.o, now=clip[1:], before=before)

        return case(core, replace(LIGHT, row_gain=row_gain), clips, wanted)

    extremes = np.concatenate([scenes.blank(1, 8, 32), scenes.saturated(2, 8, 32)])
    extremes = np.concatenate([extremes, extremes[1::-1]])
    levels = np.random.default_rng(0).integers(0, 256, (9, 8, 2), np.uint8).repeat(16, axis=2)
    cases = [
        lit(False, extremes, scenes.noise(3, 8, 32)),
        lit(False, scenes.flickering(4, 8, 56)),
        lit(True, extremes, levels, scenes.noise(3, 8, 32)),
        lit(True, scenes.flickering(4, 8, 56), scenes.noise(2, 8, 56) // 32),
        lit(True, scenes.noise(3, 8, 64)),
        case(core, Config(), [extremes], lambda x: beats(core.o, now=x[1:], before=x[:-1])),
    ]
    check(core, cases, tmp_path)


class Thresholds(Core):
    """For each beat that can complete a window, the thresholds as it leaves `Contrast`."""

    def __init__(self, hardware):
        shown = streams.of(edge=c.PIXEL_BITS, change=c.PIXEL_BITS)
        super().__init__(hardware, streams.pairs(hardware.lanes), shown)

    def elaborate(self, platform):
        m = Module()
        m.submodules.contrast = contrast = Contrast(self.hardware)
        self.share_settings(m, contrast)
        wiring.connect(m, wiring.flipped(self.i), contrast.i)
        at, is_pixel = self.pixel_raster(m), contrast.o.valid & ~contrast.o.p.end
        with m.If(taken(contrast.o) & is_pixel):
            at.step()
        m.d.comb += [
            contrast.o.ready.eq(self.o.ready | ~self.o.valid),
            self.o.valid.eq(is_pixel & (at.y.value >= c.KERNEL - 1)),
            self.o.p.edge.eq(contrast.adapted.edge_threshold),
            self.o.p.change.eq(contrast.adapted.change_threshold),
        ]
        return m


def contrasts(clip):
    found = [c.FULL_CONTRAST]
    for before, now in pairwise(clip[:-1]):
        found.append(measure_contrast(now, before, found[-1]))
    return found


@pytest.mark.parametrize("speed", [1, 4, 5])
def test_thresholds_follow_the_last_frames_contrast_and_each_clip_starts_afresh(speed, tmp_path):
    core, rng = Thresholds(small(speed)), np.random.default_rng(0)

    def thresholds(clip, adapt=True):
        levels = np.array(contrasts(clip) if adapt else [c.FULL_CONTRAST] * (len(clip) - 1))
        levels = levels.repeat(clip[0, c.KERNEL - 1 :].size // core.hardware.lanes)
        edge, change = (scale_threshold(t, levels) for t in (255, 13))
        return beats(core.o, edge=edge, change=change)

    spreads = np.array([*range(255, 0, -32), 30, 30])[:, None, None]
    fading = (np.arange(64) >= 56) * spreads + np.zeros((8, 1), int)
    fading = np.concatenate([fading, fading[-1:]]).astype(np.uint8)  # ends in repeated frames
    grain = rng.integers(0, np.array([1, 2, 2, 3, 4, 5, 6, 7, 9, 12, 30, 1, 1]), (16, 16, 13))
    noisy = (100 + grain.T).astype(np.uint8)
    assert set(contrasts(fading)) == set(range(1, c.FULL_CONTRAST + 1))
    assert len(set(contrasts(noisy))) >= 6
    cases = [
        case(core, LIGHT, [fading, fading[-4:]], thresholds),
        case(core, LIGHT, [noisy], thresholds),
        case(core, replace(LIGHT, adapt=False), [fading[-5:]], lambda x: thresholds(x, False)),
    ]
    check(core, cases, tmp_path)
