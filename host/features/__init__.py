"""What is extracted from a clip before anything is learned from it."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol, TypedDict

import numpy as np

from eded.host.video import Clip

Run = Mapping[str, Any]  # named arrays that describe a few seconds of a clip


class Extractor(Protocol):
    """A frozen dataclass whose `repr` shows every setting, since that names its cached features."""

    def __hash__(self) -> int: ...

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        """Stream the features of a clip that is read at `rate`. It must learn nothing."""


class Features(TypedDict):
    """A run of local features. No later run has one before frame `until`."""

    times: np.ndarray  # int [n], in frames from the video's first
    places: np.ndarray  # [n, 2]: x and y, as shares of the picture's width and height
    descriptors: np.ndarray  # [n, dimensions], compared by Euclidean distance
    until: int


def joined(runs: Sequence[Run]) -> Run:
    """Runs whose arrays have a row for each feature, as one."""
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
