"""Sparse Bayesian selection of interest points. docs/bayes.md describes it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eded.host.methods.options import MirroringOptions, option

MAX_WORDS, MAX_KERNELS = 4096, 1024
DRAWS = 16  # from each class's posterior


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    unlabelled: os.PathLike | str | Sequence[Any] | None = option(
        None, "Clips without labels, to learn from too.", saved=False
    )
    action_share: float = option(0.5, "The expected share of points on the action.", (0, 1))
    kernels: int = option(192, "Candidate kernels a class.", range(1, MAX_KERNELS + 1))
    sweeps: int = option(800, "Sweeps of the Gibbs sampler.", range(2 * DRAWS, 1_000_001))
    words: int = option(512, "The size of a codebook.", range(2, MAX_WORDS + 1, 2))
