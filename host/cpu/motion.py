"""From frames to cell codes, as in golden/motion.py and the stages before it.

Work follows the motion: edges are found only in tiles that changed, and votes are counted only
for the kept edges around cells that have enough to move.
"""

import math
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
from eded.host.jit.native import Native, handles, native

_TILE_CELLS = LANES // c.CELL
_INDEX = np.arange(LANES, dtype=np.uint8)
_CELL = c.CELL  # a count of lanes must be a plain name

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
_PIXELS = (1 << _ORIENTATION_PLACE) - 1  # the part of a summary that counts edges
_scale_threshold = inline(scale_threshold)


@inline
def _sum_bytes(counts: v.Lanes) -> v.Lanes:
    """A cell is four pixels wide, so its counts are the bytes of one 32-bit lane."""
    return v.reinterpret(counts, uint32) * 0x01010101 >> 24


@inline
def _any_differs(now: np.ndarray, before: np.ndarray, corner: int, threshold: int) -> bool:
    most = v.zeros(uint8, LANES)
    for row in range(c.CELL):
        most = v.maximum(most, differs(now, before, corner + row * now.shape[1]))
    return v.any_lane(most > threshold)


@inline
def _keep_tile(
    now: np.ndarray,
    before: np.ndarray,
    y: int,
    x: int,
    settings: tuple[bool, int, int],
    kept: np.ndarray,
) -> v.Lanes:
    """Keep the moving edges of a row of cells from pixel (y, x).

    Give each cell's summary: its count of those edges, plus the orientation bits of its code.
    """
    enhanced, edge_threshold, change_threshold = settings
    width, cells = now.shape[1], v.zeros(uint32, _TILE_CELLS)
    inside = v.load(_INDEX, 0, LANES) < min(width - c.CELL - x, LANES)
    # Two counts a byte: even orientations in the low half, odd ones in the high half.
    straight = diagonal = v.zeros(uint8, LANES)
    for row in range(y, y + c.CELL):
        at = row * width + x
        if enhanced:
            moving = changed(now, before, at, change_threshold)
        else:
            moving = edges(before, at, edge_threshold) == 0
        code = v.where(inside & moving, edges(now, at, edge_threshold), 0)
        v.store(kept, row * kept.shape[1] + x, code)
        one = v.where((code & 2) == 0, v.zeros(uint8, LANES) + 1, 16)
        straight = straight + v.where((code & 12) == c.EDGE_PRESENT, one, 0)
        diagonal = diagonal + v.where((code & 12) == c.EDGE_PRESENT + 4, one, 0)

    bit = 1 << _ORIENTATION_PLACE
    for counts in (straight & 15, straight >> 4, diagonal & 15, diagonal >> 4):
        pixels = _sum_bytes(counts)
        cells = cells + v.where(pixels < c.MIN_ORIENTATION_PIXELS, pixels, pixels + bit)
        bit <<= 1
    return cells


@inline
def _list_voters(
    tiles: np.ndarray, summaries: np.ndarray, voters: np.ndarray, wanted: np.ndarray
) -> int:
    """List and count the cells whose edges vote: those at or beside one that has enough to move.

    `wanted` marks the cells around them, where the earlier frame's edges are searched.
    """
    count, stride = 0, summaries.shape[1]
    for tile in range(len(tiles)):
        most, corner = v.zeros(uint32, _TILE_CELLS), tiles[tile]
        for row in range(3):
            for column in range(3):
                some = v.load(summaries, corner + row * stride + column, _TILE_CELLS)
                most = v.maximum(most, some & _PIXELS)
        own = v.load(summaries, corner + stride + 1, _TILE_CELLS)
        waiting = v.lanes_set((own > 0) & (most > c.MIN_CELL_PIXELS - 1))
        while waiting:
            voters[uint32(count)] = cell = corner + v.lowest_bit(waiting)
            for row in range(3):
                v.store(wanted, cell + row * stride, v.zeros(uint8, 3) + 1)
            count, waiting = count + 1, waiting & waiting - 1
    return count


