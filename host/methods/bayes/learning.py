"""Training: a codebook, each class's selector of points, and the SVM on what they select."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.features import Run
from eded.host.features.interest.descriptors import mirror
from eded.host.features.interest.extractor import InterestPoints
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.bayes import DRAWS, Options
from eded.host.methods.bayes.guesses import UNKNOWN, fit_svm, guess_classes
from eded.host.methods.bayes.model import BayesModel, word_counts
from eded.host.methods.bayes.problem import GROUP, Problem
from eded.host.methods.bayes.selector import Posterior, Selector, project

_POOL = 6000  # points to learn from, however few the clips
# A kernel's, as a share of the mean squared distance between points. A wider one selects more of
# a distractor's points, and a narrower one few of a new person's.
_WIDTH = 0.14


class Learner:
    """Unlabelled clips follow the others, with a guess at their class and its probability.

    Such a clip is a group in that class's chain, whose constraint also allows no positive point,
    in case the guess is wrong. It gives negatives to the other chains.
    """

    def __init__(self, training: TrainingSet, options: Options) -> None:
        self._training, self._options, self._map = training, options, options.workers.map
        self._clips, labelled = [*training.clips, *training.unlabelled], len(training.clips)
        samples = self._map(self._sample, range(len(self._clips)), "Sampling points")
        self._has_points = np.array([len(points) > 0 for points in samples])
        fault = "no interest points in any of its clips; film it closer or remove it"
        training.require(self._has_points[:labelled], fault)

        pooled = sample([np.concatenate(samples)], SAMPLE, self._random(0))
        self._codebook = learn_codebook(pooled, options.words, mirror, options.seed)
        spread = project(pooled, self._codebook.basis).var(axis=(0, 1), dtype=float).sum()
        self._basis = self._codebook.basis / np.float32(np.sqrt(_WIDTH * 2 * spread + 1))
        self._points = [project(points, self._basis) for points in samples]

        self._handed = training.handed(options.mirror)
        self._targets = np.append(training.targets, np.full(len(training.unlabelled), UNKNOWN))
        self._probabilities = np.ones(len(self._clips))
        if training.unlabelled:
            counts = self._counts(self._clips, None)
            guessed = guess_classes(counts, training.targets, self._handed)
            self._targets[labelled:], self._probabilities[labelled:] = guessed

    def problem(self, target: int) -> Problem:
        members = np.flatnonzero((self._targets == target) & self._has_points)
        others = np.flatnonzero(~np.isin(self._targets, [target, UNKNOWN]))
        return Problem.pose(
            [self._points[n] for n in members],
            self._probabilities[members].tolist(),
            np.concatenate([self._points[n] for n in others], axis=1),
            kernels=self._options.kernels,
            share=self._options.action_share,
            handed=self._handed[target],
            random=self._random(2, target),
        )

    def learn(self) -> BayesModel:
        training = self._training
        posteriors = self._map(self._posterior, range(len(training.classes)), "Gibbs sampling")
        selector = Selector.of(self._basis, posteriors, self._handed.tolist())
        counts = self._counts(self._clips, selector)
        svm = fit_svm(counts, training.targets, self._targets[len(training.clips) :], self._handed)
        return BayesModel(InterestPoints(), selector, self._codebook, svm, **training.envelope)

    def _posterior(self, target: int) -> Posterior:
        if self._training.none[target]:
            empty = partial(np.zeros, dtype=np.float32)
            return Posterior(empty((0, self._basis.shape[1])), empty((0, DRAWS)), empty(DRAWS))
        return self.problem(target).solve(self._options.sweeps, self._random(3, target))

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._options.seed, *purpose])

    def _runs(self, clip: PreparedClip) -> Iterator[Run]:
        return clip.runs(InterestPoints(), self._training.rate)

    def _sample(self, index: int) -> np.ndarray:
        descriptors = (run["descriptors"] for run in self._runs(self._clips[index]))
        return sample(descriptors, max(GROUP, _POOL // len(self._clips)), self._random(1, index))

    def _counts(self, clips: Sequence[PreparedClip], selector: Selector | None) -> np.ndarray:
        def count(clip: PreparedClip) -> np.ndarray:
            return word_counts(self._runs(clip), self._codebook, selector)

        return np.array(self._map(count, clips, "Counting words"))
