"""A step's box: the moving cells under the patches that matched, and the figure they belong to."""

from collections.abc import Callable

import numpy as np
from numba import float32, int32, intp, uint8, uint16

from eded.golden import config as c
from eded.host.features.boxes import Box, to_box
from eded.host.jit import kernel, reads, writes

Locate = Callable[[np.ndarray], Box | None]  # `Locator.box`, given all but the votes

_BORDER = c.KERNEL // 2  # pixels before the first cell
_PATCH_CELLS = (c.PATCH - 1) * c.POOL_STRIDE + c.POOL
_CONTRAST = 20  # grey levels between a figure and the scene behind it
_EDGE = 18  # grey levels across a cell
_FIGURE_PIXELS = 5  # of a cell's 16
_FORGETTING = 0.05  # grey levels a step by which the remembered scene follows the picture
_LARGEST_FIGURE = 0.3  # of the picture; more means that the light or the camera changed
_JOINED_CELLS, _FIGURE_GAP = 4, 2  # how far apart the cells of one cluster, and one figure, may be


class Locator:
    """Follows one video. A waving arm is all that moves, so it remembers the scene behind."""

    def __init__(self, first: np.ndarray, source: tuple[int, int]) -> None:
        height, width = first.shape
        self._scene = first.astype(np.float32)
        self._figure = np.zeros((c.cells(height), c.cells(width)), np.uint8)
        self._zoom = source[0] / width, source[1] / height
        self._cells = np.zeros(4, np.intp)

    def see(self, frame: np.ndarray) -> np.ndarray:
        """Call once a step. It marks the cells of the figure, in an array that it uses again."""
        _compare(frame, self._scene, self._figure)
        return self._figure

    def box(
        self,
        codes: np.ndarray,
        figure: np.ndarray,
        places: np.ndarray,
        winners: np.ndarray,
        votes: np.ndarray,
    ) -> Box | None:
        """None if nothing moves under the patches in the step that has these cell `codes`.

        `places` are those of the step's patches. For each prototype, `winners` names the patch
        that matched it best, and `votes` says how much that match counts.
        """
        if not _locate(codes, figure, places, winners, votes, self._cells):
            return None
        cells = zip(self._cells.tolist(), self._zoom * 2, strict=True)
        return to_box(round((cell * c.CELL + _BORDER) * zoom) for cell, zoom in cells)


@kernel(reads(uint8, 2), writes(float32, 2), writes(uint8, 2))
def _compare(frame: np.ndarray, scene: np.ndarray, figure: np.ndarray) -> None:
    """Mark the cells that differ from the scene, and move the scene towards the frame.

    A marked cell must hold an edge: the place that a figure has left differs too, but is bare.
    """
    width, most = frame.shape[1], np.float32(_FORGETTING)
    counts = np.empty(width, np.uint8)
    lows, highs = np.empty_like(counts), np.empty_like(counts)
    for row in range(figure.shape[0]):
        counts[:], lows[:], highs[:] = 0, 255, 0
        for y in range(_BORDER + row * c.CELL, _BORDER + (row + 1) * c.CELL):
            seen, known = frame[y], scene[y]
            for x in range(width):
                change = np.float32(seen[x]) - known[x]
                counts[x] += abs(change) > np.float32(_CONTRAST)
                known[x] += min(most, max(-most, change))
            for x in range(width):
                lows[x], highs[x] = min(lows[x], seen[x]), max(highs[x], seen[x])
        for column in range(figure.shape[1]):
            left, total, low, high = _BORDER + column * c.CELL, 0, 255, 0
            for x in range(c.CELL):
                total += counts[left + x]
            if total >= _FIGURE_PIXELS:
                for x in range(left - 1, left + c.CELL + 1):
                    low, high = min(low, lows[x]), max(high, highs[x])
            figure[row, column] = high - low > _EDGE


@kernel(writes(uint8, 2), intp, intp, intp, writes(intp, 2))
def _flood(free: np.ndarray, y: int, x: int, reach: int, found: np.ndarray) -> int:
    """Clear the set cells that steps of `reach` join to (y, x). List and count them."""
    free[y, x], found[0, 0], found[0, 1] = 0, y, x
    done, count = 0, 1
    while done < count:
        y, x = found[done, 0], found[done, 1]
        done += 1
        for j in range(max(0, y - reach), min(free.shape[0], y + reach + 1)):
            for i in range(max(0, x - reach), min(free.shape[1], x + reach + 1)):
                if free[j, i]:
                    free[j, i], found[count, 0], found[count, 1] = 0, j, i
                    count += 1
    return count


@kernel(
    reads(uint16, 3),
    reads(uint8, 2),
    reads(intp, 1),
    reads(int32, 1),
    reads(float32, 1),
    writes(intp, 1),
)
def _locate(
    codes: np.ndarray,
    figure: np.ndarray,
    places: np.ndarray,
    winners: np.ndarray,
    votes: np.ndarray,
    box: np.ndarray,
) -> bool:
    """Set `box` to the left, top, right and bottom cell of the cluster with the most votes."""
    down, across = figure.shape
    patches_across = across // c.POOL_STRIDE + 2 * c.PATCH_PADDING - c.PATCH + 1
    won = np.zeros(len(places), np.float32)
    for prototype in range(len(winners)):
        won[winners[prototype]] += max(0, votes[prototype])
    heat = np.zeros((down, across), np.float32)
    for patch in np.flatnonzero(won):
        row, column = divmod(places[patch], patches_across)
        top = (row - c.PATCH_PADDING) * c.POOL_STRIDE
        left = (column - c.PATCH_PADDING) * c.POOL_STRIDE
        for y in range(max(0, top), min(down, top + _PATCH_CELLS)):
            line = heat[y, max(0, left) : left + _PATCH_CELLS]
            for x in range(len(line)):
                line[x] += won[patch]
    moving = np.zeros((down, across), np.uint8)
    for y in range(down):
        for x in range(across):
            moving[y, x] = (heat[y, x] > 0) & (codes[0, y, x] | codes[1, y, x] != 0)

    found, best, most = np.empty((down * across, 2), np.intp), np.empty((0, 2), np.intp), 0.0
    for y in range(down):
        for x in range(across):
            if moving[y, x]:
                count, total = _flood(moving, y, x, _JOINED_CELLS, found), 0.0
                for n in range(count):
                    total += heat[found[n, 0], found[n, 1]]
                if total > most:
                    best, most = found[:count].copy(), total
    if not len(best):
        return False

    free, size, grown = figure.copy(), 0, np.empty((down * across, 2), np.intp)
    for n in range(len(best)):
        if free[best[n, 0], best[n, 1]]:
            size += _flood(free, best[n, 0], best[n, 1], _FIGURE_GAP, grown[size:])
    if len(best) <= 2 * size and size <= _LARGEST_FIGURE * down * across:
        best = grown[:size]
    box[0], box[1] = best[:, 1].min(), best[:, 0].min()
    box[2], box[3] = best[:, 1].max() + 1, best[:, 0].max() + 1
    return True
