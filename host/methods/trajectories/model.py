"""What `--method trajectories` learns: an encoder, and an SVM that knows mirror images too."""

from dataclasses import dataclass

import numpy as np

from eded.host.encoding.trajectories import Encoder
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import add_mirrored
from eded.host.learning.svm import ChiSquaredSvm, LinearSvm, chi_squared_gram, to_probabilities
from eded.host.methods.trajectories.least_squares import balanced_duals
from eded.host.model.packed import PackedModel


@dataclass(frozen=True, eq=False)
class Classifier:
    """If no class is handed, a vector's halves are added, which saves work."""

    svm: LinearSvm | ChiSquaredSvm | None  # None if it knows one class only
    known: tuple[bool, ...]  # for each class, whether it had a clip with trajectories
    handed: tuple[bool, ...]

    def __post_init__(self) -> None:
        if len(self.known) != len(self.handed) or not any(self.known):
            raise ValueError("each class must be flagged, and one known")

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        targets: np.ndarray,
        handed: np.ndarray,
        none: np.ndarray,
        channels: int | None,
    ) -> "Classifier":
        """Linear, unless the vectors are bags of so many `channels`."""
        known, svm = np.isin(range(len(handed)), targets), None
        if handed.any():
            vectors, targets = add_mirrored(vectors, targets, handed)
        if known.sum() > 1:
            fit = _fit_chi_squared if channels else _fit_linear
            arranged = _arranged(vectors, handed.any(), channels)
            svm = fit(arranged, known.cumsum()[targets] - 1, none[known])
        return cls(svm, tuple(known.tolist()), tuple(handed.tolist()))

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        margins = np.zeros((len(vectors), 1))
        if self.svm:
            channels = len(self.svm.spreads) if isinstance(self.svm, ChiSquaredSvm) else None
            margins = self.svm.margins(_arranged(vectors, any(self.handed), channels))
        found = np.zeros((len(vectors), len(self.known)))
        found[:, list(self.known)] = to_probabilities(margins)
        return found


@dataclass(frozen=True, eq=False)
class TrajectoryModel(PackedModel):
    method = "trajectories"

    extractor: Trajectories
    encoder: Encoder
    classifier: Classifier

    def __post_init__(self) -> None:
        self.check_classes(len(self.classifier.known))
        # Raises ValueError unless the classifier fits the encoder and the classes.
        self.classifier.probabilities(np.zeros((1, self.encoder.size), np.float32))

    @property
    def handed(self) -> tuple[int, ...]:
        return self.classifier.handed


def _fit_linear(vectors: np.ndarray, targets: np.ndarray, none: np.ndarray) -> LinearSvm:
    duals, bias = balanced_duals(vectors @ vectors.T, targets, none)
    return LinearSvm(duals @ vectors, bias)


def _fit_chi_squared(bags: np.ndarray, targets: np.ndarray, none: np.ndarray) -> ChiSquaredSvm:
    gram, spreads = chi_squared_gram(bags)
    return ChiSquaredSvm(bags, spreads, LinearSvm(*balanced_duals(gram, targets, none)))


def _arranged(vectors: np.ndarray, handed: bool | np.bool, channels: int | None) -> np.ndarray:
    halves = vectors.reshape(len(vectors), 2, channels or 1, -1)
    joined = halves.swapaxes(1, 2) if handed else halves.sum(axis=1)
    return joined.reshape((len(vectors), channels, -1) if channels else (len(vectors), -1))
