"""Background elimination: which of a frame's edges belong to something that moves."""

import numpy as np


def changed(now: np.ndarray, before: np.ndarray, threshold: int) -> np.ndarray:
    """For the centre of each 5×5 window: did it change by more than half a pixel's shake could?

    Shake can take a pixel halfway to any of its four neighbours.
    """
    old = before.astype(np.int16)
    centre = old[2:-2, 2:-2]
    cross = np.array([centre, old[1:-3, 2:-2], old[3:-1, 2:-2], old[2:-2, 1:-3], old[2:-2, 3:-1]])
    low = centre - ((centre - cross.min(axis=0)) >> 1) - threshold
    high = centre + ((cross.max(axis=0) - centre) >> 1) + threshold
    return (now[2:-2, 2:-2] < low) | (now[2:-2, 2:-2] > high)


def eded(edges_now: np.ndarray, pixel_changed: np.ndarray) -> np.ndarray:
    """Keep the edges whose pixel changed. `ded` also keeps a still edge that flickers."""
    return edges_now * pixel_changed


def ded(edges_now: np.ndarray, edges_before: np.ndarray) -> np.ndarray:
    """Keep the edges of both frames, less those of the first: the edges that are new."""
    return edges_now * (edges_before == 0)
