"""Which classes mirror each other, judged by the default method's patches of motion.

A method whose features also describe looks cannot judge that from its own: a hand that swipes left
is no mirror image of the same hand swiping right.
"""

from fractions import Fraction

import numpy as np

from eded.golden.config import Config
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import clip_matches
from eded.host.methods.candidates import draw_candidates, fullest_patch
from eded.host.methods.described import DescribedClip, in_runs
from eded.host.methods.hosted import Lesson, moving_view
from eded.host.methods.mirroring import find_handed, with_mirror_images

_CANDIDATES = 1024
_PENALTY = 20.0
_CLIPS = 24  # of a class are enough to judge it
_LEAST_BITS = Config.min_patch_bits


def handed_classes(lesson: Lesson, mirror: bool | None) -> np.ndarray:
    """For each class, whether it is learned without mirrored clips."""
    handed = np.full(len(lesson.classes), mirror is False)
    if mirror is not None:
        return handed
    members = (np.flatnonzero(lesson.targets == target) for target in range(len(handed)))
    some = np.concatenate([own[:: -(-len(own) // _CLIPS)] for own in members])
    steps = [_steps(lesson.clips[index], lesson.rate) for index in some]
    fullest = np.array([fullest_patch(own) for own in steps])
    used = np.flatnonzero(fullest >= _LEAST_BITS)
    if len(used):
        known, targets = np.unique(lesson.targets[some[used]], return_inverse=True)
        steps, random = [steps[index] for index in used], np.random.default_rng(0)
        drawn = draw_candidates(steps, fullest[used], targets, _CANDIDATES, _LEAST_BITS, random)
        matcher = Matcher(with_mirror_images(drawn))
        matches = np.array([clip_matches(in_runs(own), _LEAST_BITS, matcher) for own in steps])
        handed[known] = find_handed(matches, targets, _PENALTY)
    return handed


def _steps(clip: DescribedClip, rate: Fraction) -> np.ndarray:
    return clip.steps(moving_view(clip, rate) or Config(), rate)
