"""What every core's bench shares: the scenes, the gaps and stalls, and the reset in mid-frame."""

from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
import pytest
from amaranth import Shape
from amaranth.lib import data

from eded.golden import Config
from eded.hdl.hardware import GRADES, Hardware
from eded.hdl.settings import pack_settings
from eded.sim.bench import Run, run_bench
from tests import scenes

every_speed = pytest.mark.parametrize("speed", GRADES)
every_lane_count = pytest.mark.parametrize("speed", [2, 3, 4, 5])
# (input gaps, output stalls)
TRAFFIC = [(0, 0), (0.4, 0.4), (0, 0.7), (0.6, 0)]


def small(speed=2, **changes):
    return Hardware(
        **{"width": 64, "height": 40, "prototypes": 6, "classes": 4} | changes, speed=speed
    )


def scene_groups(frames):
    """(config, clips): the clips of a group follow one another with no reset."""
    plain = Config(prototypes=5)
    keen = Config(prototypes=5, edge_threshold=0, change_threshold=0, min_patch_bits=1)
    ded = Config(prototypes=5, background="ded", stabilise=False, edge_threshold=90)
    return [
        (plain, [scenes.saturated(frames, 32, 32), scenes.blank(frames, 32, 32)]),
        (plain, [scenes.shaking(frames + 1, 40, 64), scenes.moving(frames, 40, 64)]),
        (keen, [scenes.noise(frames, 32, 32)]),
        (ded, [scenes.shaking(frames, 48, 32, seed=1)]),  # upright
    ]


def settings(config, clip=None, classes=3, hop=0, stream=False):
    height, width = (32, 32) if clip is None else clip.shape[1:]
    return {"settings": pack_settings(config, classes, width, height, hop, stream=stream)}


@dataclass
class Case:
    sent: list
    wanted: list
    constants: dict = field(default_factory=dict)
    loads: dict = field(default_factory=dict)


def beats(port, *, end=True, **fields):
    """Arrays, one a field, as a port's beats. An array field takes several elements a beat."""
    layout, columns = port.p.shape(), []
    for name, values in fields.items():
        shape, count = layout[name].shape, 1
        while isinstance(shape, data.ArrayLayout):
            shape, count = shape.elem_shape, count * shape.length
        width = Shape.cast(shape).width
        elements = np.asarray(values).astype(np.int64).reshape(-1, count).astype(object)
        places = layout[name].offset + width * np.arange(count).astype(object)
        columns.append(((elements & (1 << width) - 1) << places).sum(axis=1))
    closing = [1 << layout["end"].offset] if end and "end" in layout.members else []
    return [*sum(columns), *closing]


def cases(frames, describe):
    """A case a scene group. `describe(config, clip)` gives the beats to send and those wanted."""
    for config, clips in scene_groups(frames):
        sent, wanted = zip(*(describe(config, clip) for clip in clips), strict=True)
        yield Case(sum(sent, []), sum(wanted, []), settings(config, clips[0]))  # noqa: RUF017


def check(core, cases, folder, **options):
    """Run each case under its own traffic, after a run that a reset cuts short."""
    cases, runs = list(cases), []
    for case, (gaps, stalls) in zip(cases, cycle(TRAFFIC)):
        cut = {"i": case.sent[: min(len(case.sent) * 3 // 7 + 1, 3001)]}
        runs += [
            Run(case.loads | cut, None, case.constants, **options),
            Run(
                case.loads | {"i": case.sent},
                len(case.wanted),
                case.constants,
                gaps,
                stalls,
                **options,
            ),
        ]
    layout = core.o.p.shape()
    end = layout["end"].offset if "end" in getattr(layout, "members", ()) else None
    for number, (case, output) in enumerate(
        zip(cases, run_bench(core, runs, folder)[1::2], strict=True)
    ):
        assert len(output) == len(case.wanted), f"case {number}: extra output"
        for index, (bits, wanted) in enumerate(zip(output, case.wanted, strict=True)):
            closes = end is not None and bits[-1 - end] == "1"
            assert closes or bits.isdigit(), f"case {number}, beat {index}: unknown bits in {bits}"
            got = 1 << end if closes else int(bits, 2)
            assert got == wanted, f"case {number}, beat {index}: {got:#x}, not {wanted:#x}"
