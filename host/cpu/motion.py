"""From frames to cell codes, as in golden/motion.py and the stages before it.

Work follows the motion: edges are found only in tiles that changed, and votes are counted only
for cells that kept an edge.
"""

from collections.abc import Sequence

import numpy as np
from numpy import intp, uint8, uint16, uint32

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.light import scale_threshold
from eded.host.cpu.camera import PROFILES_SHAPE, align, camera_shift, measure_profiles
from eded.host.cpu.edges import LANES, changed, differs, edges
from eded.host.cpu.light import deflicker, measure_contrast
from eded.host.cpu.pictures import copy_picture, with_whole_rows
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native

_TILE_CELLS = LANES // c.CELL
_INDEX = np.arange(LANES, dtype=np.uint8)
_NOT_KEPT = 1  # equals no edge code, not even "none"

# A cell's search area is copied out with its rows end to end. Then the 81 places from which a
# pixel may have come lie within one run of _VOTES bytes, and one comparison tests them all.
_AREA = c.CELL + 2 * c.SEARCH
_VOTES = 128
_SLOT = 192  # bytes for an area and the overrun of its last comparison


def _lane_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vote lane: what a vote adds to its rank, its rank without votes, and its code.

    A rank is the score above the lane's number counted backwards, so the first wins a tie.
    """
    lane = np.arange(_VOTES)
    dy, dx = c.SEARCH - lane // _AREA, c.SEARCH - lane % _AREA
    real = (dy >= -c.SEARCH) & (dx >= -c.SEARCH)
    base = (2 * c.SEARCH - abs(dy) - abs(dx)) * _VOTES + (_VOTES - 1 - lane)
    bits = [move >= speed for move in (dx, -dx, dy, -dy) for speed in c.SPEEDS]
    code = np.sum([bit << place for place, bit in enumerate(bits)], axis=0)
    worth, base, code = (real * [np.full(_VOTES, c.VOTE_WEIGHT * _VOTES), base, code]).astype("u2")
    return worth, base, code


_VOTE_WORTH, _BASE_RANK, _MOVE_CODE = _lane_tables()
_ORIENTATION_PLACE = c.CODE_BITS - c.ORIENTATIONS
_scale_threshold = inline(scale_threshold)


@inline
def _sum_bytes(counts: v.Lanes) -> v.Lanes:
    """A cell is four pixels wide, so its counts are the bytes of one 32-bit lane."""
    return v.reinterpret(counts, uint32) * 0x01010101 >> 24


@inline
def _keep_tile(
    now: np.ndarray,
    before: np.ndarray,
    y: int,
    x: int,
    settings: tuple[bool, int, int],
    kept: np.ndarray,
    summary: np.ndarray,
) -> bool:
    """Keep the moving edges of a row of cells from (y, x), and say whether there are any.

    If so, `summary` gets each cell's count of them, plus the orientation bits of its code.
    """
    enhanced, edge_threshold, change_threshold = settings
    width = now.shape[1]
    inside = v.load(_INDEX, 0, LANES) < min(width - c.CELL - x, LANES)
    if enhanced:
        most = v.zeros(uint8, LANES)
        for row in range(y, y + c.CELL):
            most = v.maximum(most, differs(now, before, row * width + x))
        if not v.any_lane(inside & (most > change_threshold)):
            return False

    # Two counts a byte: even orientations in the low half, odd ones in the high half.
    straight = diagonal = v.zeros(uint8, LANES)
    for row in range(y, y + c.CELL):
        at = row * width + x
        if enhanced:
            moving = changed(now, before, at, change_threshold)
        else:
            moving = edges(before, at, edge_threshold) == 0
        code = edges(now, at, edge_threshold)
        code = v.where(inside & moving & (code > 0), code, _NOT_KEPT)
        v.store(kept, row * kept.shape[1] + x, code)
        one = v.where((code & 2) == 0, v.zeros(uint8, LANES) + 1, 16)
        straight = straight + v.where((code & 12) == c.EDGE_PRESENT, one, 0)
        diagonal = diagonal + v.where((code & 12) == c.EDGE_PRESENT + 4, one, 0)
    if not v.any_lane((straight | diagonal) > 0):
        return False

    cells, bit = v.zeros(uint32, _TILE_CELLS), 1 << _ORIENTATION_PLACE
    for counts in (straight & 15, straight >> 4, diagonal & 15, diagonal >> 4):
        pixels = _sum_bytes(counts)
        cells = cells + v.where(pixels < c.MIN_ORIENTATION_PIXELS, pixels, pixels + bit)
        bit <<= 1
    v.store(summary, 0, cells)
    return True


@inline
def _find_earlier_edges(
    before: np.ndarray, threshold: int, wanted: np.ndarray, earlier: np.ndarray
) -> None:
    """Fill in `earlier`, which has a blank border of one cell, around the cells that are wanted.

    `wanted[y + 1]` is the range of such cells in row y.
    """
    height, width = before.shape
    for cell_y in range(height // c.CELL - 1):
        first = min(wanted[cell_y, 0], wanted[cell_y + 1, 0], wanted[cell_y + 2, 0])
        last = max(wanted[cell_y, 1], wanted[cell_y + 1, 1], wanted[cell_y + 2, 1])
        for x in range(max(first - 1, 0) * c.CELL, min((last + 1) * c.CELL, width - c.CELL), LANES):
            inside = v.load(_INDEX, 0, LANES) < min(width - c.CELL - x, LANES)
            for y in range(cell_y * c.CELL, (cell_y + 1) * c.CELL):
                code = v.where(inside, edges(before, y * width + x, threshold), 0)
                v.store(earlier, (y + c.SEARCH) * earlier.shape[1] + x + c.SEARCH, code)


@inline
def _count_votes(
    active: np.ndarray, kept: np.ndarray, earlier: np.ndarray, votes: np.ndarray
) -> None:
    """Leave the votes of `active[i]`'s own pixels in `votes[i + 1]`."""
    # All the copying comes first: a load that spans several recent stores would stall.
    for i in range(len(active)):
        corner = (active[i, 0] * earlier.shape[1] + active[i, 1]) * c.CELL
        for row in range(_AREA):
            line = v.load(earlier, corner + row * earlier.shape[1], 16)
            v.store(votes, (i + 1) * _SLOT + row * _AREA, line)
    for i in range(len(active)):
        slot, own = (i + 1) * _SLOT, v.zeros(uint8, _VOTES)
        top, left = uint32(active[i, 0] * c.CELL), uint32(active[i, 1] * c.CELL)
        for y in range(c.CELL):
            for x in range(c.CELL):
                code = v.load(kept, (top + y) * kept.shape[1] + left + x, 1)
                same = v.load(votes, slot + y * _AREA + x, _VOTES) == v.total(code)
                own = own + v.convert(same, uint8)
        v.store(votes, slot, own)


