"""Histograms of orientation (HOG, HOF and MBH) for any window of a frame, from running sums."""

import cv2
import numpy as np
from numba import float32, intp, uint8

from eded.host.jit import kernel, reads, writes

BINS = 8  # directions: right first, then clockwise on the screen
HOG, MBH_X, MBH_Y, HOF = range(0, 4 * BINS, BINS)
STILL = HOF + BINS  # HOF's ninth bin
DEPTH = STILL + 1
CELL = 4  # working pixels; a window's edges are rounded to these

_LEAST_FLOW = np.float32(0.2)  # half-size pixels
_ROOT_TWO = np.float32(2**0.5)


def running_sums(frame: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """float32 [y, x, bin]: the total over all cells above and to the left. `flow` is half size."""
    down, across = frame.shape[0] // CELL, frame.shape[1] // CELL
    cells = np.empty((down, DEPTH, across), np.float32)
    dx, dy = cv2.split(flow)
    _bin(*_gradient(frame), HOG, cells)
    _bin(*_gradient(dx), MBH_X, cells)
    _bin(*_gradient(dy), MBH_Y, cells)
    _count_still(dx, dy, cells)
    _bin(dx, dy, HOF, cells)
    sums = np.empty((down + 1, across + 1, DEPTH), np.float32)
    _integrate(cells, sums)
    return sums


def _gradient(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1)


@kernel(reads(float32, 2), reads(float32, 2), intp, writes(float32, 3))
def _bin(xs: np.ndarray, ys: np.ndarray, first: int, cells: np.ndarray) -> None:
    """Split each vector between the two directions beside it, which needs no arctangent."""
    down, _, across = cells.shape
    side, width, zero = len(xs) // down, xs.shape[1], np.float32(0)
    columns = np.empty((BINS, width), np.float32)
    for row in range(down):
        columns[:] = 0
        for line in range(row * side, (row + 1) * side):
            x, y = xs[line], ys[line]
            for quarter in range(4):
                along, aside = (x, y) if quarter % 2 == 0 else (y, x)
                forward = np.float32(1 if quarter < 2 else -1)
                turned = np.float32(1 if quarter in (0, 3) else -1)
                straight, slanted = columns[2 * quarter], columns[2 * quarter + 1]
                for n in range(width):
                    ahead = forward * along[n]
                    straight[n] += max(zero, ahead - abs(aside[n]))
                    slanted[n] += _ROOT_TWO * max(zero, min(ahead, turned * aside[n]))
        for direction in range(BINS):
            sums, out = columns[direction], cells[row, first + direction]
            if side == 2:  # a constant stride lets the compiler use vectors
                for n in range(across):
                    out[n] = sums[2 * n] + sums[2 * n + 1]
            else:
                for n in range(across):
                    out[n] = sums[4 * n] + sums[4 * n + 1] + sums[4 * n + 2] + sums[4 * n + 3]


@kernel(writes(float32, 2), writes(float32, 2), writes(float32, 3))
def _count_still(dx: np.ndarray, dy: np.ndarray, cells: np.ndarray) -> None:
    """Move the flow that is too small to have a direction into a bin of its own."""
    weights = np.empty(dx.shape[1], np.float32)
    for row in range(len(cells)):
        weights[:] = 0
        for line in range(2 * row, 2 * row + 2):
            x, y = dx[line], dy[line]
            for n in range(len(x)):
                moves = np.float32(x[n] * x[n] + y[n] * y[n] > _LEAST_FLOW * _LEAST_FLOW)
                x[n], y[n] = x[n] * moves, y[n] * moves
                weights[n] += (np.float32(1) - moves) * _LEAST_FLOW
        for n in range(cells.shape[2]):
            cells[row, STILL, n] = weights[2 * n] + weights[2 * n + 1]


@kernel(reads(float32, 3), writes(float32, 3))
def _integrate(cells: np.ndarray, sums: np.ndarray) -> None:
    down, _, across = cells.shape
    line = np.zeros((across + 1, DEPTH), np.float32)
    flat, rows = line.reshape(-1), sums.reshape(down + 1, -1)
    rows[0] = 0
    for row in range(down):
        for n in range(across):
            for depth in range(DEPTH):
                line[n + 1, depth] = line[n, depth] + cells[row, depth, n]
        above, here = rows[row], rows[row + 1]
        for n in range(len(flat)):
            here[n] = above[n] + flat[n]


@kernel(reads(float32, 3), reads(float32, 2), reads(float32, 1), writes(float32, 3))
def add_windows(sums: np.ndarray, points: np.ndarray, sides: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` [point, quarter, bin] the histograms of a square about each point (x, y)."""
    down, across = sums.shape[0] - 1, sums.shape[1] - 1
    for n in range(len(points)):
        half = int(sides[n] / (2 * CELL) + 0.5)
        x, y = int(points[n, 0] / CELL + 0.5), int(points[n, 1] / CELL + 0.5)
        for quarter in range(4):
            top, left = y + (quarter // 2 - 1) * half, x + (quarter % 2 - 1) * half
            bottom, right = min(max(top + half, 0), down), min(max(left + half, 0), across)
            top, left = min(max(top, 0), down), min(max(left, 0), across)
            for depth in range(DEPTH):
                below = sums[bottom, right, depth] - sums[bottom, left, depth]
                out[n, quarter, depth] += below - (sums[top, right, depth] - sums[top, left, depth])


@kernel(reads(float32, 3), intp, intp, writes(uint8, 2), any_order=True)
def root_shares(windows: np.ndarray, first: int, bins: int, out: np.ndarray) -> None:
    """For each point, the square root of each bin's share of its four quarters, in 255ths."""
    zero = np.float32(0)
    for n in range(len(windows)):
        total = np.float32(0.05)
        for quarter in range(4):
            for depth in range(first, first + bins):
                total += max(zero, windows[n, quarter, depth])  # rounding can leave less than 0
        unit = np.float32(255 * 255) / total
        for quarter in range(4):
            for depth in range(bins):
                share = max(zero, windows[n, quarter, first + depth]) * unit
                out[n, quarter * bins + depth] = np.uint8(np.sqrt(share) + np.float32(0.5))
