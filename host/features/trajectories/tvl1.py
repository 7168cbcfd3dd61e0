"""TV-L1 optical flow (Zach, Pock and Bischof), from coarse to fine.

OpenCV keeps its own among the extra modules, which its usual package leaves out. Here the total
variation is summed along each axis, so that a round needs no square root and no division. Pictures
are handled as one long row, which lets the compiler use vector instructions throughout.
"""

import cv2
import numpy as np
from numba import float32, intp

from eded.host.jit import kernel, reads, writes

_SMALLEST = 12  # pixels on the shorter side of the coarsest level
_WARPS = 2  # at the finest level, and one more at each coarser one, where they are cheap
_ROUNDS = 8  # after each warp
_SHADING = 0.85  # the share of the local brightness that is taken out, since exposure may change
_SHADING_SIZE = (7, 7)
_COUPLING = np.float32(0.15)  # the paper's θ
_REACH = np.float32(0.5 * _COUPLING)  # λθ, where λ weighs a mismatch against smoothness
_STEP = np.float32(0.22 / _COUPLING)  # τ/θ; from τ = 0.25 the flow would oscillate


def tvl1_flow(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """float32 [y, x, dx dy], from two grey frames."""
    return cv2.merge(_planes(before.astype(np.float32), after.astype(np.float32), _WARPS))


def _planes(before: np.ndarray, after: np.ndarray, warps: int) -> list[np.ndarray]:
    """dx and dy, starting from those of the pictures at half their size."""
    height, width = before.shape
    flow = np.zeros((2, height, width), np.float32)
    if min(height, width) >= 2 * _SMALLEST:
        coarse = _planes(cv2.pyrDown(before), cv2.pyrDown(after), warps + 1)
        for plane, small in zip(flow, coarse, strict=True):
            cv2.pyrUp(2 * small, plane, (width, height))
    first, second = _texture(before).ravel(), _texture(after).ravel()
    moves = flow.reshape(2, -1)
    warped, seen = np.empty_like(first), np.empty_like(first)
    terms = np.zeros((4, len(first)), np.float32)
    duals = np.zeros((2, 2, width + len(first)), np.float32)  # after a row of zeros
    for _ in range(warps):
        _warp(second, moves, width, warped, seen)
        _linearise(first, warped, seen, moves, width, terms)
        _minimise(terms, width, moves, duals)
    return [cv2.medianBlur(plane, 3) for plane in flow]


def _texture(picture: np.ndarray) -> np.ndarray:
    return cv2.scaleAdd(cv2.blur(picture, _SHADING_SIZE), -_SHADING, picture)


@kernel(reads(float32, 1), reads(float32, 2), intp, writes(float32, 1), writes(float32, 1))
def _warp(
    picture: np.ndarray, flow: np.ndarray, width: int, warped: np.ndarray, seen: np.ndarray
) -> None:
    """The picture where the flow leads, and 1 in `seen` where that is within it."""
    height, zero = len(picture) // width, np.float32(0)
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    beside, below, across = picture[1:], picture[width:], picture[width + 1 :]
    places = np.empty(width, np.uint32)
    x_shares, y_shares = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(height):
        start = row * width
        dx, dy, inside, out = flow[0, start:], flow[1, start:], seen[start:], warped[start:]
        for n in range(width):
            wanted_x, wanted_y = np.float32(n) + dx[n], np.float32(row) + dy[n]
            x, y = min(max(wanted_x, zero), right), min(max(wanted_y, zero), bottom)
            inside[n] = np.float32(abs(wanted_x - x) + abs(wanted_y - y) < np.float32(0.5))
            left, top = np.floor(x), np.floor(y)
            x_shares[n], y_shares[n] = x - left, y - top
            places[n] = np.int32(top * np.float32(width) + left)
        for n in range(width):
            at = places[n]
            upper = picture[at] + x_shares[n] * (beside[at] - picture[at])
            lower = below[at] + x_shares[n] * (across[at] - below[at])
            out[n] = upper + y_shares[n] * (lower - upper)


@kernel(*[reads(float32, 1)] * 3, reads(float32, 2), intp, writes(float32, 2))
def _linearise(
    before: np.ndarray,
    warped: np.ndarray,
    seen: np.ndarray,
    flow: np.ndarray,
    width: int,
    terms: np.ndarray,
) -> None:
    """Near `flow`, the mismatch is gx dx + gy dy + rest. The fourth term is 1 / (gx² + gy²)."""
    gx, gy, rest, inverse = terms[0], terms[1], terms[2], terms[3]
    for axis, stride in enumerate((1, width)):
        slope, one, other = terms[axis, stride:], before[2 * stride :], warped[2 * stride :]
        for n in range(len(one)):
            slope[n] = np.float32(0.25) * (one[n] - before[n] + other[n] - warped[n])
    for start in range(0, len(gx), width):
        gx[start] = gx[start + width - 1] = 0
    dx, dy = flow[0], flow[1]
    for n in range(len(rest)):
        rest[n] = warped[n] - before[n] - gx[n] * dx[n] - gy[n] * dy[n]
    for n in range(len(rest)):
        inverse[n] = seen[n] / (gx[n] * gx[n] + gy[n] * gy[n] + np.float32(1e-3))


@kernel(reads(float32, 2), intp, writes(float32, 2), writes(float32, 3), any_order=True)
def _minimise(terms: np.ndarray, width: int, flow: np.ndarray, duals: np.ndarray) -> None:
    """In turn, pull the flow towards a match, and smooth it by a step of Chambolle's method."""
    gx, gy, rest, inverse = terms[0], terms[1], terms[2], terms[3]
    dx, dy, one = flow[0], flow[1], np.float32(1)
    for _ in range(_ROUNDS):
        for n in range(len(rest)):
            mismatch = rest[n] + gx[n] * dx[n] + gy[n] * dy[n]
            pull = min(max(mismatch * inverse[n], -_REACH), _REACH)
            dx[n] -= pull * gx[n]
            dy[n] -= pull * gy[n]
        for axis in range(2):
            plane = flow[axis]
            px, left = duals[axis, 0, width:], duals[axis, 0, width - 1 :]
            py, above = duals[axis, 1, width:], duals[axis, 1]
            for n in range(len(plane)):
                plane[n] += _COUPLING * (px[n] - left[n] + py[n] - above[n])
            for dual, later in ((px, plane[1:]), (py, plane[width:])):
                for n in range(len(later)):
                    dual[n] = min(max(dual[n] + _STEP * (later[n] - plane[n]), -one), one)
            for end in range(width - 1, len(px), width):  # nothing flows on into the next row
                px[end] = 0
