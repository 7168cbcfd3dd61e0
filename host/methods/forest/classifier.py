"""From features to classes: by their neighbours' votes, or by an SVM on a bag of words.

Either way, evidence is a vector that adds up over features, actors and time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from eded.host.encoding.codebook import Codebook
from eded.host.features.regions.steps import Features
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.forest.trees import WIDTH
from eded.host.methods.forest.vocabulary import Vocabulary, Votes

_SHARPNESS = 3.0  # the power to which shares of the vote are raised, to make scores


@dataclass(frozen=True, eq=False)
class BagSvm:
    codebook: Codebook  # of the vocabulary's points
    svm: ChiSquaredSvm

    def __post_init__(self) -> None:
        if len(self.codebook.basis) != WIDTH or self.svm.vectors.shape[1:] != (
            1,
            len(self.codebook),
        ):
            raise ValueError("the SVM does not fit its codebook")


@dataclass(frozen=True, eq=False)
class Judge:
    """Of one kind of feature. It knows only the classes whose clips had such features."""

    vocabulary: Vocabulary
    bags: BagSvm | None

    def __post_init__(self) -> None:
        if self.bags and len(self.bags.svm.linear.bias) != len(self.known):
            raise ValueError("the SVM does not fit the vocabulary's classes")

    @property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.vocabulary.counts)

    def evidence(self, features: Features, votes: Votes, weights: np.ndarray) -> np.ndarray:
        """`weights` [feature, neighbour] say how far each vote is about the actor in question."""
        if self.bags:
            own = features.descriptors[weights.any(axis=1)]
            return word_counts(self.bags.codebook, self.vocabulary, own)
        known = self.known
        return np.bincount(votes.targets.ravel(), (votes.weights * weights).ravel(), known[-1] + 1)[
            known
        ]

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        """For each known class."""
        if self.bags:
            return to_probabilities(self.bags.svm.margins(as_bags(evidence[None]))[0])
        return softmax(_SHARPNESS * np.log(evidence + 1e-3 * evidence.sum() + 1e-9))


def word_counts(codebook: Codebook, vocabulary: Vocabulary, descriptors: np.ndarray) -> np.ndarray:
    return np.bincount(codebook.words(vocabulary.points(descriptors)), minlength=len(codebook))


def as_bags(counts: np.ndarray) -> np.ndarray:
    """Counts [clip, word] as histograms of one channel."""
    return (counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))[:, None].astype(np.float32)
