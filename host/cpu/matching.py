"""Best matches, as in golden/matching.py.

Counting the bits that a patch shares with each prototype is slow without AVX-512, so the counts are
looked up. A code is cut into three fields. For each place in a patch and each value of a field, a
row of the table holds the bits shared with 128 prototypes, in four bits each.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy import int16, int32, int64, intp, uint16, uintp

from eded.golden import config as c
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

_LANES = 32  # of a row: lane i counts for prototypes i, 32 + i, 64 + i and 96 + i of its block
_BLOCK = 4 * _LANES
_FIELD_BITS = 6  # sideways motion, then upright motion; the orientations are the four bits left
_FIELD = 1 << _FIELD_BITS
_ROWS = 2 * _FIELD + (1 << c.ORIENTATIONS) + 1  # an odd number spreads them over the cache
_ROW_WORDS = 8  # rows are addressed in 64-bit words, a scale that a load applies for free
_CODES = c.PATCH_CODES
_SOME = 16  # codes, whose counts are sure to fit a byte
_FIRST_ROWS = np.arange(_CODES, dtype=np.uint16) * _ROWS
_TOP_ROW = 2 * _FIELD + (1 << c.ORIENTATIONS - 1)  # that of a code's last bit alone
_FULL = (1 << c.CODE_BITS) - 1


class Matcher:
    def __init__(self, prototypes: np.ndarray) -> None:
        self.count = len(prototypes)
        blocks = -(-self.count // _BLOCK)
        codes = np.zeros((blocks * _BLOCK, _CODES), np.uint16)
        codes[: self.count] = _as_codes(prototypes)
        self._table = _aligned((blocks, _CODES, _ROWS, _LANES))
        _tabulate(codes.reshape(blocks, _BLOCK, _CODES).swapaxes(1, 2).copy(), self._table)

    def best_matches(self, patches: np.ndarray) -> np.ndarray:
        return self.best_in_all([patches])

    def best_in_all(self, runs: Iterable[np.ndarray]) -> np.ndarray:
        """The best matches in several runs of patches."""
        best = np.zeros(self.count, np.int32)
        for patches in runs:
            best = np.maximum(best, self.by_step(patches, np.array([0, len(patches)]))[0][0])
        return best

    def by_step(self, patches: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[step, prototype]: the best matches, and which of the step's patches gave each.

        A step's patches are those from its entry in `starts` up to the next entry.
        """
        if starts.min() < 0 or starts.max() > len(patches):
            raise IndexError("there is no such patch")
        matches, winners = np.empty((2, len(starts) - 1, self.count), np.int32)
        self.ready(patches, np.asarray(starts, np.intp), matches, winners)()
        return matches, winners

    def ready(
        self, patches: np.ndarray, starts: np.ndarray, matches: np.ndarray, winners: np.ndarray
    ) -> Callable[[], None]:
        """`by_step` as a call that fills `matches` and `winners`. Nothing checks `starts`."""
        room = np.empty(3 * _CODES, np.uint16), np.empty((2, _BLOCK), np.int16)
        return _match.ready(_as_codes(patches), starts, self._table, *room, matches, winners)


def as_words(patches: np.ndarray) -> np.ndarray:
    return _as_codes(patches).view(np.uint32)


