"""From clips' vectors to a model, at first or later on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eded.errors import EdedError
from eded.host.methods.sparse.dictionary import Dictionary, learn_dictionary
from eded.host.methods.sparse.joint import Rule
from eded.host.methods.sparse.model import MAX_JOINED, Front, SparseModel
from eded.host.methods.sparse.whitening import Whitening


@dataclass(frozen=True)
class Teaching:
    atoms: int
    sparsity: float
    rule: Rule
    seed: int

    def first(
        self, front: Front, vectors: np.ndarray, targets: np.ndarray, handed: np.ndarray
    ) -> SparseModel:
        """Every class from 0 up must occur in `targets`."""
        whitening = Whitening.fit(vectors, targets, front.mirror)
        return self.further(
            front, whitening, [None] * (targets.max() + 1), vectors, targets, handed
        )

    def further(
        self,
        front: Front,
        whitening: Whitening,
        pasts: Sequence[Dictionary | None],
        vectors: np.ndarray,
        targets: np.ndarray,
        handed: np.ndarray,
    ) -> SparseModel:
        """`pasts` has each class's dictionary, or None if it is new and so has vectors."""
        dictionaries = []
        for target, past in enumerate(pasts):
            own = whitening.apply(vectors[targets == target])
            if past is None or len(own):
                past = learn_dictionary(own, self.atoms, self.sparsity, self.seed, past)
            dictionaries.append(past)
        if (count := sum(len(each.atoms) for each in dictionaries)) > MAX_JOINED:
            raise EdedError(f"atoms: {count} in all are more than {MAX_JOINED}; give fewer a class")
        flags = tuple(handed.tolist())
        return SparseModel(front, whitening, tuple(dictionaries), flags, self.sparsity, self.rule)
