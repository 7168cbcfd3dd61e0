"""What `--method bayes` learns, and how it labels a set of points."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eded.golden.config import check_range
from eded.host.encoding.codebook import Codebook
from eded.host.features.cache import Run
from eded.host.features.interest.descriptors import DIMENSIONS
from eded.host.features.interest.extractor import InterestPoints
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.bayes.selector import SELECTED, Selector

MAX_WORDS = 4096


@dataclass(frozen=True, eq=False)
class BayesModel:
    recipe: InterestPoints
    selector: Selector
    codebook: Codebook
    svm: ChiSquaredSvm

    def __post_init__(self) -> None:
        check_range("words", len(self.codebook), 1, MAX_WORDS)
        check_range("components", self.codebook.basis.shape[1], 1, DIMENSIONS)
        if len(self.codebook.basis) != DIMENSIONS:
            raise ValueError(f"the codebook must be of {DIMENSIONS} dimensions")
        if self.svm.vectors.shape[1:] != (1, len(self.codebook) + 1):
            raise ValueError("the SVM does not match the codebook")
        if len(self.svm.linear.bias) != self.class_count:
            raise ValueError("the SVM does not match the selector")

    @property
    def class_count(self) -> int:
        return len(self.selector.counts)

    def probabilities(self, counts: np.ndarray) -> np.ndarray:
        """For each class, from one clip's `word_counts`."""
        return to_probabilities(self.svm.margins(as_bags(counts[None]))[0])


def word_counts(runs: Iterable[Run], codebook: Codebook, selector: Selector | None) -> np.ndarray:
    """The selected points' words, each weighted by its probability. With no selector, all."""
    counts = np.zeros(len(codebook))
    for run in runs:
        descriptors = run["descriptors"]
        chances = selector.chances(descriptors) if selector else np.ones(len(descriptors))
        counts += selected_counts(descriptors, chances, codebook)
    return counts


def selected_counts(descriptors: np.ndarray, chances: np.ndarray, codebook: Codebook) -> np.ndarray:
    chosen = chances > SELECTED
    return np.bincount(codebook.words(descriptors[chosen]), chances[chosen], len(codebook))


def as_bags(counts: np.ndarray) -> np.ndarray:
    """[clip, 1, bin] for the SVM. One vote in a last bin stands out if few points were selected."""
    padded = np.pad(counts, ((0, 0), (0, 1)), constant_values=1)
    return (padded / padded.sum(axis=1, keepdims=True)).astype(np.float32)[:, None]
