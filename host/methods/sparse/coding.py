"""Sparse codes: the a that minimises ½ |x − a D|² + sparsity × Σ |a|.

An active set gives the exact minimum in about as many steps as the code has atoms. Each step takes
in the atom that helps most, with its sign, and solves for the active ones by a Cholesky factor
that is only ever updated. Coordinate descent is slower, because one class's atoms are much alike.
"""

import numpy as np
from numba import float64, intp

from eded.host.jit import inline, kernel, reads, writes

_RIDGE = 1e-7  # copes with equal atoms, such as a symmetric one and its mirror image
_LEAST_GAIN = 1e-6
_STEPS_AN_ATOM = 4  # rounding could otherwise make the search go round for ever


def sparse_codes(gram: np.ndarray, overlaps: np.ndarray, sparsity: float) -> np.ndarray:
    """Codes [vector, atom], from D Dᵀ and X Dᵀ. The atoms are of about unit length."""
    if overlaps.ndim != 2 or gram.shape != (overlaps.shape[1],) * 2:
        raise ValueError("the overlaps do not match the atoms")
    given = np.ascontiguousarray(gram, float), np.ascontiguousarray(overlaps, float)
    room = np.empty(gram.shape), np.empty((5, len(gram))), np.empty(len(gram), np.intp)
    codes = np.zeros(overlaps.shape)
    _code(*given, sparsity, codes, *room)
    return codes


@inline
def _most_useful(
    gram: np.ndarray,
    overlaps: np.ndarray,
    sizes: np.ndarray,
    signs: np.ndarray,
    active: np.ndarray,
    slopes: np.ndarray,
) -> int:
    """The idle atom that overlaps most with what is left of the vector."""
    for atom in range(len(slopes)):
        slopes[atom] = overlaps[atom]
    for i in range(len(active)):
        row, weight = gram[active[i]], sizes[i] * signs[i]
        for atom in range(len(slopes)):
            slopes[atom] -= weight * row[atom]
    for i in range(len(active)):
        slopes[active[i]] = 0
    best, steepest = 0, 0.0
    for atom in range(len(slopes)):
        if abs(slopes[atom]) > steepest:
            best, steepest = atom, abs(slopes[atom])
    return best


@inline
def _take_in(
    products: np.ndarray,
    gain: float,
    signs: np.ndarray,
    active: np.ndarray,
    lower: np.ndarray,
    half: np.ndarray,
) -> None:
    """Extend the factor, and `half` = lower⁻¹ gains, by the last active atom."""
    last = len(active) - 1
    row, left = lower[last], products[active[last]] + _RIDGE
    for j in range(last):
        total, above = products[active[j]] * signs[j] * signs[last], lower[j]
        for k in range(j):
            total -= row[k] * above[k]
        row[j] = total = total / above[j]
        left -= total * total
        gain -= total * half[j]
    row[last] = np.sqrt(left if left > _RIDGE else _RIDGE)
    half[last] = gain / row[last]


@inline
def _advance(
    lower: np.ndarray, half: np.ndarray, count: int, aim: np.ndarray, sizes: np.ndarray
) -> int:
    """Move towards the active atoms' best sizes. If one falls to 0, stop there and say which."""
    for i in range(count):
        aim[i] = half[i]
    reach, blocking = 1.0, -1
    for i in range(count - 1, -1, -1):
        row = lower[i]
        aim[i] = value = aim[i] / row[i]
        for j in range(i):
            aim[j] -= row[j] * value
        if value < 0 and sizes[i] <= reach * (sizes[i] - value):
            reach, blocking = sizes[i] / (sizes[i] - value), i
    for i in range(count):
        sizes[i] += reach * (aim[i] - sizes[i])
    return blocking


@inline
def _leave_out(place: int, count: int, lower: np.ndarray, half: np.ndarray) -> None:
    """Drop a row of the factor, which leaves `count`, and rotate the rest back to a triangle."""
    for i in range(place, count):
        for j in range(i + 2):
            lower[i, j] = lower[i + 1, j]
    for j in range(place, count):
        length = np.sqrt(lower[j, j] * lower[j, j] + lower[j, j + 1] * lower[j, j + 1])
        cos, sin = lower[j, j] / length, lower[j, j + 1] / length
        for i in range(j, count):
            one, other = lower[i, j], lower[i, j + 1]
            lower[i, j], lower[i, j + 1] = cos * one + sin * other, cos * other - sin * one
        half[j], half[j + 1] = cos * half[j] + sin * half[j + 1], cos * half[j + 1] - sin * half[j]


@kernel(
    reads(float64, 2),
    reads(float64, 2),
    float64,
    writes(float64, 2),
    writes(float64, 2),
    writes(float64, 2),
    writes(intp, 1),
    any_order=True,
)
def _code(
    gram: np.ndarray,
    overlaps: np.ndarray,
    sparsity: float,
    codes: np.ndarray,
    lower: np.ndarray,
    rows: np.ndarray,
    active: np.ndarray,
) -> None:
    sizes, signs, half, aim, slopes = rows[0], rows[1], rows[2], rows[3], rows[4]
    for n in range(len(codes)):
        count = np.intp(0)
        for _ in range(_STEPS_AN_ATOM * len(gram)):
            atom = _most_useful(gram, overlaps[n], sizes, signs, active[:count], slopes)
            if count == len(gram) or not abs(slopes[atom]) > sparsity + _LEAST_GAIN:
                break
            sign = 1.0 if slopes[atom] > 0 else -1.0
            active[count], signs[count], sizes[count] = atom, sign, 0
            count += 1
            gain = sign * overlaps[n, atom] - sparsity
            _take_in(gram[atom], gain, signs, active[:count], lower, half)
            while True:
                place = _advance(lower, half, count, aim, sizes)
                if place < 0:
                    break
                count -= 1
                _leave_out(place, count, lower, half)
                for i in range(place, count):
                    active[i], signs[i], sizes[i] = active[i + 1], signs[i + 1], sizes[i + 1]
        for i in range(count):
            codes[n, active[i]] = sizes[i] * signs[i]
