"""The few builds that these tests compile, and comparisons with the golden model."""

from fractions import Fraction

from eded.golden import Config
from eded.golden.parameters import LOWEST_SCORE
from eded.host.model import Model
from tests import scenes
from tests.hdl.harness import small

# The default speed runs on the default build, which the commands use too.
SMALL = {speed: small(speed, prototypes=24) for speed in (1, 3, 4, 5)}
# An event every second hop with motion.
EAGER = {"event_threshold": LOWEST_SCORE, "gap": 1, "pause": 1}


def model_for(clip, classes=3, seed=0, rule=None, **settings):
    _, height, width = clip.shape
    config = Config(**{"width": width, "height": height, "prototypes": 24} | settings)
    parameters = scenes.parameters(clip, config, classes, seed, **rule or {})
    return Model(config, parameters, tuple(range(classes)), Fraction(25))


def plain(result):
    return result.matches.tolist(), result.scores.tolist(), result.label
