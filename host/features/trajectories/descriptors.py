"""A trajectory's descriptors, as one row of bytes, and what a mirror does to them."""

from collections.abc import Sequence

import numpy as np

from eded.host.features.trajectories import histograms as h
from eded.host.features.trajectories.frame_pairs import FramePair

PARTS = 3  # of a trajectory in time
PART_FRAMES = 3
LENGTH = PARTS * PART_FRAMES  # moves

_HISTOGRAMS = {
    "hog": (h.HOG, h.BINS),
    "hof": (h.HOF, h.BINS + 1),
    "mbhx": (h.MBH_X, h.BINS),
    "mbhy": (h.MBH_Y, h.BINS),
}
SIZES = {"shape": 2 * LENGTH, **{name: PARTS * 4 * n for name, (_, n) in _HISTOGRAMS.items()}}
_ENDS = np.cumsum(list(SIZES.values())).tolist()

CHANNELS = {
    name: slice(end - size, end) for (name, size), end in zip(SIZES.items(), _ENDS, strict=True)
}
DIMENSIONS = _ENDS[-1]


def describe(
    pairs: Sequence[FramePair], paths: np.ndarray, moves: np.ndarray, sides: np.ndarray
) -> np.ndarray:
    """uint8 [trajectory, dimension], from `paths` and their own `moves` [frame, trajectory, 2]."""
    count = len(sides)
    if not count:
        return np.empty((0, DIMENSIONS), np.uint8)
    windows = np.zeros((PARTS, count, 4, h.DEPTH), np.float32)
    for number, pair in enumerate(pairs):
        h.add_windows(pair.sums, paths[number], sides, windows[number // PART_FRAMES])
    shape = moves / np.hypot(moves[..., :1], moves[..., 1:]).sum(axis=0)
    channels = [np.rint(127.5 + 255 * shape).clip(0, 255).astype(np.uint8)]
    for first, bins in _HISTOGRAMS.values():
        shares = np.empty((PARTS * count, 4 * bins), np.uint8)
        h.root_shares(windows.reshape(-1, 4, h.DEPTH), first, bins, shares)
        channels.append(shares.reshape(PARTS, count, -1))
    return np.hstack([channel.swapaxes(0, 1).reshape(count, -1) for channel in channels])


def mirrored(channel: str, descriptors: np.ndarray) -> np.ndarray:
    """One channel's descriptors [n, dimension], as the mirrored video would give them."""
    if channel == "shape":
        return np.where(np.arange(SIZES[channel]) % 2, descriptors, 255 - descriptors)
    directions = np.arange(h.BINS)
    # The sideways flow changes its sign too, so that its gradient turns over, not round.
    bins = (-directions if channel == "mbhx" else h.BINS // 2 - directions) % h.BINS
    places = np.arange(SIZES[channel]).reshape(PARTS, 2, 2, -1)[:, :, ::-1]
    return descriptors[:, places[..., [*bins, *range(h.BINS, places.shape[-1])]].ravel()]
