"""The max filter and its patches, as in golden/pooling.py and golden/patches.py.

Steps are uint16 [step, y, x]. A patch's place is (step, y, x): the first of its three steps, and
its corner in the padded field.
"""

import numpy as np
from numpy import intp, uint16

from eded.golden import config as c
from eded.golden.patches import PATCH_SHAPE
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native

_LANES = 32
_RUN = c.PATCH * c.PATCH_STEPS  # codes in one row of a patch
SHRINK = c.PATCH - 1 - 2 * c.PATCH_PADDING  # how many fewer patches than positions a side has


def max_filter(codes: np.ndarray) -> np.ndarray:
    """The steps of cell codes [frame, y, x]. A last frame without a partner is left out."""
    count, down, across = codes.shape
    shape = count // c.FRAMES_PER_STEP, down // c.POOL_STRIDE, across // c.POOL_STRIDE
    steps = np.empty(shape, np.uint16)
    merged, line = (np.zeros(size + _LANES, np.uint16) for size in (down * across, across))
    frames = np.ascontiguousarray(codes).reshape(count, down * across)
    _max_filter(frames, across, steps, merged, line)
    return steps


def patch_bits(steps: np.ndarray) -> np.ndarray:
    """The number of bits set in the patch at each place."""
    count, down, across = steps.shape
    shape = max(0, count - c.PATCH_STEPS + 1), down - SHRINK, across - SHRINK
    bits = np.empty(shape, np.uint16)
    padded = (down + 2 * c.PATCH_PADDING) * (across + 2 * c.PATCH_PADDING)
    field, sums = np.zeros((2, padded + _LANES), np.uint16)
    _patch_bits(np.ascontiguousarray(steps), bits, field, sums)
    return bits


def cut_patches(steps: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The patches [n, y, x, step] whose places are `chosen`, as flat indices into `patch_bits`."""
    count, down, across = steps.shape
    chosen = np.ascontiguousarray(chosen, np.intp)
    places = (count - c.PATCH_STEPS + 1) * (down - SHRINK) * (across - SHRINK)
    if len(chosen) and int(chosen.view(np.uintp).max()) >= places:  # so are negative ones
        raise IndexError("there is no such patch")
    patches = np.empty((len(chosen), *PATCH_SHAPE), np.uint16)
    # The field is kept in the patches' own layout, so that each of a patch's rows is one copy.
    border = 2 * c.PATCH_PADDING
    field = np.zeros((down + border, across + border, c.PATCH_STEPS), np.uint16)
    _cut_patches(np.ascontiguousarray(steps), chosen, patches, field)
    return patches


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


@native(reads(uint16, 3), writes(uint16, 3), writes(uint16, 1), writes(uint16, 1))
def _patch_bits(steps: np.ndarray, bits: np.ndarray, field: np.ndarray, sums: np.ndarray) -> None:
    _, down, across = steps.shape
    stride = across + 2 * c.PATCH_PADDING
    for step in range(len(bits)):
        for y in range(down):
            row = field[(y + c.PATCH_PADDING) * stride + c.PATCH_PADDING :]
            for x in range(across):
                here = 0
                for later in range(c.PATCH_STEPS):
                    here += v.total(v.popcount(v.load(steps[step + later, y], x, 1)))
                row[x] = here
        for at in range(0, bits.shape[1] * stride - c.PATCH + 1, _LANES):
            window = v.zeros(uint16, _LANES)
            for y in range(c.PATCH):
                for x in range(c.PATCH):
                    window = window + v.load(field, at + y * stride + x, _LANES)
            v.store(sums, at, window)
        for y in range(bits.shape[1]):
            row = sums[y * stride :]
            for x in range(bits.shape[2]):
                bits[step, y, x] = row[x]


@native(reads(uint16, 3), reads(intp, 1), writes(uint16, 4), writes(uint16, 3))
def _cut_patches(
    steps: np.ndarray, chosen: np.ndarray, patches: np.ndarray, field: np.ndarray
) -> None:
    _, down, across = steps.shape
    pad = c.PATCH_PADDING
    stride, filled = field.shape[1] * c.PATCH_STEPS, -1
    for n in range(len(chosen)):
        step, rest = divmod(chosen[n], (down - SHRINK) * (across - SHRINK))
        if step != filled:
            filled = step
            for y in range(down):
                for x in range(across):
                    for later in range(c.PATCH_STEPS):
                        field[y + pad, x + pad, later] = steps[step + later, y, x]
        top, left = divmod(rest, across - SHRINK)
        for y in range(c.PATCH):
            row = v.load(field, (top + y) * stride + left * c.PATCH_STEPS, _RUN)
            v.store(patches, n * c.PATCH_CODES + y * _RUN, row)
