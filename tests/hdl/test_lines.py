import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eded.hdl.lines import Lines
from tests.hdl.harness import beats, cases, check, every_lane_count, small


def columns(port, lanes, **clips):
    fields = {name: sliding_window_view(clip, 5, axis=1) for name, clip in clips.items()}
    frames, rows, width, _ = next(iter(fields.values())).shape
    return beats(port, whole=np.tile(np.arange(0, width, lanes) >= 4, frames * rows), **fields)


@every_lane_count
def test_each_pixel_comes_with_the_four_above_it(speed, tmp_path):
    core = Lines(small(speed))

    def describe(_, clip):
        frames = {"now": clip[1:], "before": clip[:-1]}
        return beats(core.i, **frames), columns(core.o, core.hardware.lanes, **frames)

    check(core, cases(2, describe), tmp_path)
