import numpy as np
import pytest

from eded.golden import Config
from eded.golden.matching import best_matches
from eded.golden.patches import PATCH_SHAPE
from eded.hdl.matching import Matcher
from tests.hdl.harness import Case, beats, check, settings, small
from tests.hdl.test_patches import patch_beats


def match_beats(port, matches, final=False):
    last = np.arange(len(matches)) == len(matches) - 1
    return beats(port, match=matches, last=last, final=[final] * len(matches))


def random_patches(rng, count):
    """From nearly empty to nearly full."""
    bits = rng.random((count, 768)) < rng.random((count, 1))
    return np.packbits(bits, axis=1).view(np.uint16).reshape(count, *PATCH_SHAPE)


@pytest.mark.parametrize("speed", [1, 2, 3, 4])  # the matcher of 5 is that of 4
def test_best_matches_are_golden_and_each_clip_starts_afresh(speed, tmp_path):
    # More prototypes than a patch has beats, so that several engines work at once.
    most = 8 if speed == 1 else 100
    core, rng, cases = Matcher(small(speed, prototypes=most)), np.random.default_rng(0), []
    for count in (most, 1, 3, 7):
        prototypes = random_patches(rng, count)
        prototypes[0] = 0xFFFF
        clips = [prototypes[:1], random_patches(rng, 7), prototypes[:0], random_patches(rng, 1)]
        sent = [beat for clip in clips for beat in patch_beats(core.i, clip)]
        wanted = [b for clip in clips for b in match_beats(core.o, best_matches(clip, prototypes))]
        load = {"load": list(prototypes.tobytes())}
        cases.append(Case(sent, wanted, settings(Config(prototypes=count)), load))
    check(core, cases, tmp_path)
