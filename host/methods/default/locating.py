"""A step's box: the moving cells under the patches that matched, and the figure they belong to."""

from collections.abc import Callable

import numpy as np
from numpy import float32, int16, int32, intp, uint8, uint16, uint32

from eded.golden import config as c
from eded.host.cpu.patches import SHRINK
from eded.host.cpu.pictures import LANES, copy_picture
from eded.host.features.boxes import Box
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

Locate = Callable[[np.ndarray], Box | None]  # `Locator.box`, given all but the votes

_BORDER = c.KERNEL // 2  # pixels before the first cell
_PATCH_CELLS = (c.PATCH - 1) * c.POOL_STRIDE + c.POOL
_CONTRAST = 20  # grey levels between a figure and the scene behind it
_EDGE = 18  # grey levels across a cell
_FIGURE_PIXELS = 5  # of a cell's 16
_FORGETTING = 20  # steps in which the remembered scene follows the picture by one grey level
_LARGEST_FIGURE = 0.3  # of the picture; more means that the light or the camera changed
_CUT = 0.2  # of the picture; if so much more differs from one step to the next, the scene is new
_JOINED_CELLS, _FIGURE_GAP = 4, 2  # how far apart the cells of one cluster, and one figure, may be
_TILE_CELLS = LANES // c.CELL
_INDEX = np.arange(_TILE_CELLS, dtype=np.uint32)
_MARGIN = 16  # blank cells between the rows of a map, and the cells that a flood tests at once


class Locator:
    """Follows one video. A waving arm is all that moves, so it remembers the scene behind."""

    def __init__(self, first: np.ndarray, source: tuple[int, int]) -> None:
        height, width = first.shape
        down, across = c.cells(height), c.cells(width)
        scene, self._differing = np.zeros((height, width + LANES), np.int16), np.zeros(1, np.intp)
        self._scene, self._cut = scene[:, :width], _CUT * down * across
        self._remember(first)
        self._figure = np.zeros((down, across + _TILE_CELLS), np.uint8)
        frame = np.empty(first.shape, np.uint8)
        compare = _compare.given(frame, scene, self._figure, self._differing)
        self._compare = compare.of_one_picture(first.shape)
        self._columns, self._rows = _starts(width, source[0]), _starts(height, source[1])
        self._cells = np.zeros(4, np.intp)
        self._locate = _locate.given(
            np.empty((c.positions(height) - SHRINK, c.positions(width) - SHRINK), np.float32),
            np.empty((down, across), np.float32),
            np.zeros((down + 2 * _JOINED_CELLS + 1, across + _MARGIN), np.uint8),
            np.empty((2, down * across), np.intp),
            self._cells,
        )

    def see(self, frame: np.ndarray) -> np.ndarray:
        """Call once a step. It marks the cells of the figure."""
        before = self._differing.item()
        self._compare(frame)
        if self._differing.item() - before > self._cut:
            self._remember(frame)
            self._compare(frame)
        return self._figure.copy()

    def _remember(self, frame: np.ndarray) -> None:
        self._scene[...] = frame.astype(np.int16) * _FORGETTING

    def box(
        self,
        codes: np.ndarray,
        figure: np.ndarray,
        places: np.ndarray,
        matches: np.ndarray,
        votes: np.ndarray,
    ) -> Box | None:
        """None if nothing moves under the patches in the step that has these cell `codes`.

        For each prototype, `places` says where its best match was, and `votes` how much it counts.
        """
        self._locate(codes, figure, places, matches, votes, brief=True)
        left, top, right, bottom = self._cells.tolist()
        if not right:
            return None
        x, y = self._columns[left], self._rows[top]
        return x, y, max(1, self._columns[right] - x), max(1, self._rows[bottom] - y)


def _starts(working: int, source: int) -> list[int]:
    """Where each cell along a side starts in the source, and last where they end."""
    zoom = source / working
    return [round(pixel * zoom) for pixel in range(_BORDER, working, c.CELL)]


@inline
def _grey_range(frame: np.ndarray, corner: int) -> v.Lanes:
    """The range of grey in each cell of a tile, with one more column on either side."""
    low, high = v.zeros(uint8, LANES) + 255, v.zeros(uint8, LANES)
    for row in range(c.CELL):
        for column in range(-1, c.CELL + 1):
            pixels = v.load(frame, corner + row * frame.shape[1] + column, LANES)
            low, high = v.minimum(low, pixels), v.maximum(high, pixels)
    return v.reinterpret(high - low, uint32) & 255


