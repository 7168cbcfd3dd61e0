"""What `--method sparse` learns.

The paper's excerpt gives only the outline: Action Bank, a dictionary a class, and one code over all
of them. The rest follows Sadanand and Corso (CVPR 2012) and Mairal et al. (ICML 2009) from memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eded.golden.config import check_range
from eded.host.learning.svm import to_probabilities
from eded.host.methods.sparse import Rule
from eded.host.methods.sparse.bank import Bank
from eded.host.methods.sparse.coding import sparse_codes
from eded.host.methods.sparse.descriptors import EncodedTrajectories, Prototypes
from eded.host.methods.sparse.dictionary import Dictionary
from eded.host.methods.sparse.whitening import Mirror, Whitening
from eded.host.model.packed import PackedModel

Descriptor = Bank | Prototypes | EncodedTrajectories  # what makes a clip's vector

MAX_JOINT_ATOMS = 4096  # atoms, before mirroring: their Gram matrix must fit in memory

_MARGIN = 3.0  # an SVM's margin, for each unit of evidence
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


@dataclass(frozen=True, eq=False)
class SparseModel(PackedModel):
    """`front` and `whitening` are fixed by the first training: every atom is in their terms."""

    method = "sparse"

    front: Descriptor
    whitening: Whitening
    dictionaries: tuple[Dictionary, ...]
    handed: tuple[bool, ...]  # for each class, whether its atoms go unmirrored
    sparsity: float
    rule: Rule

    def __post_init__(self) -> None:
        check_sparsity(self.sparsity)
        self.check_classes(len(self.dictionaries))
        atoms = sum(len(each.atoms) for each in self.dictionaries)
        check_range("atoms in all", atoms, 2, MAX_JOINT_ATOMS)
        sizes = {len(self.whitening.mean), *(each.atoms.shape[1] for each in self.dictionaries)}
        if sizes != {self.front.size} or len(self.handed) != len(self.classes):
            raise ValueError("the dictionaries do not match the features or the classes")

    @classmethod
    def _migrated(cls, learned: dict[str, Any]) -> dict[str, Any]:
        """An older bank is one group of moments, at one scale and with plain correlation."""
        front = learned.get("front")
        if not (isinstance(front, dict) and set(front) == {"energies", "templates"}):
            return learned
        group = {
            "scales": [{"zoom": 1, "steps": 1, "most": 90, "least_mass": 0.02}],
            "templates": {"windows": front["templates"], "decorrelation": None},
            "weights": [0.12, 1, 0.5],
        }
        energies = {**front["energies"], "outlines": False}
        return learned | {"front": {"energies": energies, "groups": [group]}}

    @cached_property
    def joint(self) -> JointDictionary:
        return JointDictionary(self.dictionaries, np.array(self.handed), self.front.mirror)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """[vector, class], from the front's vectors."""
        evidence = self.joint.evidence(self.whitening.apply(vectors), self.sparsity, self.rule)
        return to_probabilities(_MARGIN * evidence)


def check_sparsity(sparsity: float) -> None:
    if not isinstance(sparsity, float | np.floating) or not 0.001 <= sparsity <= 0.5:
        raise ValueError(f"sparsity must be from 0.001 to 0.5, not {sparsity!r}")
