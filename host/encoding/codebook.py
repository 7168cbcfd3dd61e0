"""Visual words: k-means on the main components of local descriptors."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from eded.host.archive import check_array
from eded.host.runtime.blas import one_blas_thread

SAMPLE = 24_000  # descriptors that are enough to learn from

_COMPONENTS = 64
_ROUNDS = 12

_libraries = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Components:
    """The principal components of descriptors."""

    mean: np.ndarray  # float32 [dimension]
    basis: np.ndarray  # float32 [dimension, component], the strongest last

    def __post_init__(self) -> None:
        check_array("mean", self.mean, None)
        check_array("basis", self.basis, len(self.mean), None)

    @classmethod
    def fit(cls, descriptors: np.ndarray, count: int) -> "Components":
        centred = descriptors.astype(np.float32)
        mean = centred.mean(axis=0)
        centred -= mean
        return cls(mean, np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, -count:]))

    def project(self, descriptors: np.ndarray) -> np.ndarray:
        return descriptors.astype(np.float32, copy=False) @ self.basis - self.mean @ self.basis


@dataclass(frozen=True, eq=False)
class Codebook:
    """If learned with a mirror, that swaps the halves of a histogram."""

    basis: np.ndarray  # float32 [dimension, component]
    centres: np.ndarray  # float32 [word, component]

    def __post_init__(self) -> None:
        check_array("basis", self.basis, None, None)
        check_array("centres", self.centres, None, self.basis.shape[1])

    def __len__(self) -> int:
        return len(self.centres)

    def words(self, descriptors: np.ndarray) -> np.ndarray:
        """The nearest word to each descriptor."""
        nearness = descriptors.astype(np.float32) @ self.basis @ self.centres.T
        nearness -= np.einsum("ij,ij->i", self.centres, self.centres) / 2
        return nearness.argmax(axis=1)

    def histogram(self, descriptors: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """A bag of words. Those of several runs add up."""
        return np.bincount(self.words(descriptors), weights, len(self))


def sample(runs: Iterable[np.ndarray], count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` rows of one or more arrays, drawn evenly without holding them all."""
    kept: list[np.ndarray] = []
    keys = np.empty(0)
    for run in runs:
        keys = np.concatenate([keys, random.random(len(run))])
        best = np.argsort(keys)[:count]
        kept, keys = [np.concatenate([*kept, run])[best]], keys[best]
    return kept[0]


def _cluster_centres(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """k-means. Up to `count` centres: fewer if there are few points."""
    means = KMeans(
        min(count, len(points)), init="random", n_init=1, max_iter=_ROUNDS, random_state=seed
    )
    # OpenMP's limit belongs to the calling thread. Its sums too would vary with the cores.
    with (
        _libraries.limit(limits=1, user_api="openmp"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),  # repeated words
    ):
        return means.fit(points).cluster_centers_


def learn_codebook(
    descriptors: np.ndarray,
    words: int,
    mirror: Callable[[np.ndarray], np.ndarray] | None,
    seed: int,
) -> Codebook:
    """Up to `words` words: fewer if there are few descriptors."""
    plain = descriptors.astype(np.float32)
    with one_blas_thread():
        both = np.concatenate([plain, mirror(plain)]) if mirror else plain
        main = Components.fit(both, _COMPONENTS)
        count = words // 2 if mirror else words
        found = _cluster_centres((plain - main.mean) @ main.basis, count, seed)
        centres = found @ main.basis.T + main.mean
        every = np.concatenate([centres, mirror(centres)]) if mirror else centres
        return Codebook(main.basis, every @ main.basis)
