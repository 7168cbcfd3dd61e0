"""Action Bank: a clip is how well, and where, it matches templates cut from training clips."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from eded.errors import EdedError
from eded.golden.config import check_range
from eded.host.archive import check_array
from eded.host.features import Run
from eded.host.features.energies.extractor import (
    FULL,
    WINDOW,
    Energies,
    cut_windows,
    mirror_windows,
)
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.sparse import MAX_TEMPLATES

# The pools: eight octants (later, lower, further right), the whole clip, and the mean over time.
_OCTANTS = 8
_WEIGHTS = np.array([*[0.12] * _OCTANTS, 1.0, 0.5], np.float32)
_MIRRORED = [1, 0, 3, 2, 5, 4, 7, 6, 8, 9]
_FAINT = np.float32(0.06 * FULL**2 * np.prod(WINDOW[:3]))  # emptier windows match nothing well
_CELLS = np.arange(np.prod(WINDOW)).reshape(WINDOW)
_HALVES = [each[:, :, : WINDOW[2] // 2].ravel() for each in (_CELLS, mirror_windows(_CELLS))]
_BLOCK = 384  # windows whose numbers stay in the cache together
_HELD_RUNS = 32  # a longer clip is read twice instead


@dataclass(frozen=True, eq=False)
class Bank:
    """A vector is [pool, plain or mirrored, template]."""

    energies: Energies
    templates: np.ndarray  # uint8 [template, step, y, x, motion]

    def __post_init__(self) -> None:
        check_array("templates", self.templates, None, *WINDOW, dtype=np.uint8)
        check_range("templates", len(self.templates), 1, MAX_TEMPLATES)

    @classmethod
    def draw(cls, training: TrainingSet, count: int, random: np.random.Generator) -> "Bank":
        """As many templates from each action, and from each of its clips, as can be."""
        energies = Energies()
        totals = np.array([_total_mass(clip, energies, training.rate) for clip in training.clips])
        usable = (totals > 0) & ~training.none[training.targets]
        if not usable.any():
            raise EdedError("clips: nothing moves but the camera; give clips of an action")
        classes = np.unique(training.targets[usable])
        members = [
            random.permutation(np.flatnonzero(usable & (training.targets == t))) for t in classes
        ]
        drawn = [
            np.resize(clips, len(range(turn, count, len(classes))))
            for turn, clips in enumerate(members)
        ]
        templates: list[np.ndarray] = []
        for index, times in zip(*np.unique(np.concatenate(drawn), return_counts=True), strict=True):
            # Evenly through the clip's motion, so that every phase of the action gets its share.
            marks = (np.arange(times) + random.random()) / times * totals[index]
            templates += _windows_at(training.clips[index].runs(energies, training.rate), marks)
        return cls(energies, np.concatenate(templates))

    @property
    def size(self) -> int:
        return len(_WEIGHTS) * 2 * len(self.templates)

    def vector(self, clip: PreparedClip, rate: Fraction) -> np.ndarray | None:
        held: list[Run] = []
        moments = np.zeros(4)
        for run in clip.runs(self.energies, rate):
            moments += [run["masses"].sum(), *(run["masses"] @ _places(run))]
            held += [run] if len(held) <= _HELD_RUNS else []
        if not moments[0]:
            return None
        runs = held if len(held) <= _HELD_RUNS else clip.runs(self.energies, rate)
        pools = _Pools(2 * len(self.templates))
        for run in runs:
            if len(run["masses"]):
                octants = (_places(run) > moments[1:] / moments[0]) @ [4, 2, 1]
                pools.add(self._correlations(run), run["corners"][:, 0], octants, run["masses"])
        pooled = pools.finish()
        # Taking off each pool's own mean discounts how much the clip moves overall.
        return ((pooled - pooled.mean(axis=1, keepdims=True)) * _WEIGHTS[:, None]).ravel()

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        pools = vectors.reshape(len(vectors), len(_WEIGHTS), 2, len(self.templates))
        return pools[:, _MIRRORED, ::-1].reshape(vectors.shape)

    def _correlations(self, run: Run) -> np.ndarray:
        """[window, template]. Cells hold square roots, so these sum Bhattacharyya coefficients."""
        corners = run["corners"]
        found = np.empty((len(corners), 2, len(self.templates)), np.float32)
        for start in range(0, len(corners), _BLOCK):
            block = slice(start, start + _BLOCK)
            even, odd = _folded(cut_windows(run["cells"], corners[block]))
            even, odd = even @ self._filters[0].T, odd @ self._filters[1].T
            np.add(even, odd, out=found[block, 0])
            np.subtract(even, odd, out=found[block, 1])
        return found.reshape(len(corners), -1)

    @cached_property
    def _filters(self) -> tuple[np.ndarray, np.ndarray]:
        return _folded(self.templates)


class _Pools:
    """Volumetric max pooling, a run at a time."""

    def __init__(self, templates: int) -> None:
        self._best = np.zeros((_OCTANTS, templates), np.float32)
        self._worst = np.ones(templates, np.float32)
        self._sum, self._weight = np.zeros(templates, np.float32), np.float32(0)

    def add(
        self, correlations: np.ndarray, steps: np.ndarray, octants: np.ndarray, masses: np.ndarray
    ) -> None:
        for octant in np.unique(octants):
            best = self._best[octant]
            np.maximum(best, correlations[octants == octant].max(axis=0), out=best)
        np.minimum(self._worst, correlations.min(axis=0), out=self._worst)
        starts = np.flatnonzero(np.diff(steps, prepend=-1))
        weights = np.maximum.reduceat(masses, starts)
        self._sum += weights @ [step.max(axis=0) for step in np.split(correlations, starts[1:])]
        self._weight += weights.sum()

    def finish(self) -> np.ndarray:
        """[pool, template]. An empty octant gets the clip's worst match."""
        octants = np.maximum(self._best, self._worst)
        return np.vstack([octants, octants.max(axis=0), self._sum / self._weight])


def _folded(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normalised windows as the part that a mirror keeps and the part that it negates.

    Each is half the size, so a template's mirror image costs no products of its own.
    """
    flat = windows.reshape(len(windows), -1)
    left, right = (flat.take(half, axis=1).astype(np.float32) for half in _HALVES)
    even, odd = left + right, left - right
    squares = np.einsum("ij,ij->i", even, even) + np.einsum("ij,ij->i", odd, odd)
    scale = 1 / np.sqrt(squares + 2 * _FAINT)[:, None]
    even *= scale
    odd *= scale
    return even, odd


def _places(run: Run) -> np.ndarray:
    return run["corners"] + np.array([run["first"], 0, 0])


def _total_mass(clip: PreparedClip, energies: Energies, rate: Fraction) -> float:
    def add_up() -> float:
        return sum(run["masses"].sum(dtype=float) for run in clip.runs(energies, rate))

    return clip.remembered((_total_mass, energies, rate), add_up)


def _windows_at(runs: Iterator[Run], marks: np.ndarray) -> Iterator[np.ndarray]:
    """The windows at which the running sum of the masses passes each mark."""
    for run in runs:
        ends = np.cumsum(run["masses"], dtype=float)
        passed = np.searchsorted(ends, marks)
        here = passed < len(ends)
        yield cut_windows(run["cells"], run["corners"][passed[here]])
        marks = marks[~here] - ends[-1:].sum()
