"""Choosing one candidate in each clip of a class, so that the chosen resemble each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eded.host.methods.interaction.trws import minimise

_NEIGHBOURS = 8  # clips that each picks to be compared with
# The pairwise terms, beside an appearance's 1 − cosine. Each is cut off at 1.
_SCALE, _DISTANCE, _OVERLAP, _LOCATION = 0.15, 0.1, 0.05, 0.2
_SCALE_RANGE, _DISTANCE_RANGE, _LOCATION_RANGE = 1.0, 0.4, 0.6
_NEVER = 1e3  # the cost of a label that only fills a row


@dataclass(frozen=True, eq=False)
class Candidates:
    """One clip's candidates."""

    appearances: np.ndarray  # centred, and of unit length
    relations: np.ndarray
    costs: np.ndarray  # of each on its own
    nobody: bool
    group: int


class Energy:
    """The cost of each choice among a class's clips. `negatives` are clips of other classes."""

    def __init__(
        self,
        clips: Sequence[Candidates],
        negatives: Sequence[Candidates],
        random: np.random.Generator,
    ) -> None:
        labels = max(len(clip.costs) for clip in clips)
        self._unary = np.full((len(clips), labels), _NEVER, np.float32)
        for row, clip in zip(self._unary, clips, strict=True):
            row[: len(clip.costs)] = _unary(clip, negatives)
        self._groups = np.array([clip.group for clip in clips])
        self._edges = _edges(self._groups, random)
        self._pairwise = np.zeros((len(self._edges), labels, labels), np.float32)
        for costs, (one, other) in zip(self._pairwise, self._edges, strict=True):
            block = _pairwise(clips[one], clips[other])
            costs[: block.shape[0], : block.shape[1]] = block

    def lowest(self, clips: np.ndarray) -> np.ndarray:
        """The candidates of these clips, numbered in order, as if there were no others.

        Each group counts the same, or one that was filmed many times would impose its backdrop.
        """
        kept = np.isin(self._edges, clips).all(axis=1)
        edges, groups = np.searchsorted(clips, self._edges[kept]), self._groups[clips]
        weights = 1 / np.bincount(groups)[groups][edges].prod(axis=1)
        shares = np.bincount(edges.ravel(), weights.repeat(2) / 2, len(clips))
        unary = self._unary[clips] * np.where(shares > 0, shares, 1)[:, None]
        pairwise = self._pairwise[kept] * weights.astype(np.float32)[:, None, None]
        return minimise(unary, edges, pairwise).labels


def _edges(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Clips of one group share their background, so they are compared only if all are of one."""
    pairs = set()
    for one, group in enumerate(groups):
        others = [n for n, theirs in enumerate(groups) if theirs != group]
        others = others or [n for n in range(len(groups)) if n != one]
        pairs |= {(min(one, n), max(one, n)) for n in random.permutation(others)[:_NEIGHBOURS]}
    return np.array(sorted(pairs), np.intp).reshape(-1, 2)


def _unary(clip: Candidates, negatives: Sequence[Candidates]) -> np.ndarray:
    # Heads and shoes recur too, but they do so in every class.
    nearest = [_pairwise(clip, negative).min(axis=1) for negative in negatives]
    return clip.costs - np.mean(nearest, axis=0) if nearest else clip.costs


def _pairwise(these: Candidates, those: Candidates) -> np.ndarray:
    costs = 1 - these.appearances @ those.appearances.T
    if these.nobody or those.nobody:
        return costs
    one, other = _terms(these.relations), _terms(those.relations)
    x, y, scale, overlap, distance = abs(one[:, :, None] - other[:, None])
    costs += _SCALE * np.minimum(scale / _SCALE_RANGE, 1) + _OVERLAP * overlap
    costs += _DISTANCE * np.minimum(distance / _DISTANCE_RANGE, 1)
    return costs + _LOCATION * np.minimum(np.sqrt(x * x + y * y) / _LOCATION_RANGE, 1)


def _terms(relations: np.ndarray) -> np.ndarray:
    """A person may face either way, so left and right count as the same."""
    x, y, scale, overlap = relations.T
    return np.array([abs(x), y, scale, overlap, np.hypot(x, y)])
