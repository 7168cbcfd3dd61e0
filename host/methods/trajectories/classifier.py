"""An SVM on encoded trajectories that also knows each clip's mirror image."""

from dataclasses import dataclass

import numpy as np

from eded.host.methods.mirroring import add_mirrored, find_handed
from eded.host.methods.svm import ChiSquaredSvm, LinearSvm, to_probabilities

_HANDED_PENALTY = 0.04  # a dimension
_HANDED_CLIPS = 24  # of a class are enough to judge it


@dataclass(frozen=True, eq=False)
class Classifier:
    """If no class is handed it is `folded`: a vector's halves are added, which saves work."""

    svm: LinearSvm | ChiSquaredSvm
    folded: bool

    @classmethod
    def fit(
        cls, vectors: np.ndarray, targets: np.ndarray, handed: np.ndarray, channels: int | None
    ) -> "Classifier":
        """Linear, unless the vectors are bags of so many `channels`."""
        if not (folded := not handed.any()):
            vectors, targets = add_mirrored(vectors, targets, handed)
        kind = ChiSquaredSvm if channels else LinearSvm
        return cls(kind.fit(_arranged(vectors, folded, channels), targets), folded)

    @property
    def class_count(self) -> int:
        return len((self.svm if isinstance(self.svm, LinearSvm) else self.svm.linear).bias)

    @property
    def size(self) -> int:
        """Of the vectors that it takes."""
        examples = self.svm.weights if isinstance(self.svm, LinearSvm) else self.svm.vectors
        return examples[0].size * (1 + self.folded)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        channels = len(self.svm.spreads) if isinstance(self.svm, ChiSquaredSvm) else None
        return to_probabilities(self.svm.margins(_arranged(vectors, self.folded, channels)))


def _arranged(vectors: np.ndarray, folded: bool, channels: int | None) -> np.ndarray:
    halves = vectors.reshape(len(vectors), 2, channels or 1, -1)
    joined = halves.sum(axis=1) if folded else halves.swapaxes(1, 2)
    return joined.reshape((len(vectors), channels, -1) if channels else (len(vectors), -1))


def handed_classes(vectors: np.ndarray, targets: np.ndarray, mirror: bool | None) -> np.ndarray:
    """For each class, whether it is learned without mirrored clips."""
    if mirror is not None:
        return np.full(targets.max() + 1, not mirror)
    members = (np.flatnonzero(targets == target) for target in range(targets.max() + 1))
    some = np.concatenate([own[:: -(-len(own) // _HANDED_CLIPS)] for own in members])
    return find_handed(vectors[some], targets[some], _HANDED_PENALTY * vectors.shape[1])
