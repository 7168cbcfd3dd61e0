"""Principal components of descriptors."""

from dataclasses import dataclass

import numpy as np

from eded.host.archive import check_array


@dataclass(frozen=True, eq=False)
class Components:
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
