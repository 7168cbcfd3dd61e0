"""One-against-the-rest SVMs on a clip's vector: linear, or with a multi-channel χ² kernel."""

from dataclasses import dataclass

import numpy as np
from numba import float32
from scipy.special import softmax
from sklearn.svm import SVC

from eded.host.archive import check_array
from eded.host.jit import kernel, reads, writes

_COST = 100.0
_SHARPNESS = 4.0  # makes margins into roughly calibrated probabilities


def fit_duals(
    gram: np.ndarray, targets: np.ndarray, cost: float = _COST, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights [class, vector] and biases. Every class from 0 up must occur in `targets`."""
    duals = np.zeros((targets.max() + 1, len(targets)), np.float32)
    bias, gram = np.zeros(len(duals), np.float32), gram.astype(float)
    for target in range(len(duals)):
        svm = SVC(C=cost, kernel="precomputed", class_weight="balanced")
        svm.fit(gram, targets == target, weights)
        duals[target, svm.support_], bias[target] = svm.dual_coef_[0], svm.intercept_[0]
    return duals, bias


def to_probabilities(margins: np.ndarray) -> np.ndarray:
    return softmax(_SHARPNESS * margins.astype(float), axis=-1)


@dataclass(frozen=True, eq=False)
class LinearSvm:
    weights: np.ndarray  # float32 [class, dimension]
    bias: np.ndarray  # float32 [class]

    def __post_init__(self) -> None:
        check_array("bias", self.bias, None)
        check_array("weights", self.weights, len(self.bias), None)

    @classmethod
    def fit(cls, vectors: np.ndarray, targets: np.ndarray, cost: float = _COST) -> "LinearSvm":
        """`vectors` are float32, of about unit length."""
        duals, bias = fit_duals(vectors @ vectors.T, targets, cost)
        return cls(duals @ vectors, bias)

    def margins(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights.T + self.bias


@dataclass(frozen=True, eq=False)
class ChiSquaredSvm:
    """K = exp(−mean over channels of χ² distance / that channel's mean training distance)"""

    vectors: np.ndarray  # float32 [support vector, channel, bin]
    spreads: np.ndarray  # float32 [channel]
    linear: LinearSvm  # over the kernel's values

    def __post_init__(self) -> None:
        check_array("spreads", self.spreads, None)
        check_array("vectors", self.vectors, self.linear.weights.shape[1], len(self.spreads), None)
        if self.spreads.min() <= 0 or self.vectors.min() < 0:
            raise ValueError("spreads must be positive, and histograms not negative")

    @classmethod
    def fit(
        cls,
        bags: np.ndarray,
        targets: np.ndarray,
        cost: float = _COST,
        weights: np.ndarray | None = None,
    ) -> "ChiSquaredSvm":
        """`bags` are float32 histograms [clip, channel, bin]. `weights` scale each clip's cost."""
        gram, spreads = chi_squared_gram(bags)
        duals, bias = fit_duals(gram, targets, cost, weights)
        used = duals.any(axis=0)
        return cls(bags[used], spreads, LinearSvm(np.ascontiguousarray(duals[:, used]), bias))

    def margins(self, bags: np.ndarray) -> np.ndarray:
        if bags.shape[1:] != self.vectors.shape[1:]:
            raise ValueError(f"expected histograms of shape {self.vectors.shape[1:]}")
        return self.linear.margins(_similarity(_distances(bags, self.vectors), self.spreads))


def chi_squared_gram(bags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel between every two, and each channel's mean distance."""
    distances = _distances(bags, bags)
    spreads = np.maximum(distances.mean(axis=(0, 1), dtype=float), 1e-6).astype(np.float32)
    return _similarity(distances, spreads), spreads


def _similarity(distances: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return np.exp(-(distances / spreads).mean(axis=-1))


def _distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    distances = np.empty((len(these), *those.shape[:2]), np.float32)
    _chi_squared(np.ascontiguousarray(these), np.ascontiguousarray(those), distances)
    return distances


# Not scikit-learn's `additive_chi2_kernel`, whose branch keeps it from using vector instructions.
@kernel(reads(float32, 3), reads(float32, 3), writes(float32, 3), any_order=True)
def _chi_squared(these: np.ndarray, those: np.ndarray, distances: np.ndarray) -> None:
    for channel in range(these.shape[1]):
        for i in range(len(these)):
            for j in range(len(those)):
                one, other, total = these[i, channel], those[j, channel], np.float32(0)
                for n in range(len(one)):
                    total += (one[n] - other[n]) ** 2 / (one[n] + other[n] + np.float32(1e-12))
                distances[i, j, channel] = total
