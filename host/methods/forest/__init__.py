"""The vocabulary forest of Mikolajczyk and Uemura. docs/forest.md describes it.

Only an excerpt of the paper was at hand, so the details of each part are this project's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from eded.host.methods.options import MirroringOptions, option

Detector = Literal["harris", "hessian", "mser", "edges"]
MotionSource = Literal["both", "flow", "matches"]

MAX_POINTS, MAX_TREES = 1 << 20, 32


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    decision: Literal["votes", "svm"] = option("votes", "Neighbours' votes, or a bag of words.")
    vocabulary: int = option(
        100_000, "The most features to keep.", range(1000, MAX_POINTS // 2 + 1)
    )
    trees: int = option(4, "The kd-trees to search.", range(1, MAX_TREES + 1))
    words: int = option(512, "The size of a codebook.", range(2, 4097), needs=("decision", "svm"))
    detectors: Sequence[Detector] = option(get_args(Detector), "The detectors of regions.")
    motion: MotionSource = option("both", "From optical flow, matched descriptors, or both.")
    stabilise: bool = option(True, "Remove the camera's motion.")
