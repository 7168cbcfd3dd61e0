"""Every class's atoms in one dictionary, and the two rules that read a class from a code."""

from collections.abc import Sequence

import numpy as np

from eded.host.methods.sparse import Rule
from eded.host.methods.sparse.coding import sparse_codes
from eded.host.methods.sparse.dictionary import Dictionary
from eded.host.methods.sparse.whitening import Mirror

_ANCHOR = 0.5


def anchored(vectors: np.ndarray) -> np.ndarray:
    """With one more number, the same for all, which draws a code's sum towards 1.

    Vectors are centred, so without it one class of two could be rebuilt as minus the other.
    """
    return np.hstack([vectors, np.full((len(vectors), 1), _ANCHOR, vectors.dtype)])


class JointDictionary:
    """The atoms, then the mirror images of those whose class is not `handed`.

    Mirroring here, and not while learning, lets a later class make an earlier one handed.
    """

    def __init__(
        self, dictionaries: Sequence[Dictionary], handed: np.ndarray, mirror: Mirror
    ) -> None:
        atoms = np.concatenate([each.atoms for each in dictionaries])
        owners = np.repeat(np.arange(len(handed)), [len(each.atoms) for each in dictionaries])
        copied = ~handed[owners]
        self.atoms = anchored(np.concatenate([atoms, mirror(atoms)[copied]]))
        self.owners = np.concatenate([owners, owners[copied]])
        self._gram = (self.atoms @ self.atoms.T).astype(float)
        self._members = np.eye(len(handed))[self.owners]
        self._within = self._gram * (self.owners[:, None] == self.owners)

    def evidence(self, vectors: np.ndarray, sparsity: float, rule: Rule) -> np.ndarray:
        """[vector, class]: its part of the code, added up, or the error that this removes."""
        overlaps = anchored(vectors) @ self.atoms.T
        codes = sparse_codes(self._gram, overlaps, sparsity)
        if rule == "error":  # |x|² − |x − a D|², without rebuilding x
            codes *= 2 * overlaps - codes @ self._within
        return codes @ self._members
