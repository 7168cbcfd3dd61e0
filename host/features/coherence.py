"""Telling motion from noise: real motion keeps its direction from one frame to the next."""

import numpy as np
from numpy import intp, uint16

from eded.golden.motion import DIRECTION_BITS, reverse_codes
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

EVENT_COHERENCE = 0.1  # the least share of an event's direction bits that persist
_reverse_codes = inline(reverse_codes)


class Coherence:
    """Follows one video's cell codes."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def measure(self, codes: np.ndarray) -> np.ndarray:
        """For each frame: direction bits that persist less those that reverse, and all of them."""
        flat = codes.reshape(len(codes), -1)
        if self._last is None:
            self._last = np.zeros_like(flat[0])
        counts = np.zeros((len(codes), 2), np.intp)
        _count(flat, self._last, counts)
        return counts


@native(reads(uint16, 2), writes(uint16, 1), writes(intp, 2))
def _count(codes: np.ndarray, last: np.ndarray, counts: np.ndarray) -> None:
    for frame in range(len(codes)):
        now, kept, bits = codes[frame], np.intp(0), np.intp(0)
        for cell in range(len(now)):
            if now[cell]:
                moves = v.load(now, cell, 1) & DIRECTION_BITS
                before = last[cell]
                opposite = _reverse_codes(before)
                kept += np.intp(v.total(v.popcount(moves & before)))
                kept -= np.intp(v.total(v.popcount(moves & opposite)))
                bits += np.intp(v.total(v.popcount(moves)))
        counts[frame, 0], counts[frame, 1] = kept, bits
        if bits:  # a slow source repeats frames, and a repeat shows no motion
            for cell in range(len(now)):
                last[cell] = now[cell]
