"""One class's atoms, by the online dictionary learning of Mairal, Bach, Ponce and Sapiro."""

from dataclasses import dataclass

import numpy as np

from eded.golden.config import check_range
from eded.host.archive import check_array
from eded.host.methods.sparse import MAX_ATOMS
from eded.host.methods.sparse.coding import sparse_codes

_BATCH = 8
_PASSES = 10
_SETTLED = 1e-3  # an atom's movement in a pass
_UNUSED, _MOST_USAGE = 1e-6, 1e9


@dataclass(frozen=True, eq=False)
class Dictionary:
    """`usage` is the sum of a aᵀ over the codes of the clips seen. It stands in for those clips.

    Their sum of a xᵀ, which the algorithm also needs, is close to usage @ atoms once the atoms
    have settled. Leaving it out halves the model.
    """

    atoms: np.ndarray  # float32 [atom, dimension], at most of unit length
    usage: np.ndarray  # float32 [atom, atom]
    clips: int

    def __post_init__(self) -> None:
        check_array("atoms", self.atoms, None, None)
        check_range("atoms", len(self.atoms), 1, MAX_ATOMS)
        check_array("usage", self.usage, len(self.atoms), len(self.atoms))
        check_range("clips", self.clips, len(self.atoms), 1 << 31)
        if np.einsum("ij,ij->i", self.atoms, self.atoms).max() > 1.001:
            raise ValueError("atoms must be at most of unit length")
        if abs(self.usage).max() > _MOST_USAGE:
            raise ValueError("the atoms' usage is out of range")


def learn_dictionary(
    vectors: np.ndarray, size: int, sparsity: float, seed: int, past: Dictionary | None = None
) -> Dictionary:
    """Go on from `past`, if any. While there are fewer than `size` atoms, vectors become atoms."""
    seen, known = (past.clips, past.atoms) if past else (0, vectors[:0])
    random = np.random.default_rng([seed, seen])
    fresh = random.permutation(len(vectors))[: max(0, size - len(known))]
    atoms = np.concatenate([known, vectors[fresh]])
    usage = np.pad(past.usage, (0, len(fresh))) if past else np.zeros((len(atoms),) * 2, "f4")
    products = usage @ atoms  # the sum of a xᵀ
    codes = np.zeros((len(vectors), len(atoms)), np.float32)
    before = usage.copy()
    for _ in range(_PASSES):
        start = atoms.copy()
        for batch in np.array_split(random.permutation(len(vectors)), -(-len(vectors) // _BATCH)):
            these, old = vectors[batch], codes[batch]
            codes[batch] = sparse_codes(atoms @ atoms.T, these @ atoms.T, sparsity)
            new = codes[batch]
            # A vector's new code replaces that of the last pass, so every clip counts once.
            usage += new.T @ new - old.T @ old
            products += (new - old).T @ these
            _update(atoms, usage, products)
        if np.linalg.norm(atoms - start, axis=1).max() < _SETTLED:
            break
    return Dictionary(atoms, before + codes.T @ codes, seen + len(vectors))


def _update(atoms: np.ndarray, usage: np.ndarray, products: np.ndarray) -> None:
    """A round of block-coordinate descent: each atom in turn goes to its best place."""
    for index in np.flatnonzero(usage.diagonal() > _UNUSED):
        best = atoms[index] + (products[index] - usage[index] @ atoms) / usage[index, index]
        atoms[index] = best / max(1, np.linalg.norm(best))
