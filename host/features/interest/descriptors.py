"""A point's cuboid as a row of bytes: HOG and HOF in 3 × 3 cells and two halves of time."""

from collections.abc import Sequence

import cv2
import numpy as np

from eded.host.features.trajectories import histograms as h
from eded.host.features.working import halved

GRID = 3

_HOG_BINS = h.BINS // 2  # dark on light counts as light on dark
_SHAPE = (2, GRID, GRID, _HOG_BINS + h.BINS + 1)
_TURNED = (h.BINS // 2 - np.arange(h.BINS)) % h.BINS
_TURNED_BINS = [*_TURNED[:_HOG_BINS] % _HOG_BINS, *_HOG_BINS + _TURNED, _SHAPE[-1] - 1]
_EMPTY = 0.05  # keeps a flat or still cuboid from dividing by 0
_HALF_CHANGED = 10  # grey levels

DIMENSIONS = int(np.prod(_SHAPE))
_MIRRORED = np.arange(DIMENSIONS).reshape(_SHAPE)[:, :, ::-1][..., _TURNED_BINS].ravel()


def sums_of_change(first: np.ndarray, last: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The `running_sums` of what changed between two frames, and of the flow there.

    Most of a cuboid is backdrop. Its edges would swamp the actor's, and where it is bare, noise
    gives it a flow. The change saturates, so the actor's contrast with it hardly matters either.
    """
    squares = cv2.GaussianBlur(cv2.absdiff(first, last), (3, 3), 0).astype(np.float32) ** 2
    changed = squares / (squares + _HALF_CHANGED**2)
    return h.running_sums(255 * changed, flow * halved(changed)[..., None])


def describe(
    sums: Sequence[np.ndarray], places: np.ndarray, cells: np.ndarray, flow_weight: float
) -> np.ndarray:
    """uint8 [point, dimension], from the `running_sums` of an even number of steps.

    `places` are shares of the picture, and `cells` the side of each one's cells, in `h.CELL`s.
    """
    limits = np.array(sums[0].shape[1::-1])[:, None] - 1
    offsets = (np.arange(GRID + 1) - GRID / 2) * cells[:, None, None]
    x, y = (places[..., None] * limits + offsets + 0.5).clip(0, limits).astype(int).swapaxes(0, 1)
    at_edges = np.array([each[y[:, :, None], x[:, None, :]] for each in sums])
    halves = at_edges.reshape(2, -1, *at_edges.shape[1:]).sum(axis=1).swapaxes(0, 1)
    inside = np.diff(np.diff(halves, axis=2), axis=3).clip(0)  # rounding can leave less than 0
    gradients = inside[..., h.HOG : h.HOG + h.BINS]
    unsigned = gradients[..., :_HOG_BINS] + gradients[..., _HOG_BINS:]
    parts = unsigned, inside[..., h.HOF : h.STILL + 1]
    shares = [part / (part.sum(axis=(2, 3, 4), keepdims=True) + _EMPTY) for part in parts]
    roots = np.sqrt(np.concatenate(shares, -1))
    roots[..., _HOG_BINS:] *= flow_weight
    return np.rint(255 * roots).astype(np.uint8).reshape(-1, DIMENSIONS)


def mirror(descriptors: np.ndarray) -> np.ndarray:
    """The descriptors that the mirrored video would give."""
    return descriptors.take(_MIRRORED, axis=1)


def mean_flow(descriptors: np.ndarray) -> np.ndarray:
    """How points move on the whole, whatever they look like: their mean HOF, as shares."""
    flow = descriptors.reshape(-1, *_SHAPE)[..., _HOG_BINS:].astype(np.float32)
    totals = (flow**2).sum(axis=(0, 1)).ravel()
    return totals / (totals.sum() + 1)
