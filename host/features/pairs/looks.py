"""Descriptors of boxes: the detector's maps pooled over them, and 3D HOG along a track."""

from collections.abc import Sequence

import cv2
import numpy as np

BANDS = 3  # of a person, from head to foot
_MARGIN = 0.15  # of a person's box, added on each side to take in what the hands do

_TRACK_CELLS = (3, 4, 4)  # in time, down and across
_CELL = 8  # pixels
_GOLDEN = (1 + 5**0.5) / 2
# The centres of an icosahedron's faces.
_FACES = np.array(
    [(x, y, t) for x in (1, -1) for y in (1, -1) for t in (1, -1)]
    + [
        np.roll((0, a / _GOLDEN, b * _GOLDEN), n)
        for a in (1, -1)
        for b in (1, -1)
        for n in range(3)
    ],
    np.float32,
) / np.float32(3**0.5)
_NEIGHBOURS = np.float32(5**0.5 / 3)  # the cosine between two faces that touch

TRACK_SIZE = int(np.prod(_TRACK_CELLS)) * len(_FACES)


def pooled(cells: np.ndarray, stride: int, boxes: np.ndarray) -> np.ndarray:
    """[box, channel]: the mean of a map [y, x, channel] over each box."""
    return cell_shares(boxes / stride, cells.shape) @ cells.reshape(-1, cells.shape[2])


def cell_shares(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """[box, cell of a map]: the share of the box that lies there. Boxes are in cells."""
    rows = _shares(boxes[:, 1], boxes[:, 3], shape[0])
    columns = _shares(boxes[:, 0], boxes[:, 2], shape[1])
    return (rows[:, :, None] * columns[:, None]).reshape(len(boxes), shape[0] * shape[1])


def _shares(starts: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    cells = np.arange(count)
    ends = np.minimum((starts + lengths)[:, None], cells + 1)
    covered = ends - np.maximum(starts[:, None], cells)
    covered = covered.clip(1e-9)
    return (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)


def grown(boxes: np.ndarray) -> np.ndarray:
    sides = boxes[..., 2:]
    return np.concatenate([boxes[..., :2] - _MARGIN * sides, (1 + 2 * _MARGIN) * sides], axis=-1)


def bands(person: np.ndarray) -> np.ndarray:
    x, y, width, height = grown(person)
    return np.array([(x, y + n * height / BANDS, width, height / BANDS) for n in range(BANDS)])


def pose(maps: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The mean of maps [frame, y, x, channel] over each band of a track, which is in cells."""
    each = [pooled(cells, 1, bands(box)) for cells, box in zip(maps, person, strict=True)]
    return np.mean(each, axis=0).ravel()


def hog_3d(frames: Sequence[np.ndarray], track: np.ndarray) -> np.ndarray:
    """Kläser's histograms of gradients in space and time, in cells that follow a track."""
    parts, down, across = _TRACK_CELLS
    volume = np.array(list(map(_cut, frames, grown(track))), np.float32)
    gradients = np.stack(list(np.gradient(volume, axis=(2, 1, 0))), axis=-1).reshape(-1, 3)
    lengths = np.sqrt(np.einsum("ij,ij->i", gradients, gradients))
    votes = np.maximum(_FACES @ gradients.T - _NEIGHBOURS * lengths, 0)
    votes *= lengths / (votes.sum(axis=0) + 1e-6)
    rows = votes.reshape(-1, _CELL, across * _CELL).sum(axis=1)
    sums = rows.reshape(-1, _CELL) @ np.ones(_CELL, np.float32)
    cells = sums.reshape(-1, len(frames), down * across)
    length = len(frames) / parts
    times = _shares(np.arange(parts) * length, np.full(parts, length), len(frames))
    histograms = (times @ cells).reshape(len(_FACES), -1)
    totals = histograms.sum(axis=0)
    return (histograms / (totals + totals.mean() + 1e-6)).ravel()


def _cut(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Twice as fine at first, so that a large box does not alias."""
    size = np.array(_TRACK_CELLS[:0:-1]) * _CELL
    view = np.column_stack([np.diag(box[2:] / (2 * size)), box[:2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(frame, view, 2 * size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
