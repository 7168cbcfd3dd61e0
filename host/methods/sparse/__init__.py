"""Sparse codes over a dictionary for each class. docs/sparse.md describes it."""

from dataclasses import dataclass
from typing import Literal

from eded.golden.config import MAX_PROTOTYPES
from eded.host.methods.options import MirroringOptions, option

Rule = Literal["error", "share"]

MAX_TEMPLATES, MAX_ATOMS = 2048, 256


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    features: Literal["bank", "eded", "trajectories"] = option("bank", "What describes a clip.")
    templates: int = option(
        768, "Templates in the bank.", range(2, MAX_TEMPLATES + 1), needs=("features", "bank")
    )
    prototypes: int = option(
        1024, "Patches to match.", range(2, MAX_PROTOTYPES + 1), needs=("features", "eded")
    )
    words: int = option(
        32, "The size of a codebook.", range(2, 257, 2), needs=("features", "trajectories")
    )
    atoms: int = option(8, "The most atoms a class.", range(1, MAX_ATOMS + 1))
    sparsity: float = option(0.015, "The weight of a code's sum beside half its squared error.")
    rule: Rule = option("error", "The least error wins, or the most share of the code.")
