import numpy as np

from eded.golden.edges import edges
from eded.hdl.edges import Edges
from eded.hdl.streams import padding
from tests.hdl.harness import beats, cases, check, every_lane_count, small
from tests.hdl.test_lines import columns


def with_padding(frames, lanes):
    return np.pad(frames, [(0, 0), (0, 0), (padding(lanes), 0)])


@every_lane_count
def test_edge_codes_are_golden(speed, tmp_path):
    core = Edges(small(speed))

    def describe(config, clip):
        codes = with_padding([edges(clip[-1], config.edge_threshold)], core.hardware.lanes)
        return columns(core.i, core.hardware.lanes, pixels=clip[-1:]), beats(core.o, codes=codes)

    check(core, cases(2, describe), tmp_path)
