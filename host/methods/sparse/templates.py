"""Templates, and their correlation with any window of a clip."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numba import float32, intp, uint8
from sklearn.utils.extmath import randomized_svd

from eded.golden.config import check_range
from eded.host.archive import check_array
from eded.host.features.energies.extractor import FULL
from eded.host.features.energies.windows import WINDOW, mirror_cells
from eded.host.jit import kernel, reads, writes
from eded.host.methods.sparse import MAX_TEMPLATES

_COMPONENTS = 64  # of each half
_FLOOR = 0.01  # of the mean variance, so that what a few plain clips lack is not blown up
_LARGEST = 1e6
# Emptier windows than this share of a usual one's squared length match nothing well.
_FAINT, _FAINT_PLAIN = 0.1, 0.06


@dataclass(frozen=True, eq=False)
class Decorrelation:
    """Takes a window's halves to their principal components, each of about equal variance.

    Neighbouring cells are much alike, so a plain correlation says little but where the motion is.
    """

    mean: np.ndarray  # float32 [half, component]
    basis: np.ndarray  # float32 [half, number, component]

    def __post_init__(self) -> None:
        check_array("mean", self.mean, 2, None)
        check_array("basis", self.basis, 2, None, self.mean.shape[1])
        if max(abs(self.mean).max(), abs(self.basis).max()) > _LARGEST:
            raise ValueError("the decorrelation is out of range")

    @classmethod
    def fit(cls, windows: np.ndarray) -> "Decorrelation":
        halves = _folded(*_stacked(windows))
        mean = halves.mean(axis=1, keepdims=True)
        mean[1] = 0  # as it would be with the mirrored windows among them
        halves -= mean
        found = [randomized_svd(half, _COMPONENTS, n_iter=2, random_state=0)[1:] for half in halves]
        strengths, directions = (np.array(each) for each in zip(*found, strict=True))
        variances = strengths**2 / len(windows)
        deviations = np.sqrt(variances + _FLOOR * variances.mean() + 1)
        basis = directions.swapaxes(1, 2) / deviations[:, None]
        return cls((mean @ basis)[:, 0], np.ascontiguousarray(basis))

    def apply(self, halves: np.ndarray) -> np.ndarray:
        return halves @ self.basis - self.mean[:, None]


@dataclass(frozen=True, eq=False)
class Templates:
    """Cells hold square roots, so with no decorrelation a match sums Bhattacharyya coefficients."""

    windows: np.ndarray  # uint8 [template, time, y, x, channel]
    decorrelation: Decorrelation | None

    def __post_init__(self) -> None:
        check_array("templates", self.windows, None, *WINDOW, None, dtype=np.uint8)
        check_range("templates", len(self.windows), 1, MAX_TEMPLATES)
        if self.decorrelation and 2 * self.decorrelation.basis.shape[1] != self.windows[0].size:
            raise ValueError("the decorrelation does not fit the templates")

    def __len__(self) -> int:
        return len(self.windows)

    @property
    def channels(self) -> int:
        return self.windows.shape[-1]

    def correlations(self, cells: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """[window, template]: the templates as they are, and then mirrored."""
        even, odd = self._normalised(cells[..., : self.channels], corners) @ self._filters
        found = np.empty((len(corners), 2, len(self)), np.float32)
        np.add(even, odd, out=found[:, 0])
        np.subtract(even, odd, out=found[:, 1])
        return found.reshape(len(corners), -1)

    @cached_property
    def _filters(self) -> np.ndarray:
        return self._normalised(*_stacked(self.windows)).swapaxes(1, 2)

    def _normalised(self, cells: np.ndarray, corners: np.ndarray) -> np.ndarray:
        halves = _folded(cells, corners)
        if self.decorrelation:
            halves = self.decorrelation.apply(halves)
            faint = _FAINT * self.decorrelation.mean.size
        else:
            faint = _FAINT_PLAIN * 2 * FULL**2 * prod(WINDOW)
        halves /= np.sqrt(np.einsum("hij,hij->i", halves, halves) + np.float32(faint))[:, None]
        return halves


def _folded(cells: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """float32 [half, window, number]: the part that a mirror keeps, and the part that it negates.

    Each is half the size, so a template's mirror image costs no products of its own.
    """
    rows = (np.ascontiguousarray(each, np.uint8) for each in (cells, mirror_cells(cells)))
    halves = np.empty((2, len(corners), prod(WINDOW) // 2 * cells.shape[3]), np.float32)
    plain, image = (each.reshape(*cells.shape[:2], -1) for each in rows)
    _fold(plain, image, np.ascontiguousarray(corners, np.intp), cells.shape[3], halves)
    return halves


def _stacked(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As one volume of cells, and their corners in it."""
    return np.concatenate(windows), np.outer(range(len(windows)), [WINDOW[0], 0, 0])


@kernel(reads(uint8, 3), reads(uint8, 3), reads(intp, 2), intp, writes(float32, 3))
def _fold(
    plain: np.ndarray, image: np.ndarray, corners: np.ndarray, channels: int, halves: np.ndarray
) -> None:
    length, height, width = WINDOW
    size = width // 2 * channels
    for n in range(len(corners)):
        time, top, x = corners[n]
        start, opposite = x * channels, plain.shape[2] - (x + width) * channels
        for row in range(length * height):
            t, y = time + row // height, top + row % height
            left, right = plain[t, y, start:], image[t, y, opposite:]
            even, odd = halves[0, n, row * size :], halves[1, n, row * size :]
            for i in range(size):
                even[i] = np.float32(left[i]) + np.float32(right[i])
                odd[i] = np.float32(left[i]) - np.float32(right[i])