def _as_codes(patches: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(patches).reshape(len(patches), _CODES)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """An array that starts on a cache line: a row that straddles two costs two loads."""
    room = np.empty(2 * math.prod(shape) + 64, np.uint8)
    return np.ndarray(shape, np.uint16, room.data, -room.ctypes.data % 64)


@native(reads(uint16, 3), writes(uint16, 4))
def _tabulate(codes: np.ndarray, table: np.ndarray) -> None:
    """`codes` are [block, place, prototype]. Each bit doubles the rows of its field."""
    for place in range(len(table) * _CODES):
        for bit in range(c.CODE_BITS):
            shared = v.zeros(uint16, _LANES)
            for part in range(4):
                some = v.load(codes, place * _BLOCK + part * _LANES, _LANES)
                shared = shared | (some >> bit & 1) << 4 * part
            first = (place * _ROWS + bit // _FIELD_BITS * _FIELD) * _LANES
            known = _LANES << bit % _FIELD_BITS
            v.store(table, first, v.zeros(uint16, _LANES))
            for at in range(first, first + known, _LANES):
                v.store(table, at + known, v.load(table, at, _LANES) + shared)


@inline
def _list_rows(patch: np.ndarray, rows: np.ndarray) -> tuple[int, int, int]:
    """Fill in each code's three `rows` [field, place] of the table.

    Give the patch's number of bits, and as masks its places that have a code, and a full one.
    """
    bits, present, full = 0, 0, 0
    for at in range(0, _CODES, _SOME):
        codes = v.load(patch, at, _SOME)
        present |= v.lanes_set(codes > 0) << at
        full |= v.lanes_set(codes == _FULL) << at
        codes = v.where(codes == _FULL, _FULL >> 1, codes)  # a count of 16 would not fit
        for field in range(3):
            row = v.load(_FIRST_ROWS, at, _SOME) + (codes >> field * _FIELD_BITS & _FIELD - 1)
            v.store(rows, field * _CODES + at, (row + field * _FIELD) * _ROW_WORDS)
    for at in range(0, _CODES, 4):
        bits += v.bits_set(v.total(v.reinterpret(v.load(patch, at, 4), int64)))
    return bits, present, full


@inline
def _overlaps(waiting: int, table: np.ndarray, rows: np.ndarray) -> v.Lanes:
    """The bits shared with each of a block's prototypes at these places, if under 256."""
    every = odd = v.zeros(uint16, _LANES)  # sums of all four counts, and of two of them
    while waiting:
        place, counts = v.lowest_bit(waiting), v.zeros(uint16, _LANES)
        for field in range(3):
            row = v.total(v.load(rows, field * _CODES + place, 1))
            counts = counts + v.load(table, row * (_LANES // _ROW_WORDS), _LANES)
        every, odd, waiting = every + counts, odd + (counts >> 4 & 0x0F0F), waiting & waiting - 1
    even = every - (odd << 4)
    return v.joined(v.joined(even & 255, odd & 255), v.joined(even >> 8, odd >> 8))


@native(
    *(reads(uint16, 2), reads(intp, 1), reads(uint16, 4)),
    *(writes(uint16, 1), writes(int16, 2), writes(int32, 2), writes(int32, 2)),
)
def _match(
    patches: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    room: np.ndarray,  # a block's best matches so far, and their patches
    matches: np.ndarray,
    winners: np.ndarray,
) -> None:
    steps, prototypes = matches.shape
    for block in range(len(table)):
        for step in range(steps):
            v.store(room, 0, v.zeros(int16, _BLOCK))
            v.store(room, _BLOCK, v.zeros(int16, _BLOCK))
            for n in range(starts[step + 1] - starts[step]):
                bits, waiting, full = _list_rows(patches[uintp(starts[step] + n)], rows)
                similarity = v.zeros(uint16, _BLOCK) - bits
                while True:  # once, unless the patch is crowded
                    some = waiting
                    if bits > 255:
                        some &= (1 << _SOME) - 1 << v.lowest_bit(waiting)
                    similarity = similarity + _overlaps(some, table[block], rows) * c.OVERLAP_WEIGHT
                    waiting -= some
                    if not waiting:
                        if not full:
                            break
                        for place in range(_CODES):  # the bit that full codes left out
                            rows[place] = rows[_CODES + place] = 0
                            rows[2 * _CODES + place] = (_FIRST_ROWS[place] + _TOP_ROW) * _ROW_WORDS
                        waiting, full = full, 0
                found, best = v.reinterpret(similarity, int16), v.load(room, 0, _BLOCK)
                v.store(room, _BLOCK, v.where(best > found, v.load(room, _BLOCK, _BLOCK), n))
                v.store(room, 0, v.maximum(best, found))
            at = step * prototypes + block * _BLOCK
            for i in range(min(_BLOCK, prototypes - block * _BLOCK)):
                v.store(matches, at + i, v.convert(v.load(room, i, 1), int32))
                v.store(winners, at + i, v.convert(v.load(room, _BLOCK + i, 1), int32))
