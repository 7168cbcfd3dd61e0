"""Best matches, as in golden/matching.py."""

from collections.abc import Iterable

import numpy as np
from numpy import int32, intp, uint8, uint32

from eded.golden import config as c
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

_WORDS = c.PATCH_BITS // 32
_BLOCK = 64  # prototypes whose counts fit the registers of AVX2 and NEON
_BLOCK_BYTES = 4 * _BLOCK
_BATCH = 64  # patches that meet one block while it is in the first-level cache
_INDEX_BITS = 16  # a patch's index rides below its similarity, at no cost
_INDEX_MASK = (1 << _INDEX_BITS) - 1
assert _WORDS * 8 < 256  # overlaps are counted in bytes


class Matcher:
    """Prototypes, stored [block, word, prototype] so that one vector holds a word of many."""

    def __init__(self, prototypes: np.ndarray) -> None:
        self.count = len(prototypes)
        words = np.pad(as_words(prototypes), [(0, -self.count % _BLOCK), (0, 0)])
        self._table = _aligned(words.reshape(-1, _BLOCK, _WORDS).transpose(0, 2, 1))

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
        best = np.zeros((len(starts) - 1, len(self._table) * _BLOCK), np.int32)
        words, lists = np.empty(_BATCH * _WORDS * 2, np.uint32), np.empty((2, _BATCH), np.intp)
        _match(as_words(patches), np.asarray(starts, np.intp), self._table, best, words, lists)
        return best[:, : self.count] >> _INDEX_BITS, best[:, : self.count] & _INDEX_MASK


def as_words(patches: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(patches).reshape(len(patches), c.PATCH_CODES).view(np.uint32)


def _aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line: a vector that straddles two costs two loads."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room.data, -room.ctypes.data % 64)
    copy[...] = array
    return copy


@inline
def _match_step(
    patches: np.ndarray, table: np.ndarray, best: np.ndarray, words: np.ndarray, lists: np.ndarray
) -> None:
    # Much of a patch is empty, so list each one's other words with their places in a block.
    counts, costs = lists[0], lists[1]
    for start in range(0, len(patches), _BATCH):
        batch = min(_BATCH, len(patches) - start)
        for n in range(batch):
            count = 0
            for place in range(_WORDS):
                word, at = patches[start + n, place], (n * _WORDS + count) * 2
                words[uint32(at)], words[uint32(at + 1)] = word, place * _BLOCK
                count += word != 0
            counts[n] = count
            bits = v.total(v.popcount(v.load(patches, (start + n) * _WORDS, _WORDS)))
            costs[n] = (np.intp(bits) << _INDEX_BITS) - (start + n & _INDEX_MASK)
        for block in range(len(table)):
            prototypes, highest = table[block], v.load(best, block * _BLOCK, _BLOCK)
            for n in range(batch):
                shared = v.zeros(uint8, _BLOCK_BYTES)
                for i in range(counts[n]):
                    at = (n * _WORDS + i) * 2
                    both = v.load(prototypes, words[uint32(at + 1)], _BLOCK) & words[uint32(at)]
                    shared = shared + v.popcount(v.reinterpret(both, uint8))
                quads = v.reinterpret(shared, int32)
                pairs = (quads & 0x00FF00FF) + (quads >> 8 & 0x00FF00FF)
                overlap = (pairs & 0xFFFF) + (pairs >> 16)
                highest = v.maximum(highest, overlap * (c.OVERLAP_WEIGHT << _INDEX_BITS) - costs[n])
            v.store(best, block * _BLOCK, highest)


@native(
    *(reads(uint32, 2), reads(intp, 1), reads(uint32, 3)),
    *(writes(int32, 2), writes(uint32, 1), writes(intp, 2)),
)
def _match(
    patches: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    best: np.ndarray,
    words: np.ndarray,
    lists: np.ndarray,
) -> None:
    for step in range(len(best)):
        _match_step(patches[starts[step] : starts[step + 1]], table, best[step], words, lists)
