"""Stretches of motion to learn from, held as steps and cut into patches when they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eded.golden.config import PATCH_CODES
from eded.golden.motion import mirror_codes
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.patches import cut_patches, patch_bits

_RIGHT_OR_DOWN, _LEFT_OR_UP, _EDGES = 0o0707, 0o7070, 0xF000
_PLACES = np.arange(PATCH_CODES).reshape(PATCH_SHAPE)
_MIRRORED, _BACKWARDS = _PLACES[:, ::-1].ravel(), _PLACES[..., ::-1].ravel()
_MOST_PATCHES = 64  # of a step are kept for learning; a noisy picture has hundreds


@dataclass(frozen=True, eq=False)
class Motion:
    """The patches of a clip's moving steps. Those of the nth are `chosen[starts[n]:starts[n + 1]]`.

    times: each of those steps' number in the clip.
    """

    steps: np.ndarray
    chosen: np.ndarray
    starts: np.ndarray
    times: np.ndarray
    mirrored: bool = False
    backwards: bool = False
    clutter: "Motion | None" = None  # goes on elsewhere in the picture meanwhile

    @classmethod
    def of(cls, steps: np.ndarray, min_bits: int) -> Self:
        bits = patch_bits(steps)
        chosen = np.flatnonzero(bits >= min_bits)
        step = chosen // (bits.shape[1] * bits.shape[2])
        # Multiples of the golden ratio thin a step evenly, and differently from the next.
        kept = np.arange(len(chosen)) * 0.618034 % 1 * np.bincount(step)[step] < _MOST_PATCHES
        times, starts = np.unique(step[kept], return_index=True)
        return cls(steps, chosen[kept].astype(np.int32), np.append(starts, kept.sum()), times)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, part: slice) -> Self:
        first, last, _ = part.indices(len(self))
        return replace(self, starts=self.starts[first : last + 1], times=self.times[first:last])

    def mirror(self) -> Self:
        return replace(self, mirrored=not self.mirrored)

    def reverse(self) -> Self:
        return replace(self, backwards=not self.backwards)

    def amid(self, clutter: "Motion") -> Self:
        return replace(self, clutter=clutter)

    def cut(self, random: np.random.Generator | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The patches, and how many each step has. With `random`, half of them are dropped."""
        chosen, starts = self.chosen[self.starts[0] : self.starts[-1]], self.starts - self.starts[0]
        if random is not None:
            kept = (random.random(len(chosen), np.float32) < 0.5).nonzero()[0]
            chosen, starts = chosen[kept], kept.searchsorted(starts)
        patches, counts = cut_patches(self.steps, chosen), starts[1:] - starts[:-1]
        flat = patches.reshape(len(patches), PATCH_CODES)
        if self.mirrored:
            flat = mirror_codes(flat.take(_MIRRORED, axis=1))
        if self.backwards:
            flat, counts = flat[::-1].take(_BACKWARDS, axis=1), counts[::-1]
            flat = flat & _EDGES | (flat & _RIGHT_OR_DOWN) << 3 | (flat & _LEFT_OR_UP) >> 3
        patches = flat.reshape(patches.shape)
        if self.clutter is None:
            return patches, counts
        # Short clutter plays again and again.
        more, more_counts = self.clutter[: len(self)].cut(random)
        turns, steps = -(-len(self) // len(more_counts)), np.arange(len(self))
        more_counts = np.tile(more_counts, turns)[: len(self)]
        more = np.concatenate([more] * turns)[: more_counts.sum()]
        order = np.append(steps.repeat(counts), steps.repeat(more_counts)).argsort(kind="stable")
        return np.concatenate([patches, more])[order], counts + more_counts


@dataclass(frozen=True, eq=False)
class Batch:
    """Examples end to end: each step starts at a patch, and each example at a step."""

    patches: np.ndarray
    step_starts: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, examples: Sequence[Motion], random: np.random.Generator | None = None) -> Self:
        patches, counts = zip(*(example.cut(random) for example in examples), strict=True)
        step_starts = np.concatenate([[0], *counts]).cumsum()
        return cls(np.concatenate(patches), step_starts, np.cumsum([0, *map(len, examples)]))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def phases(self) -> np.ndarray:
        """How far through its example's motion each step is, from 0 to 1."""
        amount = np.sqrt(np.diff(self.step_starts) + 0.5)
        before = np.append(0, amount.cumsum())
        first, total = before[self.starts[:-1]], np.diff(before[self.starts])
        return (before[1:] - amount / 2 - first.repeat(self.lengths)) / total.repeat(self.lengths)
