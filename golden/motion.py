"""Block matching, and the code that describes each cell's motion and edges."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eded.golden import config as c

DIRECTION_BITS = 0o7777  # of a code; the rest are its orientations


def motion_field(kept: np.ndarray, edges_before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(dy, dx) for each cell: how far its kept edges moved. Zero if it has too few.

    Each kept edge in the 3×3 cells around it votes for every move that brings an equal edge from
    the frame before. Longer moves pay a little. Ties go to the greatest dy, then the greatest dx.
    """
    # earlier[j, i, y, x] = edges_before[y + j - SEARCH, x + i - SEARCH], with none outside
    earlier = sliding_window_view(np.pad(edges_before, c.SEARCH), kept.shape)
    own = _cell_sums((earlier == kept) & (kept != 0))
    around = np.pad(own, [(0, 0), (0, 0), (1, 1), (1, 1)])
    rows = around[:, :, :-2] + around[:, :, 1:-1] + around[:, :, 2:]
    votes = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]

    moves = c.SEARCH - np.arange(2 * c.SEARCH + 1)
    distance = abs(moves)[:, None] + abs(moves)
    score = c.VOTE_WEIGHT * votes - distance[:, :, None, None]
    best = score.reshape(-1, *score.shape[2:]).argmax(axis=0)  # the first wins a tie
    enough = _cell_sums(kept != 0) >= c.MIN_CELL_PIXELS
    return moves[best // len(moves)] * enough, moves[best % len(moves)] * enough


def cell_codes(kept: np.ndarray, edges_before: np.ndarray) -> np.ndarray:
    """16 bits a cell: right, left, down and up at three speeds, then four edge orientations.

    A cell that did not move is 0, which hides most of what a shaking camera leaves. A bit means
    "at least this fast", so that a maximum is an OR, and a similarity an AND and a count.
    """
    dy, dx = motion_field(kept, edges_before)
    bits = [move >= speed for move in (dx, -dx, dy, -dy) for speed in c.SPEEDS]
    for orientation in range(c.ORIENTATIONS):
        pixels = _cell_sums(kept >> 1 == c.EDGE_PRESENT // 2 + orientation)
        bits.append(pixels >= c.MIN_ORIENTATION_PIXELS)
    codes = sum(bit.astype(np.uint16) << place for place, bit in enumerate(bits))
    return np.where((dy != 0) | (dx != 0), codes, 0).astype(np.uint16)


def mirror_codes(codes: np.ndarray) -> np.ndarray:
    """The codes as a mirror shows them: left swaps with right, and one diagonal with the other."""
    right, left, rising, falling = 0x0007, 0x0038, 0x4000, 0x8000
    same = codes & (0xFFFF ^ right ^ left ^ rising ^ falling)
    sideways = (codes & right) << 3 | (codes & left) >> 3
    return same | sideways | (codes & rising) << 1 | (codes & falling) >> 1


def reverse_codes(codes: np.ndarray) -> np.ndarray:
    """The codes of the same motion played backwards: each direction swaps with its opposite."""
    right_or_down, left_or_up = 0o0707, 0o7070
    orientations = codes & (0xFFFF ^ DIRECTION_BITS)
    return orientations | (codes & right_or_down) << 3 | (codes & left_or_up) >> 3


def _cell_sums(flags: np.ndarray) -> np.ndarray:
    rows = np.array([flags[..., y :: c.CELL, :] for y in range(c.CELL)]).sum(0, dtype=np.uint8)
    return np.array([rows[..., x :: c.CELL] for x in range(c.CELL)]).sum(0, dtype=np.int16)
