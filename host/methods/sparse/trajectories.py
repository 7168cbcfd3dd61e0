"""A clip as the Fisher vector of its dense trajectories."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from eded.host.encoding.trajectories import Encoder, learn_encoder
from eded.host.features.prepared import PreparedClip
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import mirror_matches
from eded.host.learning.training import TrainingSet
from eded.host.runtime.batch import Workers


@dataclass(frozen=True, eq=False)
class EncodedTrajectories:
    trajectories: Trajectories
    encoder: Encoder

    @classmethod
    def learn(
        cls, training: TrainingSet, words: int, seed: int, workers: Workers
    ) -> "EncodedTrajectories":
        extractor = Trajectories()
        clips = [partial(clip.runs, extractor, training.rate) for clip in training.clips]
        return cls(extractor, learn_encoder(clips, workers, words=words, seed=seed))

    @property
    def size(self) -> int:
        return self.encoder.size

    def vector(self, clip: PreparedClip, rate: Fraction) -> np.ndarray | None:
        vector = self.encoder.encode(clip.runs(self.trajectories, rate))
        return vector if vector.any() else None

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        return mirror_matches(vectors)
