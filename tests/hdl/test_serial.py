from dataclasses import replace

from eded.golden import Config
from eded.hdl.serial import SerialBackground
from tests import scenes
from tests.hdl.harness import Case, beats, check, settings, small
from tests.hdl.test_background import edge_pairs


def case(core, config, *clips):
    sent = [beat for clip in clips for beat in beats(core.i, now=clip[1:], before=clip[:-1])]
    wanted = [beat for clip in clips for beat in edge_pairs(core.o, config, clip)]
    return Case(sent, wanted, settings(config, clips[0]))


# A pixel takes many clocks, so these frames are strips. Whole ones run in tests/sim.
def test_kept_edges_are_golden(tmp_path):
    core, plain = SerialBackground(small(1)), Config(stabilise=False)
    keen = replace(plain, edge_threshold=0, change_threshold=0)
    cases = [
        case(core, plain, scenes.saturated(2, 8, 16), scenes.saturated(3, 8, 16)[1:]),
        case(core, keen, scenes.noise(2, 8, 64) // 64),  # many ties
        case(core, replace(plain, change_threshold=40), scenes.noise(2, 16, 16)),
        case(core, replace(plain, background="ded", edge_threshold=255), scenes.noise(2, 16, 16)),
    ]
    check(core, cases, tmp_path)
