"""Best matches, as in golden/matching.py.

Counting the bits that a patch shares with each prototype is slow without AVX-512, so the counts are
looked up. A code is cut into three fields. For each place in a patch and each value of a field, a
row of the table holds the bits shared with 128 prototypes, in four bits each.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy import int16, int32, intp, uint16, uint64

from eded.golden import config as c
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

_LANES = 32  # of a row: lane i counts for prototypes i, 32 + i, 64 + i and 96 + i of its block
_BLOCK = 4 * _LANES
_FIELD_BITS = 6  # sideways motion, then upright motion; the orientations are the four bits left
_FIELD = 1 << _FIELD_BITS
_ROWS = 2 * _FIELD + (1 << c.ORIENTATIONS) + 1  # an odd number spreads them over the cache
_CODES = c.PATCH_CODES
_CODES_A_BYTE = 255 // 15  # whose counts are sure to fit
_FULL, _TOP_BIT = 0xFFFF, 0x8000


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
        room = np.empty((2, _BLOCK), np.uint16)
        return _match.ready(_as_codes(patches), starts, self._table, room, matches, winners)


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
    """`codes` are [block, place, prototype]. Each bit doubles the rows that its field has so far."""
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
def _overlaps(patches: np.ndarray, first: int, table: np.ndarray, block: int, bits: int) -> v.Lanes:
    """The bits that each of a block's prototypes shares with the patch whose code is `first`."""
    waiting = v.lanes_set(v.load(patches, first, _CODES) > 0)
    overlaps, taken = v.zeros(uint16, _BLOCK), 0
    while waiting:
        every = odd = v.zeros(uint16, _LANES)  # sums of the counts, in bytes that overlap
        room = _CODES if bits < 256 else _CODES_A_BYTE
        while waiting and room:
            place = v.lowest_bit(waiting)
            code = v.total(v.load(patches, first + place, 1)) - taken
            if code == _FULL:  # a count of 16 would not fit, so its top bit waits for another turn
                code = taken = _FULL - _TOP_BIT
            else:
                waiting, taken = waiting & waiting - 1, 0
            rows = (block * _CODES + place) * _ROWS
            counts = (
                v.load(table, (rows + (code & _FIELD - 1)) * _LANES, _LANES)
                + v.load(table, (rows + _FIELD + (code >> _FIELD_BITS & _FIELD - 1)) * _LANES, _LANES)
                + v.load(table, (rows + 2 * _FIELD + (code >> 2 * _FIELD_BITS)) * _LANES, _LANES)
            )
            every, odd, room = every + counts, odd + (counts >> 4 & 0x0F0F), room - 1
        even = every - (odd << 4)
        overlaps = overlaps + v.joined(v.joined(even & 255, odd & 255), v.joined(even >> 8, odd >> 8))
    return overlaps


@native(
    *(reads(uint16, 2), reads(intp, 1), reads(uint16, 4)),
    *(writes(uint16, 2), writes(int32, 2), writes(int32, 2)),
)
def _match(
    patches: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    room: np.ndarray,  # a block's best matches so far, and their patches
    matches: np.ndarray,
    winners: np.ndarray,
) -> None:
    steps, prototypes = matches.shape
    for block in range(len(table)):
        for step in range(steps):
            v.store(room, 0, v.zeros(uint16, _BLOCK))
            v.store(room, _BLOCK, v.zeros(uint16, _BLOCK))
            for n in range(starts[step + 1] - starts[step]):
                first = (starts[step] + n) * _CODES
                bits = v.total(v.popcount(v.reinterpret(v.load(patches, first, _CODES), uint64)))
                overlaps = _overlaps(patches, first, table, block, bits)
                similarity = v.reinterpret(overlaps * c.OVERLAP_WEIGHT - bits, int16)
                best = v.reinterpret(v.load(room, 0, _BLOCK), int16)
                v.store(room, _BLOCK, v.where(best > similarity, v.load(room, _BLOCK, _BLOCK), n))
                v.store(room, 0, v.reinterpret(v.maximum(best, similarity), uint16))
            at = step * prototypes + block * _BLOCK
            for i in range(min(_BLOCK, prototypes - block * _BLOCK)):
                v.store(matches, at + i, v.convert(v.load(room, i, 1), int32))
                v.store(winners, at + i, v.convert(v.load(room, _BLOCK + i, 1), int32))
