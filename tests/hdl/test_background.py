import numpy as np

from eded.hdl.background import Background
from eded.hdl.streams import padding
from tests.hdl.harness import beats, cases, check, every_lane_count, small
from tests.hdl.test_edges import with_padding
from tests.hdl.test_lines import columns
from tests.scenes import outputs


def edge_pairs(port, config, clip):
    lanes = len(port.p.kept)
    kept, before = (with_padding(outputs(clip, config, name), lanes) for name in ("kept", "edges"))
    padded = {"padded": np.indices(kept.shape)[-1, ..., ::lanes] == 0} if padding(lanes) else {}
    return beats(port, kept=kept, before=before, **padded)


@every_lane_count
def test_kept_edges_are_golden(speed, tmp_path):
    core = Background(small(speed))

    def describe(config, clip):
        aligned = np.array(outputs(clip, config, "aligned"))
        sent = columns(core.i, core.hardware.lanes, now=clip[1:], before=aligned)
        return sent, edge_pairs(core.o, config, clip)

    check(core, cases(2, describe), tmp_path)
