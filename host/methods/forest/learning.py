"""Growing the vocabularies from a bounded sample of the features on each clip's actor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eded.errors import EdedError
from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.features.regions.extractor import Regions, with_actors
from eded.host.features.regions.steps import MOVE_LENGTH, POSE_LENGTH, mirrored
from eded.host.learning.svm import ChiSquaredSvm
from eded.host.methods.forest.classifier import BagSvm, Judge, as_bags, word_counts
from eded.host.methods.forest.model import ForestModel
from eded.host.methods.forest.vocabulary import Vocabulary, star_places
from eded.host.methods.forest.voting import within
from eded.host.methods.hosted import Lesson
from eded.host.runtime.batch import Each

_LENGTHS = {"moves": MOVE_LENGTH, "poses": POSE_LENGTH}
_PLACE = 4  # bytes that follow a descriptor in a row of a sample


@dataclass(frozen=True, eq=False)
class Learner:
    lesson: Lesson
    recipe: Regions
    size: int  # the most features in a vocabulary
    trees: int
    words: int | None  # for an SVM
    handed: np.ndarray  # for each class, whether it goes unmirrored
    seed: int
    each: Each

    def learn(self) -> ForestModel:
        lesson, saw_stills = self.lesson, any(clip.is_still for clip in self.lesson.clips)
        # Without stills, poses serve only to label a still, for which fewer will do.
        samples = {
            "moves": self._sample("moves", self.size),
            "poses": self._sample("poses", self.size if saw_stills else self.size // 4),
        }
        if faults := [
            f"class {label}: no features on an actor in any of its clips; "
            "give clips with more contrast, or remove it"
            for target, label in enumerate(lesson.classes)
            if not lesson.none[target] and target not in samples["poses"][1]
        ]:
            raise EdedError(*faults)
        copied = ~self.handed
        moves, poses = (self._judge(kind, *samples[kind], copied) for kind in _LENGTHS)
        assert poses
        handed = tuple(np.flatnonzero(self.handed).tolist())
        return ForestModel(self.recipe, len(lesson.classes), moves, poses, saw_stills, handed)

    def _on_actor(self, index: int, kind: str) -> Iterator[np.ndarray]:
        """A clip's features as uint8 rows of descriptor and place, some seconds at a time."""
        for run in self.lesson.clips[index].runs(self.recipe, self.lesson.rate):
            features, boxes = with_actors(run, kind)
            own = within(features.regions, boxes)
            places = star_places(features.regions[own], boxes[own])
            yield np.hstack([features.descriptors[own], places.view(np.uint8)])

    def _sample(self, kind: str, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their classes, shuffled: as many for each class, and within it for each clip."""
        clips, targets = self.lesson.clips, self.lesson.targets
        used = [i for i, clip in enumerate(clips) if kind == "poses" or not clip.is_still]
        if not used:
            return np.empty((0, _LENGTHS[kind] + _PLACE), np.uint8), np.empty(0, int)
        in_class = np.bincount(targets[used])
        room = size // (1 if self.handed.all() else 2) // int(np.count_nonzero(in_class))

        def draw(index: int) -> np.ndarray:
            count = room // int(in_class[targets[index]]) or 1
            return sample(self._on_actor(index, kind), count, self._random(index + 1))

        drawn = self.each(draw, used, "Sampling")
        classes = np.repeat(targets[used], list(map(len, drawn)))
        order = self._random().permutation(len(classes))
        return np.concatenate(drawn)[order], classes[order]

    def _judge(
        self, kind: str, rows: np.ndarray, targets: np.ndarray, copied: np.ndarray
    ) -> Judge | None:
        if not len(rows):
            return None
        rows = np.concatenate([rows, _mirrored_rows(rows[copied[targets]])])
        targets = np.concatenate([targets, targets[copied[targets]]])
        vocabulary = self._vocabulary(rows, targets)
        if self.words is None or len(np.unique(targets)) < 2:
            return Judge(vocabulary, None)
        return Judge(vocabulary, self._bag_svm(kind, vocabulary, self.words, copied))

    def _vocabulary(self, rows: np.ndarray, targets: np.ndarray) -> Vocabulary:
        places = rows[:, -_PLACE:].astype(np.int8)
        return Vocabulary.learn(rows[:, :-_PLACE], targets, places, self.trees, self._random())

    def _bag_svm(self, kind: str, vocabulary: Vocabulary, words: int, copied: np.ndarray) -> BagSvm:
        some = self._random().permutation(vocabulary.forest.points)[:SAMPLE]
        codebook = learn_codebook(some, words, None, self.seed)

        def count(index: int) -> np.ndarray:
            counts = np.zeros((2, len(codebook)), int)
            for rows in self._on_actor(index, kind):
                plain = rows[:, :-_PLACE]
                counts += [word_counts(codebook, vocabulary, d) for d in (plain, mirrored(plain))]
            return counts

        counts = np.array(self.each(count, range(len(self.lesson.clips)), "Counting"))
        targets = self.lesson.targets
        used = counts[:, 0].any(axis=1) & (vocabulary.counts[targets] > 0)
        twice = used & copied[targets]
        numbers = np.unique(np.r_[targets[used], targets[twice]], return_inverse=True)[1]
        bags = as_bags(np.concatenate([counts[used, 0], counts[twice, 1]]))
        return BagSvm(codebook, ChiSquaredSvm.fit(bags, numbers))

    def _random(self, stream: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])


def _mirrored_rows(rows: np.ndarray) -> np.ndarray:
    images = np.hstack([mirrored(rows[:, :-_PLACE]), rows[:, -_PLACE:]])
    images[:, -_PLACE] = -images[:, -_PLACE]  # the way across to the actor, a signed byte
    return images
