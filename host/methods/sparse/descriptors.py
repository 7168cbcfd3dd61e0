"""A clip's vector from another method's features: the default method's, or trajectories."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MAX_PROTOTYPES, Config, check_range
from eded.golden.patches import PATCH_SHAPE
from eded.host.archive import check_array
from eded.host.cpu.matching import Matcher
from eded.host.cpu.patches import cut_patches, patch_bits
from eded.host.cpu.pipeline import clip_matches
from eded.host.encoding.trajectories import Encoder, learn_encoder
from eded.host.features.prepared import PreparedClip, fullest_patch, in_runs
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import FULL_PATCH, swap_halves, with_mirror_images
from eded.host.learning.training import TrainingSet
from eded.host.runtime.batch import Workers


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A vector is the matches of the patches, then those of their mirror images."""

    config: Config
    patches: np.ndarray  # uint16 [prototype, y, x, step]

    def __post_init__(self) -> None:
        check_array("prototypes", self.patches, None, *PATCH_SHAPE, dtype=np.uint16)
        check_range("prototypes", len(self.patches), 1, MAX_PROTOTYPES)

    @classmethod
    def draw(cls, training: TrainingSet, count: int, random: np.random.Generator) -> "Prototypes":
        """From each action in turn: a random clip, then a random patch of it with enough bits."""
        config, targets = Config(), training.targets
        steps = [clip.steps(config, training.rate) for clip in training.clips]
        fullest = np.array(list(map(fullest_patch, steps)))
        usable = (fullest >= config.min_patch_bits) & ~training.none[targets]
        if not usable.any():
            raise EdedError("clips: too little moves to fill a patch; use the features bank")
        patches, classes = np.empty((count, *PATCH_SHAPE), np.uint16), np.unique(targets[usable])
        for turn, target in enumerate(classes):
            members = np.flatnonzero(usable & (targets == target))
            full = members[fullest[members] >= FULL_PATCH]
            places = np.arange(turn, count, len(classes))
            drawn = random.choice(full if len(full) else members, len(places))
            for clip in np.unique(drawn).tolist():
                taken, bits = places[drawn == clip], min(FULL_PATCH, fullest[clip])
                patches[taken] = _draw(steps[clip], bits, len(taken), random)
        return cls(config, patches)

    @property
    def size(self) -> int:
        return 2 * len(self.patches)

    def vector(self, clip: PreparedClip, rate: Fraction) -> np.ndarray | None:
        steps = in_runs(clip.steps(self.config, rate))
        matches = clip_matches(steps, self.config.min_patch_bits, self._matcher)
        return (matches - matches.mean()).astype(np.float32) if matches.any() else None

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        return swap_halves(vectors)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(with_mirror_images(self.patches))


def _draw(steps: np.ndarray, min_bits: int, count: int, random: np.random.Generator) -> np.ndarray:
    chosen = np.flatnonzero(patch_bits(steps) >= min_bits)
    picks = np.sort(random.choice(len(chosen), count, replace=count > len(chosen)))
    return cut_patches(steps, chosen[picks])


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
        return swap_halves(vectors)
