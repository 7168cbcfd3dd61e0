"""Live frames as callers hand them to `watch`."""

from collections.abc import Iterable, Iterator
from numbers import Real

import numpy as np

from eded.errors import EdedError

Timed = tuple[float, np.ndarray]


def checked_connections(connections: Iterable[Iterable[Timed]]) -> Iterator[Iterator[Timed]]:
    """Pass the frames through, refusing the first that the kernels could not take."""
    return map(_checked, connections)


def _checked(frames: Iterable[Timed]) -> Iterator[Timed]:
    shape = None
    for timed in frames:
        match timed:
            case (Real() as seconds, np.ndarray() as frame):
                shape = shape or frame.shape
            case _:
                raise EdedError(
                    "watch: expected a list of connections, each of (seconds, frame) pairs; "
                    "give [((n / rate, frame) for n, frame in enumerate(frames))]"
                )
        if frame.dtype != np.uint8 or frame.ndim != 2 or not frame.size or frame.shape != shape:
            raise EdedError(
                f"watch: got a frame of {frame.dtype} and shape {frame.shape}; "
                "expected uint8 arrays [y, x], of one size in each connection"
            )
        yield float(seconds), frame
