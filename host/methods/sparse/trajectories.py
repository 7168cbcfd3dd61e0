"""A clip as the Fisher vector of its dense trajectories."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from eded.errors import EdedError
from eded.host.encoding.trajectories import Encoder, learn_encoder
from eded.host.features.prepared import DescribedClip
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import mirror_matches
from eded.host.methods.hosted import Lesson
from eded.host.runtime.batch import Each

MAX_WORDS = 256


@dataclass(frozen=True, eq=False)
class EncodedTrajectories:
    trajectories: Trajectories
    encoder: Encoder

    @classmethod
    def learn(cls, lesson: Lesson, words: int, seed: int, each: Each) -> "EncodedTrajectories":
        recipe = Trajectories()
        clips = [partial(clip.runs, recipe, lesson.rate) for clip in lesson.clips]
        encoder = learn_encoder(clips, each, words=words, seed=seed)
        if encoder is None:
            raise EdedError("clips: no point in any of them could be followed; use other features")
        return cls(recipe, encoder)

    @property
    def size(self) -> int:
        return self.encoder.size

    def vector(self, clip: DescribedClip, rate: Fraction) -> np.ndarray | None:
        vector = self.encoder.encode(clip.runs(self.trajectories, rate))
        return vector if vector.any() else None

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        return mirror_matches(vectors)
