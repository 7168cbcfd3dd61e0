"""The max filter and its patches, as in golden/pooling.py and golden/patches.py.

Steps are uint16 [step, y, x]. A patch's place is (step, y, x): the first of its three steps, and
its corner in the padded field.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy import intp, uint16, uint32, uintp

from eded.golden import config as c
from eded.golden.patches import PATCH_SHAPE
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

_LANES = 32
_BRIEF_CODES = 1 << 14  # fewer are done in less time than it takes to wake another thread
_RUN = c.PATCH * c.PATCH_STEPS  # codes in one row of a patch
SHRINK = c.PATCH - 1 - 2 * c.PATCH_PADDING  # how many fewer patches than positions a side has


def max_filter(codes: np.ndarray) -> np.ndarray:
    """The steps of cell codes [frame, y, x]. A last frame without a partner is left out."""
    count, down, across = codes.shape
    shape = count // c.FRAMES_PER_STEP, down // c.POOL_STRIDE, across // c.POOL_STRIDE
    pooling(np.ascontiguousarray(codes), steps := np.empty(shape, np.uint16))()
    return steps


def patch_bits(steps: np.ndarray) -> np.ndarray:
    """The number of bits set in the patch at each place."""
    bits = np.empty(places_in(steps), np.uint16)
    chosen, starts = np.empty(1, np.intp), np.empty(len(bits) + 1, np.intp)
    choosing(np.ascontiguousarray(steps), c.PATCH_BITS + 1, bits, chosen, starts)()
    return bits


def cut_patches(steps: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The patches [n, y, x, step] whose places are `chosen`, as flat indices into `patch_bits`."""
    chosen, places = np.ascontiguousarray(chosen, np.intp), math.prod(places_in(steps))
    if len(chosen) and int(chosen.view(np.uintp).max()) >= places:  # so are negative ones
        raise IndexError("there is no such patch")
    patches = np.empty((len(chosen), *PATCH_SHAPE), np.uint16)
    cutting(np.ascontiguousarray(steps), chosen, np.array([len(chosen)], np.intp), patches)()
    return patches


def places_in(steps: np.ndarray) -> tuple[int, int, int]:
    count, down, across = steps.shape
    return max(0, count - c.PATCH_STEPS + 1), down - SHRINK, across - SHRINK


# The same three as calls that can be repeated on arrays which stay in place. Nothing checks sizes.


def pooling(codes: np.ndarray, steps: np.ndarray) -> Callable[[], None]:
    count, down, across = codes.shape
    merged, line = (np.zeros(size + _LANES, np.uint16) for size in (down * across, across))
    frames = codes.reshape(count, down * across)
    return _max_filter.ready(frames, across, steps, merged, line, brief=steps.size < _BRIEF_CODES)


def choosing(
    steps: np.ndarray, min_bits: int, bits: np.ndarray, chosen: np.ndarray, starts: np.ndarray
) -> Callable[[], None]:
    """`chosen` needs one more place than will be filled. `starts` are each step's, and the end."""
    field, sums = np.zeros((2, math.prod(_padded(steps)) + _LANES), np.uint16)
    brief = steps.size < _BRIEF_CODES
    return _choose_patches.ready(steps, min_bits, bits, chosen, starts, field, sums, brief=brief)


def cutting(
    steps: np.ndarray, chosen: np.ndarray, count: np.ndarray, patches: np.ndarray
) -> Callable[[], None]:
    """Only the first `count[0]` are cut."""
    # The field is kept in the patches' own layout, so that each of a patch's rows is one copy.
    field = np.zeros((*_padded(steps), c.PATCH_STEPS), np.uint16)
    return _cut_patches.ready(steps, chosen, count, patches, field, brief=steps.size < _BRIEF_CODES)


def _padded(steps: np.ndarray) -> tuple[int, int]:
    return steps.shape[1] + 2 * c.PATCH_PADDING, steps.shape[2] + 2 * c.PATCH_PADDING


@native(reads(uint16, 2), intp, writes(uint16, 3), writes(uint16, 1), writes(uint16, 1))
def _max_filter(
    codes: np.ndarray, width: int, steps: np.ndarray, merged: np.ndarray, line: np.ndarray
) -> None:
    count, down, across = steps.shape
    for step in range(count):
        one, other = codes[2 * step], codes[2 * step + 1]
        for i in range(len(one)):
            merged[i] = one[i] | other[i]
        for y in range(down):
            for x in range(0, width, _LANES):
                column = v.zeros(uint16, _LANES)
                for row in range(c.POOL):
                    at = (c.POOL_STRIDE * y + row) * width + x
                    column = column | v.load(merged, at, _LANES)
                v.store(line, x, column)
            for x in range(across):
                steps[step, y, x] = line[2 * x] | line[2 * x + 1] | line[2 * x + 2]


@native(
    *(reads(uint16, 3), intp, writes(uint16, 3), writes(intp, 1), writes(intp, 1)),
    *(writes(uint16, 1), writes(uint16, 1)),
)
def _choose_patches(
    steps: np.ndarray,
    min_bits: int,
    bits: np.ndarray,
    chosen: np.ndarray,
    starts: np.ndarray,
    field: np.ndarray,
    sums: np.ndarray,
) -> None:
    _, down, across = steps.shape
    stride, place, count = across + 2 * c.PATCH_PADDING, 0, 0
    starts[0] = 0
    for step in range(len(bits)):
        for y in range(down):
            row = (y + c.PATCH_PADDING) * stride + c.PATCH_PADDING
            for x in range(across):
                here = 0
                for later in range(c.PATCH_STEPS):
                    here = here << c.CODE_BITS | steps[step + later, y, x]
                field[uintp(row + x)] = v.bits_set(here)
        for at in range(0, (down - SHRINK) * stride - c.PATCH + 1, _LANES):
            window = v.zeros(uint16, _LANES)
            for y in range(c.PATCH):
                for x in range(c.PATCH):
                    window = window + v.load(field, at + y * stride + x, _LANES)
            v.store(sums, at, window)
        for y in range(down - SHRINK):
            for x in range(across - SHRINK):
                bits[step, y, x] = total = sums[uintp(y * stride + x)]
                chosen[uintp(count)] = place
                place, count = place + 1, count + (total >= min_bits)
        starts[step + 1] = count


@native(reads(uint16, 3), reads(intp, 1), reads(intp, 1), writes(uint16, 4), writes(uint16, 3))
def _cut_patches(
    steps: np.ndarray, chosen: np.ndarray, count: np.ndarray, patches: np.ndarray, field: np.ndarray
) -> None:
    _, down, across = steps.shape
    pad, places = c.PATCH_PADDING, (down - SHRINK) * (across - SHRINK)
    stride, first = field.shape[1] * c.PATCH_STEPS, -places
    for n in range(count[0]):
        if not first <= chosen[n] < first + places:
            step = chosen[n] // places
            first = step * places
            for y in range(down):
                for x in range(across):
                    for later in range(c.PATCH_STEPS):
                        field[y + pad, x + pad, later] = steps[uintp(step + later), y, x]
        top, left = divmod(uint32(chosen[n] - first), uint32(across - SHRINK))
        for y in range(c.PATCH):
            row = v.load(field, (top + y) * stride + left * c.PATCH_STEPS, _RUN)
            v.store(patches, n * c.PATCH_CODES + y * _RUN, row)
