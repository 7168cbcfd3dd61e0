"""Growing the vocabularies from a bounded sample of the features on each clip's actor."""

from collections.abc import Iterator

import numpy as np

from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.encoding.norms import l1_normalised
from eded.host.features.regions.extractor import Regions, with_actors
from eded.host.features.regions.steps import mirrored
from eded.host.learning.svm import ChiSquaredSvm
from eded.host.learning.training import TrainingSet
from eded.host.methods.forest import Options
from eded.host.methods.forest.model import BagSvm, FeatureClassifier, ForestModel
from eded.host.methods.forest.vocabulary import Vocabulary, star_places
from eded.host.methods.forest.voting import within

_PLACE = 4  # bytes that follow a descriptor in a row of a sample


class Learner:
    """Learns a `FeatureClassifier` for each kind of feature: "moves" and "poses"."""

    def __init__(self, training: TrainingSet, extractor: Regions, options: Options) -> None:
        self.training, self.extractor, self.options = training, extractor, options
        self.copied = ~training.handed(options.mirror)  # for each class, whether it is mirrored

    def learn(self) -> ForestModel:
        training, size = self.training, int(self.options.vocabulary)
        saw_stills = any(clip.is_still for clip in training.clips)
        # Without stills, poses serve only to label a still, for which fewer will do.
        moves = self._sample("moves", size)
        poses = self._sample("poses", size if saw_stills else size // 4)
        fault = "no features on an actor in any of its clips; give it more contrast, or remove it"
        training.require(np.isin(training.targets, poses[1]), fault)
        return ForestModel(
            self.extractor,
            len(training.classes),
            self._classifier("moves", *moves) if len(moves[0]) else None,
            self._classifier("poses", *poses),
            saw_stills,
            tuple(np.flatnonzero(~self.copied).tolist()),
            **training.envelope,
        )

    def _on_actor(self, index: int, kind: str) -> Iterator[np.ndarray]:
        """A clip's features as uint8 rows of descriptor and place, some seconds at a time."""
        for run in self.training.clips[index].runs(self.extractor, self.training.rate):
            features, boxes = with_actors(run, kind)
            inside = within(features.regions, boxes)
            places = star_places(features.regions[inside], boxes[inside])
            yield np.hstack([features.descriptors[inside], places.view(np.uint8)])

    def _sample(self, kind: str, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their classes, shuffled: as many for each class, and within it for each clip."""
        clips, targets = self.training.clips, self.training.targets
        used = [i for i, clip in enumerate(clips) if kind == "poses" or not clip.is_still]
        if not used:
            return np.empty((0, _PLACE), np.uint8), np.empty(0, int)
        in_class = np.bincount(targets[used])
        room = size // (2 if self.copied.any() else 1) // int(np.count_nonzero(in_class))

        def draw(index: int) -> np.ndarray:
            count = room // int(in_class[targets[index]]) or 1
            return sample(self._on_actor(index, kind), count, self._random(index + 1))

        drawn = self.options.workers.map(draw, used, "Sampling")
        classes = np.repeat(targets[used], list(map(len, drawn)))
        order = self._random().permutation(len(classes))
        return np.concatenate(drawn)[order], classes[order]

    def _classifier(self, kind: str, rows: np.ndarray, targets: np.ndarray) -> FeatureClassifier:
        rows = np.concatenate([rows, _mirrored_rows(rows[self.copied[targets]])])
        targets = np.concatenate([targets, targets[self.copied[targets]]])
        places, trees = rows[:, -_PLACE:].astype(np.int8), int(self.options.trees)
        vocabulary = Vocabulary.learn(
            rows[:, :-_PLACE], targets, places, self.options.motion, trees, self._random()
        )
        uses_svm = self.options.decision == "svm" and len(np.unique(targets)) > 1
        return FeatureClassifier(vocabulary, self._bag_svm(kind, vocabulary) if uses_svm else None)

    def _bag_svm(self, kind: str, vocabulary: Vocabulary) -> BagSvm:
        some = self._random().permutation(vocabulary.forest.points)[:SAMPLE]
        codebook = learn_codebook(some, int(self.options.words), None, self.options.seed)

        def count(index: int) -> np.ndarray:
            counts = np.zeros((2, len(codebook)), int)
            for rows in self._on_actor(index, kind):
                both = rows[:, :-_PLACE], mirrored(rows[:, :-_PLACE])
                counts += [codebook.histogram(vocabulary.points(each)) for each in both]
            return counts

        targets = self.training.targets
        counts = np.array(self.options.workers.map(count, range(len(targets)), "Counting"))
        used = counts[:, 0].any(axis=1) & (vocabulary.counts[targets] > 0)
        twice = used & self.copied[targets]
        numbers = np.unique(np.r_[targets[used], targets[twice]], return_inverse=True)[1]
        bags = l1_normalised(np.concatenate([counts[used, :1], counts[twice, 1:]]))
        return BagSvm(codebook, ChiSquaredSvm.fit(bags, numbers))

    def _random(self, stream: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.options.seed, stream])


def _mirrored_rows(rows: np.ndarray) -> np.ndarray:
    images = np.hstack([mirrored(rows[:, :-_PLACE]), rows[:, -_PLACE:]])
    images[:, -_PLACE] = -images[:, -_PLACE]  # the way across to the actor, a signed byte
    return images