@inline
def _find_earlier_edges(
    before: np.ndarray, threshold: int, wanted: np.ndarray, earlier: np.ndarray
) -> None:
    """Fill in `earlier` where it is `wanted`, and clear that. Both have a border of one cell."""
    height, width = before.shape
    for top in range(0, height - c.CELL, c.CELL):
        for left in range(0, width - c.CELL, LANES * c.CELL):
            marks = (top // c.CELL + 1) * wanted.shape[1] + left // c.CELL + 1
            waiting = v.lanes_set(v.load(wanted, marks, LANES) > 0)
            v.store(wanted, marks, v.zeros(uint8, LANES))
            while waiting:
                first = v.lowest_bit(waiting)
                x, waiting = left + first * c.CELL, waiting & -1 << first + _TILE_CELLS
                inside = v.load(_INDEX, 0, LANES) < min(width - c.CELL - x, LANES)
                for y in range(top, top + c.CELL):
                    code = v.where(inside, edges(before, y * width + x, threshold), 0)
                    v.store(earlier, (y + c.SEARCH) * earlier.shape[1] + x + c.SEARCH, code)


@inline
def _corner(cell: int, stride: int) -> int:
    """Of a cell's pixels, in a picture whose rows are `stride` apart."""
    y, x = divmod(uint32(cell), uint32(stride // c.CELL))
    return int(y * stride + x) * c.CELL


@inline
def _count_votes(
    voters: np.ndarray, kept: np.ndarray, earlier: np.ndarray, votes: np.ndarray
) -> None:
    """Leave the votes of `voters[i]`'s own pixels in `votes[i + 1]`."""
    stride = kept.shape[1]
    # All the copying comes first: a load that spans several recent stores would stall.
    for i in range(len(voters)):
        corner = _corner(voters[i], stride)
        for row in range(_AREA):
            line = v.load(earlier, corner + row * stride, 16)
            v.store(votes, (i + 1) * _SLOT + row * _AREA, line)
    for i in range(len(voters)):
        slot, corner, own = (i + 1) * _SLOT, _corner(voters[i], stride), v.zeros(uint8, _VOTES)
        upper = v.joined(v.load(kept, corner, _CELL), v.load(kept, corner + stride, _CELL))
        lower = v.joined(
            v.load(kept, corner + 2 * stride, _CELL), v.load(kept, corner + 3 * stride, _CELL)
        )
        waiting = v.lanes_set(v.joined(upper, lower) > 0)
        while waiting:
            pixel = v.lowest_bit(waiting)
            y, x, waiting = pixel // c.CELL, pixel % c.CELL, waiting & waiting - 1
            code = v.total(v.load(kept, corner + y * stride + x, 1))
            own = own + v.convert(v.load(votes, slot + y * _AREA + x, _VOTES) == code, uint8)
        v.store(votes, slot, own)


@inline
def _choose_moves(
    voters: np.ndarray,
    summaries: np.ndarray,
    slots: np.ndarray,
    votes: np.ndarray,
    codes: np.ndarray,
) -> None:
    stride = summaries.shape[1]
    for i in range(len(voters)):
        slots[uint32(voters[i] + stride + 1)] = (i + 1) * _SLOT
    for i in range(len(voters)):
        cell = voters[i]
        summary = v.total(v.load(summaries, cell + stride + 1, 1))
        if summary & _PIXELS >= c.MIN_CELL_PIXELS:
            around = v.zeros(uint8, _VOTES)
            for row in range(3):
                for column in range(3):
                    slot = slots[uint32(cell + row * stride + column)]
                    around = around + v.load(votes, slot, _VOTES)
            ranks = v.convert(around, uint16) * v.load(_VOTE_WORTH, 0, _VOTES)
            best = v.greatest(ranks + v.load(_BASE_RANK, 0, _VOTES))
            move = _MOVE_CODE[~best & _VOTES - 1]
            y, x = divmod(uint32(cell), uint32(stride))
            codes[y, x] = (move | summary & ~_PIXELS) * (move != 0)
    for i in range(len(voters)):
        slots[uint32(voters[i] + stride + 1)] = 0


class MotionCoder:
    """Finds the cell codes of one video, in room that it keeps. It serves one thread."""

    def __init__(self, shape: tuple[int, ...], config: Config) -> None:
        for name, side in zip(("a frame's height", "a frame's width"), shape, strict=True):
            c.check_range(name, side, c.MIN_SIDE, c.MAX_SIDE, c.SIZE_STEP)
        height, width = self._shape = shape
        down, across = self._cells = c.cells(height), c.cells(width)
        grid = down + 2, (across // LANES + 1) * LANES + 2 + _TILE_CELLS  # for vectors to run into
        pixels = grid[0] * c.CELL, grid[1] * c.CELL
        votes = np.empty((down * across + 1) * _SLOT, np.uint8)
        votes[:_VOTES] = 0
        self._state = np.array([c.FULL_CONTRAST, 0], np.intp)
        self._fill = _fill_codes.given(
            config.stabilise,
            config.deflicker,
            config.row_gain,
            config.adapt,
            config.background == "eded",
            config.edge_threshold,
            config.change_threshold,
            self._state,
            np.empty((4, height, width), np.uint8),
            np.zeros((2, *PROFILES_SHAPE), np.uint8),
            np.empty(pixels, np.uint8),
            np.zeros(pixels, np.uint8),
            np.zeros(grid, np.uint8),
            np.zeros(grid, np.uint32),
            np.zeros(math.prod(grid), np.uint32),
            np.empty((2, down * across), np.intp),
            votes,
        )

    def codes(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """[t, y, x], from `frames[t]` and `frames[t + 1]`."""
        frames = with_whole_rows(frames)
        codes = np.empty((len(frames) - 1, *self._cells), np.uint16)
        self._state[1] = 0
        self._fill(codes, handles(frames, self._shape))
        return codes

    def restart(self) -> None:
        """The next frame is the first of another video."""
        self._state[:] = c.FULL_CONTRAST, 0

    def into(self, ring: np.ndarray) -> Native:
        """A kernel that takes the `handles` of the video's next frames.

        The codes of its frame `t + 1` go to `ring[t % len(ring)]`.
        """
        assert len(ring) and ring.shape[1:] == self._cells
        return self._fill.given(ring)


@native(
    *(bool, bool, bool, bool, bool, intp, intp, writes(intp, 1)),
    *(writes(uint8, 3), writes(uint8, 4), writes(uint8, 2), writes(uint8, 2), writes(uint8, 2)),
    *(writes(uint32, 2), writes(uint32, 1), writes(intp, 2), writes(uint8, 1)),
    *(writes(uint16, 3), reads(intp, 1)),
    meanwhile=("eded.host.cpu.patches", "eded.host.cpu.scaling", "eded.host.cpu.luma"),
)
def _fill_codes(
    stabilise: bool,
    flickering: bool,
    row_gain: bool,
    adapt: bool,
    enhanced: bool,
    edge_threshold: int,
    change_threshold: int,
    state: np.ndarray,  # the contrast, and the number of frames seen
    held: np.ndarray,  # two frames in turn, an aligned one, and one for vectors to run into
    profiles: np.ndarray,
    kept: np.ndarray,
    earlier: np.ndarray,
    wanted: np.ndarray,  # this and the next two have a place for each cell, and a border
    summaries: np.ndarray,
    slots: np.ndarray,  # where each cell's `votes` are; the first slot holds none
    lists: np.ndarray,  # of tiles and of cells, each by the place above and left of its own
    votes: np.ndarray,
    ring: np.ndarray,
    frames: np.ndarray,
) -> None:
    aligned, tiles, voters = held[2], lists[0], lists[1]
    height, width = aligned.shape
    _, down, across = ring.shape
    stride = summaries.shape[1]

    for n in range(len(frames)):
        contrast, seen = state[0], state[1]
        state[1], turn = seen + 1, seen & 1
        before, now = held[1 - turn], held[turn]
        copy_picture(frames[n], now)
        if stabilise:
            measure_profiles(now, profiles[turn], row_gain)
        if not seen:
            continue
        if stabilise:
            dy, dx = camera_shift(profiles[turn], profiles[1 - turn], height, width)
            if dy or dx:
                align(now, before, dy, dx, aligned)
                before = aligned
        if flickering:
            deflicker(now, before, row_gain)
        least_edge = _scale_threshold(edge_threshold, contrast)
        least_change = _scale_threshold(change_threshold, contrast)
        if adapt:
            state[0] = measure_contrast(now, before, contrast)

        count, codes = 0, ring[(seen - 1) % len(ring)]
        for at in range(0, down * across, 16):
            v.store(codes, min(at, down * across - 16), v.zeros(uint16, 16))
        for y in range(down):
            for x in range(0, across, _TILE_CELLS):
                cells, top, left = v.zeros(uint32, _TILE_CELLS), y * c.CELL, x * c.CELL
                if not enhanced or _any_differs(now, before, top * width + left, least_change):
                    settings = enhanced, least_edge, least_change
                    cells = _keep_tile(now, before, top, left, settings, kept)
                    tiles[uint32(count)] = y * stride + x
                    count += v.any_lane(cells > 0)
                v.store(summaries, (y + 1) * stride + x + 1, cells)

        some = voters[: _list_voters(tiles[:count], summaries, voters, wanted)]
        _find_earlier_edges(before, least_edge, wanted, earlier)
        _count_votes(some, kept, earlier, votes)
        _choose_moves(some, summaries, slots, votes, codes)
