"""Training: a codebook, each class's selector of points, and the SVM on what they select."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eded.errors import EdedError
from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.features.cache import Run
from eded.host.features.interest.descriptors import mirror
from eded.host.features.interest.extractor import InterestPoints
from eded.host.features.prepared import DescribedClip
from eded.host.learning.mirroring import add_mirrored
from eded.host.learning.svm import ChiSquaredSvm
from eded.host.methods.bayes.guessing import UNKNOWN, guess
from eded.host.methods.bayes.model import BayesModel, as_bags, word_counts
from eded.host.methods.bayes.problem import GROUP, Problem
from eded.host.methods.bayes.selector import DRAWS, Machine, Selector, project
from eded.host.methods.hosted import Lesson
from eded.host.runtime.batch import Each

_POOL = 6000  # points to learn from, however few the clips
_WIDTH = 0.09  # a kernel's, as a share of the mean squared distance between points


@dataclass(frozen=True)
class Settings:
    words: int
    kernels: int
    sweeps: int
    action_share: float
    seed: int


class Learner:
    """Unlabelled clips follow the lesson's, with a guess at their class and its probability."""

    def __init__(
        self,
        lesson: Lesson,
        unlabelled: Sequence[DescribedClip],
        recipe: InterestPoints,
        settings: Settings,
        handed: np.ndarray,
        each: Each,
    ) -> None:
        self._lesson, self._recipe, self._settings, self._each = lesson, recipe, settings, each
        self._clips = [*lesson.clips, *unlabelled]
        samples = each(self._sample, range(len(self._clips)), "Sampling points")
        self._has_points = np.array([len(points) > 0 for points in samples])
        self._check_points()

        pooled = sample([np.concatenate(samples)], SAMPLE, self._random(0))
        self._codebook = learn_codebook(pooled, settings.words, mirror, settings.seed)
        spread = project(pooled, self._codebook.basis).var(axis=(0, 1), dtype=float).sum()
        self._basis = self._codebook.basis / np.float32(np.sqrt(_WIDTH * 2 * spread + 1))
        self._points = [project(points, self._basis) for points in samples]

        labelled = len(lesson.clips)
        self._handed = handed
        self._targets = np.concatenate([lesson.targets, np.full(len(unlabelled), UNKNOWN)])
        self._chances = np.ones(len(self._clips))
        if unlabelled:
            chances = guess(samples, self._counts(self._clips, None), self._targets, self._handed)
            usable = chances.any(axis=1) & self._has_points[labelled:]
            self._targets[labelled:] = np.where(usable, chances.argmax(axis=1), UNKNOWN)
            self._chances[labelled:] = chances.max(axis=1)

    def problem(self, target: int) -> Problem:
        own = np.flatnonzero((self._targets == target) & self._has_points)
        others = np.flatnonzero(~np.isin(self._targets, [target, UNKNOWN]))
        return Problem.pose(
            [self._points[n] for n in own],
            self._chances[own].tolist(),
            np.concatenate([self._points[n] for n in others], axis=1),
            kernels=self._settings.kernels,
            share=self._settings.action_share,
            handed=self._handed[target],
            random=self._random(2, target),
        )

    def learn(self) -> BayesModel:
        lesson = self._lesson
        machines = self._each(self._machine, range(len(lesson.classes)), "Gibbs sampling")
        selector = Selector.of(self._basis, machines, self._handed.tolist())
        # The SVM would learn a wrong guess by heart, so it gets only the labelled clips.
        counts = self._counts(lesson.clips, selector)
        counts, targets = add_mirrored(counts, lesson.targets, self._handed)
        svm = ChiSquaredSvm.fit(as_bags(counts), targets)
        return BayesModel(self._recipe, selector, self._codebook, svm)

    def _machine(self, target: int) -> Machine:
        if self._lesson.none[target]:
            empty = partial(np.zeros, dtype=np.float32)
            return Machine(empty((0, self._basis.shape[1])), empty((0, DRAWS)), empty(DRAWS))
        return self.problem(target).solve(self._settings.sweeps, self._random(3, target))

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, *purpose])

    def _runs(self, clip: DescribedClip) -> Iterator[Run]:
        return clip.runs(self._recipe, self._lesson.rate)

    def _sample(self, index: int) -> np.ndarray:
        descriptors = (run["descriptors"] for run in self._runs(self._clips[index]))
        return sample(descriptors, max(GROUP, _POOL // len(self._clips)), self._random(1, index))

    def _check_points(self) -> None:
        lesson = self._lesson
        found = lesson.targets[self._has_points[: len(lesson.targets)]]
        if faults := [
            f"class {label}: no interest points in any of its clips; film it closer or remove it"
            for target, label in enumerate(lesson.classes)
            if target not in found and not lesson.none[target]
        ]:
            raise EdedError(*faults)

    def _counts(self, clips: Sequence[DescribedClip], selector: Selector | None) -> np.ndarray:
        def count(clip: DescribedClip) -> np.ndarray:
            return word_counts(self._runs(clip), self._codebook, selector)

        return np.array(self._each(count, clips, "Counting words"))
