"""A clip as the default method sees it: each prototype's best match among its patches."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MAX_PROTOTYPES, Config, check_range
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import clip_matches
from eded.host.features.prepared import DescribedClip, in_runs
from eded.host.learning.mirroring import mirror_matches, with_mirror_images
from eded.host.methods.candidates import draw_candidates, fullest_patch
from eded.host.methods.hosted import Lesson


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A vector is the matches of the patches, then those of their mirror images."""

    config: Config
    patches: np.ndarray  # uint16 [prototype, y, x, step]

    def __post_init__(self) -> None:
        if self.patches.dtype != np.uint16 or self.patches.shape[1:] != PATCH_SHAPE:
            raise ValueError("prototypes have the wrong type or shape")
        check_range("prototypes", len(self.patches), 1, MAX_PROTOTYPES)

    @classmethod
    def draw(cls, lesson: Lesson, count: int, random: np.random.Generator) -> "Prototypes":
        config = Config()
        steps = [clip.steps(config, lesson.rate) for clip in lesson.clips]
        fullest = np.array(list(map(fullest_patch, steps)))
        usable = np.flatnonzero((fullest >= config.min_patch_bits) & ~lesson.none[lesson.targets])
        if not len(usable):
            raise EdedError("clips: too little moves to fill a patch; use the features bank")
        sources = [steps[index] for index in usable], fullest[usable], lesson.targets[usable]
        return cls(config, draw_candidates(*sources, count, config.min_patch_bits, random))

    @property
    def size(self) -> int:
        return 2 * len(self.patches)

    def vector(self, clip: DescribedClip, rate: Fraction) -> np.ndarray | None:
        steps = in_runs(clip.steps(self.config, rate))
        matches = clip_matches(steps, self.config.min_patch_bits, self._matcher)
        return (matches - matches.mean()).astype(np.float32) if matches.any() else None

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        return mirror_matches(vectors)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(with_mirror_images(self.patches))
