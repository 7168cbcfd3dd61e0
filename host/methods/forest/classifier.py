"""From features to classes: by their neighbours' votes, or by an SVM on a bag of words.

Either way, evidence is a vector that adds up over features, actors and time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from eded.golden.config import MAX_CLASSES
from eded.host.archive import check_array
from eded.host.encoding.codebook import Codebook
from eded.host.encoding.norms import l1_normalised
from eded.host.features.regions.steps import RegionFeatures
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.forest.trees import WIDTH
from eded.host.methods.forest.vocabulary import Vocabulary, Votes

_SHARPNESS = 3.0  # the power to which shares of the vote are raised, to make scores


@dataclass(frozen=True, eq=False)
class BagSvm:
    codebook: Codebook  # of the vocabulary's points
    svm: ChiSquaredSvm

    def __post_init__(self) -> None:
        check_array("the codebook", self.codebook.basis, WIDTH, None)
        check_array("the SVM", self.svm.vectors, None, 1, len(self.codebook))


@dataclass(frozen=True, eq=False)
class FeatureClassifier:
    """Of one kind of feature. It knows only the classes whose clips had such features."""

    vocabulary: Vocabulary
    bags: BagSvm | None

    def __post_init__(self) -> None:
        if self.bags and len(self.bags.svm.linear.bias) != len(self.known):
            raise ValueError("the SVM does not fit the vocabulary's classes")

    @property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.vocabulary.counts)

    def evidence(self, features: RegionFeatures, votes: Votes, weights: np.ndarray) -> np.ndarray:
        """`weights` [feature, neighbour] say how far each vote is about the actor in question."""
        if self.bags:
            descriptors = features.descriptors[weights.any(axis=1)]
            return self.bags.codebook.histogram(self.vocabulary.points(descriptors))
        votes_for = np.bincount(
            votes.targets.ravel(), (votes.weights * weights).ravel(), MAX_CLASSES
        )
        return votes_for[self.known]

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        """For each known class."""
        if self.bags:
            return to_probabilities(self.bags.svm.margins(l1_normalised(evidence[None, None]))[0])
        return softmax(_SHARPNESS * np.log(evidence + 1e-3 * evidence.sum() + 1e-9))
