"""Improved dense trajectories. docs/trajectories.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from eded.host.backends import DEFAULT_BACKEND
from eded.host.methods.options import MirroringOptions, option

Descriptor = Literal["shape", "hog", "hof", "mbh"]


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    descriptors: Sequence[Descriptor] = option(get_args(Descriptor), "Those of a trajectory.")
    encoding: Literal["fisher", "bag"] = option("fisher", "Fisher vectors, or a bag of features.")
    words: int | None = option(
        None, "The size of a codebook.", range(2, 8193, 2), shown="as suits the encoding"
    )
    flow: Literal["tvl1", "dis", "farneback", "eded"] = option(
        "tvl1", "eded's comes from the backend."
    )
    backend: str = option(DEFAULT_BACKEND, "What makes the flow eded.", flag=False, saved=False)
    tracker: Literal["dense", "klt", "sift"] = option("dense", "Dense, or one of the baselines.")
    stabilise: bool = option(True, "Remove the camera's motion.")