@native(writes(uint8, 2), writes(int16, 2), writes(uint8, 2), writes(intp, 1), reads(intp, 1))
def _compare(
    frame: np.ndarray, scene: np.ndarray, figure: np.ndarray, count: np.ndarray, given: np.ndarray
) -> None:
    """Mark the cells that differ from the scene, and move the scene towards the frame.

    A marked cell must hold an edge: the place that a figure has left differs too, but is bare.
    `count` gets the number that differ, bare or not.
    """
    copy_picture(given[0], frame)
    width, count[0] = frame.shape[1], 0
    for row in range(len(figure)):
        top = _BORDER + row * c.CELL
        for x in range(_BORDER, width - _BORDER, LANES):
            counts = v.zeros(int16, LANES)
            for y in range(top, top + c.CELL):
                known = v.load(scene, y * scene.shape[1] + x, LANES)
                change = v.convert(v.load(frame, y * width + x, LANES), int16) * _FORGETTING - known
                counts = counts + v.convert(
                    v.maximum(change, 0 - change) > _CONTRAST * _FORGETTING, int16
                )
                v.store(scene, y * scene.shape[1] + x, known + v.minimum(v.maximum(change, -1), 1))
            totals = v.reinterpret(v.convert(counts, uint8), uint32) * 0x01010101 >> 24
            inside = v.load(_INDEX, 0, _TILE_CELLS) < (width - x) // c.CELL
            marks, differs = v.zeros(uint8, _TILE_CELLS), inside & (totals > _FIGURE_PIXELS - 1)
            if v.any_lane(differs):
                count[0] += v.bits_set(v.lanes_set(differs))
                marks = v.convert(differs & (_grey_range(frame, top * width + x) > _EDGE), uint8)
            v.store(figure, row * figure.shape[1] + x // c.CELL, marks)


@inline
def _flood(free: np.ndarray, start: int, reach: int, found: np.ndarray) -> int:
    """Clear the set cells that steps of `reach` join to `start`. List and count them."""
    v.store(free, start, v.zeros(uint8, 1))
    found[0], done, count = start, 0, 1
    while done < count:
        for row in range(-reach, reach + 1):
            left = found[done] + row * free.shape[1] - reach
            waiting = v.lanes_set(v.load(free, left, _MARGIN) > 0) & (2 << 2 * reach) - 1
            while waiting:
                found[count] = left + v.lowest_bit(waiting)
                v.store(free, found[count], v.zeros(uint8, 1))
                count, waiting = count + 1, waiting & waiting - 1
        done += 1
    return count


@inline
def _spread_votes(
    places: np.ndarray, matches: np.ndarray, votes: np.ndarray, won: np.ndarray, heat: np.ndarray
) -> None:
    """Give each cell the votes of the patches over it."""
    down, across = heat.shape
    for y in range(down):
        for x in range(across):
            heat[y, x] = 0
    for row in range(len(won)):
        for column in range(won.shape[1]):
            won[row, column] = 0
    for prototype in range(len(places)):
        row, column = divmod(places[prototype], won.shape[1])
        won[row, column] += max(0, votes[prototype] * float32(matches[prototype]))
    for row in range(len(won)):
        for column in range(won.shape[1]):
            share = won[row, column]
            if share:
                top = (row - c.PATCH_PADDING) * c.POOL_STRIDE
                left = (column - c.PATCH_PADDING) * c.POOL_STRIDE
                for y in range(max(0, top), min(down, top + _PATCH_CELLS)):
                    for x in range(max(0, left), min(across, left + _PATCH_CELLS)):
                        heat[uint32(y), uint32(x)] += share


@native(
    *(writes(float32, 2), writes(float32, 2), writes(uint8, 2), writes(intp, 2), writes(intp, 1)),
    *(reads(uint16, 3), reads(uint8, 2), reads(intp, 1), reads(int32, 1), reads(float32, 1)),
)
def _locate(
    won: np.ndarray,
    heat: np.ndarray,
    free: np.ndarray,  # a map of cells, within a blank border of _JOINED_CELLS
    lists: np.ndarray,  # of places in `free`: the best cluster so far, and another
    box: np.ndarray,
    codes: np.ndarray,
    figure: np.ndarray,
    places: np.ndarray,
    matches: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Set `box` to the left, top, right and bottom cell of the cluster with the most votes.

    Its right is 0 if there is none.
    """
    (down, across), stride, edge = heat.shape, free.shape[1], _JOINED_CELLS
    _spread_votes(places, matches, votes, won, heat)
    for y in range(down):
        for x in range(across):
            moved = codes[0, y, x] | codes[1, y, x] != 0
            free[uint32(y + edge), uint32(x + edge)] = moved & (heat[y, x] > 0)
    best, other, size, most = lists[0], lists[1], 0, 0.0
    for at in range(edge * stride, (edge + down) * stride, _MARGIN):
        while v.any_lane(v.load(free, at, _MARGIN) > 0):
            start = at + v.lowest_bit(v.lanes_set(v.load(free, at, _MARGIN) > 0))
            count, total = _flood(free, start, intp(edge), other), 0.0
            for n in range(count):
                total += heat[other[n] // stride - edge, other[n] % stride - edge]
            if total > most:
                best, other, size, most = other, best, count, total

    for y in range(down):
        for x in range(across):
            free[uint32(y + edge), uint32(x + edge)] = figure[y, x]
    grown = 0
    for n in range(size):
        if v.total(v.load(free, best[n], 1)):
            grown += _flood(free, best[n], intp(_FIGURE_GAP), other[grown:])
    if size <= 2 * grown and grown <= _LARGEST_FIGURE * down * across:
        best, size = other, grown
    box[0], box[1], box[2], box[3] = across, down, 0, 0
    for n in range(size):
        y, x = best[n] // stride - edge, best[n] % stride - edge
        box[0], box[1] = min(box[0], x), min(box[1], y)
        box[2], box[3] = max(box[2], x + 1), max(box[3], y + 1)
