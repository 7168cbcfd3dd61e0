"""What `--method sparse` learns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eded.golden.config import check_range
from eded.host.learning.svm import to_probabilities
from eded.host.methods.sparse import Rule
from eded.host.methods.sparse.bank import Bank
from eded.host.methods.sparse.dictionary import Dictionary
from eded.host.methods.sparse.joint import JointDictionary
from eded.host.methods.sparse.prototypes import Prototypes
from eded.host.methods.sparse.trajectories import EncodedTrajectories
from eded.host.methods.sparse.whitening import Whitening
from eded.host.model.packed import PackedModel

Front = Bank | Prototypes | EncodedTrajectories

MAX_JOINT_ATOMS = 4096  # atoms, before mirroring: their Gram matrix must fit in memory

_MARGIN = 3.0  # an SVM's margin, for each unit of evidence


@dataclass(frozen=True, eq=False)
class SparseModel(PackedModel):
    """`front` and `whitening` are fixed by the first training: every atom is in their terms."""

    method = "sparse"

    front: Front
    whitening: Whitening
    dictionaries: tuple[Dictionary, ...]
    handed: tuple[bool, ...]  # for each class, whether its atoms go unmirrored
    sparsity: float
    rule: Rule

    def __post_init__(self) -> None:
        check_sparsity(self.sparsity)
        self.check_classes(len(self.dictionaries))
        check_range(
            "atoms in all", sum(len(d.atoms) for d in self.dictionaries), 2, MAX_JOINT_ATOMS
        )
        sizes = {len(self.whitening.mean), *(each.atoms.shape[1] for each in self.dictionaries)}
        if sizes != {self.front.size} or len(self.handed) != len(self.classes):
            raise ValueError("the dictionaries do not match the features or the classes")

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
