"""What `--method bayes` learns, and how it labels a set of points."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eded.golden.config import check_range
from eded.host.archive import check_array
from eded.host.encoding.codebook import Codebook
from eded.host.encoding.norms import l1_normalised
from eded.host.features import Run
from eded.host.features.interest.descriptors import DIMENSIONS
from eded.host.features.interest.extractor import InterestPoints
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.bayes import MAX_WORDS
from eded.host.methods.bayes.selector import Selector
from eded.host.model.packed import PackedModel


@dataclass(frozen=True, eq=False)
class BayesModel(PackedModel):
    method = "bayes"

    extractor: InterestPoints
    selector: Selector
    codebook: Codebook
    svm: ChiSquaredSvm

    def __post_init__(self) -> None:
        self.check_classes(len(self.selector.counts))
        check_range("words", len(self.codebook), 1, MAX_WORDS)
        check_range("components", self.codebook.basis.shape[1], 1, DIMENSIONS)
        check_array("the codebook", self.codebook.basis, DIMENSIONS, None)
        check_array("the SVM", self.svm.vectors, None, 1, len(self.codebook) + 1)
        check_array("the SVM", self.svm.linear.bias, len(self.classes))

    @classmethod
    def _migrated(cls, learned: dict[str, Any]) -> dict[str, Any]:
        return learned | {
            "recipe": {**learned["recipe"], "sees_backdrop": True},
            "selector": {**learned["selector"], "counts_unselected": False},
        }

    @property
    def handed(self) -> tuple[int, ...]:
        return self.selector.handed

    def probabilities(self, counts: np.ndarray) -> np.ndarray:
        """For each class, from one clip's `word_counts`."""
        return to_probabilities(self.svm.margins(as_bags(counts[None]))[0])


def word_counts(runs: Iterable[Run], codebook: Codebook, selector: Selector | None) -> np.ndarray:
    """The points' words, each weighted by the selector. With no selector, all weigh the same."""
    counts = np.zeros(len(codebook))
    for descriptors in (run["descriptors"] for run in runs):
        weights = selector.votes(selector.on_action(descriptors)) if selector else None
        counts += codebook.histogram(descriptors, weights)
    return counts


def as_bags(counts: np.ndarray) -> np.ndarray:
    """[clip, 1, bin] for the SVM. One vote in a last bin stands out if few points were selected."""
    return l1_normalised(np.pad(counts, ((0, 0), (0, 1)), constant_values=1))[:, None]