@inline
def _choose_moves(
    active: np.ndarray, slots: np.ndarray, votes: np.ndarray, codes: np.ndarray
) -> None:
    for i in range(len(active)):
        y, x, summary = active[i, 0], active[i, 1], active[i, 2]
        pixels = summary & (1 << _ORIENTATION_PLACE) - 1
        if pixels >= c.MIN_CELL_PIXELS:
            around = v.zeros(uint8, _VOTES)
            for j in range(3):
                for k in range(3):
                    around = around + v.load(votes, slots[y + j, x + k] * _SLOT, _VOTES)
            ranks = v.convert(around, uint16) * v.load(_VOTE_WORTH, 0, _VOTES)
            best = v.greatest(ranks + v.load(_BASE_RANK, 0, _VOTES))
            move = _MOVE_CODE[~best & _VOTES - 1]
            codes[y, x] = (move | summary - pixels) * (move != 0)


class MotionCoder:
    """Finds the cell codes of one video, in room that it keeps. It serves one thread."""

    def __init__(self, shape: tuple[int, ...], config: Config) -> None:
        for name, side in zip(("a frame's height", "a frame's width"), shape, strict=True):
            c.check_range(name, side, c.MIN_SIDE, c.MAX_SIDE, c.SIZE_STEP)
        height, width = self._shape = shape
        down, across = self._cells = c.cells(height), c.cells(width)
        votes = np.empty((down * across + 1) * _SLOT, np.uint8)
        votes[:_VOTES] = 0
        self._fill = _fill_codes.given(
            config.stabilise,
            config.deflicker,
            config.row_gain,
            config.adapt,
            config.background == "eded",
            config.edge_threshold,
            config.change_threshold,
            np.full(1, c.FULL_CONTRAST, np.intp),
            np.empty((4, height, width), np.uint8),
            np.zeros((2, *PROFILES_SHAPE), np.uint8),
            np.empty((height, width + LANES), np.uint8),
            np.zeros((height + c.SEARCH, width + 2 * LANES), np.uint8),
            np.empty(_TILE_CELLS, np.uint32),
            np.empty((down * across + 1, 3), np.uint32),
            np.empty((down + 2, 2), np.intp),
            np.zeros((down + 2, across + 2), np.uint32),
            votes,
        )

    def codes(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """[t, y, x], from `frames[t]` and `frames[t + 1]`."""
        frames = with_whole_rows(frames)
        codes = np.zeros((len(frames) - 1, *self._cells), np.uint16)
        self._fill(handles(frames, self._shape), codes)
        return codes


@native(
    *(bool, bool, bool, bool, bool, intp, intp, writes(intp, 1)),
    *(writes(uint8, 3), writes(uint8, 4), writes(uint8, 2)),
    *(writes(uint8, 2), writes(uint32, 1), writes(uint32, 2), writes(intp, 2), writes(uint32, 2)),
    *(writes(uint8, 1), reads(intp, 1), writes(uint16, 3)),
)
def _fill_codes(
    stabilise: bool,
    flickering: bool,
    row_gain: bool,
    adapt: bool,
    enhanced: bool,
    edge_threshold: int,
    change_threshold: int,
    contrast: np.ndarray,  # one number, carried from frame to frame
    held: np.ndarray,  # two frames in turn, an aligned one, and one for vectors to run into
    profiles: np.ndarray,
    kept: np.ndarray,
    earlier: np.ndarray,
    summary: np.ndarray,
    active: np.ndarray,  # (y, x, summary) of cells with edges
    wanted: np.ndarray,
    slots: np.ndarray,  # each cell's place in `votes`, with a border; place 0 holds no votes
    votes: np.ndarray,
    frames: np.ndarray,
    codes: np.ndarray,
) -> None:
    aligned = held[2]
    height, width = aligned.shape
    _, down, across = codes.shape

    for t in range(-1, len(codes)):
        before, now = held[t % 2], held[1 - t % 2]
        copy_picture(frames[t + 1], now)
        if stabilise:
            measure_profiles(now, profiles[1 - t % 2], row_gain)
        if t < 0:
            continue
        if stabilise:
            dy, dx = camera_shift(profiles[1 - t % 2], profiles[t % 2], height, width)
            if dy or dx:
                align(now, before, dy, dx, aligned)
                before = aligned
        if flickering:
            deflicker(now, before, row_gain)
        least_edge = _scale_threshold(edge_threshold, contrast[0])
        settings = enhanced, least_edge, _scale_threshold(change_threshold, contrast[0])
        if adapt:
            contrast[0] = measure_contrast(now, before, contrast[0])

        count = 0
        for y in range(down + 2):
            wanted[y, 0], wanted[y, 1] = across + 2, -1
        for y in range(down):
            first = count
            for x in range(0, across, _TILE_CELLS):
                if _keep_tile(now, before, y * c.CELL, x * c.CELL, settings, kept, summary):
                    for i in range(_TILE_CELLS):
                        cell = active[uint32(count)]
                        cell[0], cell[1], cell[2] = y, x + i, summary[i]
                        count += summary[i] != 0
            if count > first:
                wanted[y + 1, 0], wanted[y + 1, 1] = active[first, 1], active[count - 1, 1] + 1

        _find_earlier_edges(before, least_edge, wanted, earlier)
        _count_votes(active[:count], kept, earlier, votes)
        for i in range(count):
            slots[active[i, 0] + 1, active[i, 1] + 1] = i + 1
        _choose_moves(active[:count], slots, votes, codes[t])
        for i in range(count):
            slots[active[i, 0] + 1, active[i, 1] + 1] = 0
