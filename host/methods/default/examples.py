"""Stretches of motion to learn from, held as steps and cut into patches when they are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np
from numpy import int32, intp, uint16, uintp

from eded.golden import config as c
from eded.golden.motion import mirror_codes, reverse_codes
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.patches import SHRINK, patch_bits
from eded.host.jit import reads, writes
from eded.host.jit.native import native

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
        chosen = chosen[kept].astype(np.min_scalar_type(bits.size))  # these rival the steps in size
        return cls(steps, chosen, np.append(starts, len(chosen)), times)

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

    def layers(self) -> Iterator[tuple["Motion", int]]:
        """Itself and its clutter, each with its first step. Short clutter plays again and again."""
        yield self, 0
        if self.clutter:
            for start in range(0, len(self), len(self.clutter)):
                yield self.clutter[: len(self) - start], start


@dataclass(frozen=True, eq=False)
class Batch:
    """Examples end to end: each step starts at a patch, and each example at a step."""

    patches: np.ndarray
    step_starts: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, examples: Sequence[Motion], random: np.random.Generator | None = None) -> Self:
        """With `random`, half of the patches are dropped."""
        starts = np.cumsum([0, *map(len, examples)])
        layers, chosen, steps, counts = [], [], [], []
        for example, start in zip(examples, starts.tolist(), strict=False):
            for layer, delay in example.layers():
                own = np.arange(start + delay, start + delay + len(layer))
                layers.append(layer)
                chosen.append(layer.chosen[layer.starts[0] : layer.starts[-1]])
                steps.append(own[::-1] if layer.backwards else own)
                counts.append(layer.starts[1:] - layer.starts[:-1])
        ends = np.cumsum([0, *map(len, chosen)])
        kept = np.arange(ends[-1])
        if random is not None:
            kept = np.flatnonzero(random.random(len(kept), np.float32) < 0.5)
        places = np.concatenate(chosen, dtype=np.int32)[kept]
        step_of = np.concatenate(steps).repeat(np.concatenate(counts))[kept]
        step_starts = np.append(0, np.bincount(step_of, minlength=starts[-1]).cumsum())
        patches = np.empty((len(kept), c.PATCH_CODES), np.uint16)
        cut = _cut.given(places, step_of, step_starts.copy(), patches)
        for layer, (first, end) in zip(
            layers, pairwise(kept.searchsorted(ends).tolist()), strict=True
        ):
            cut(layer.steps, first, end, *_view(layer.mirrored, layer.backwards), brief=True)
        return cls(patches.reshape(-1, *PATCH_SHAPE), step_starts, starts)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def phases(self) -> np.ndarray:
        """How far through its example's motion each step is, from 0 to 1."""
        amount = np.sqrt(np.diff(self.step_starts) + 0.5)
        before = np.append(0, amount.cumsum())
        first, total = before[self.starts[:-1]], np.diff(before[self.starts])
        return (before[1:] - amount / 2 - first.repeat(self.lengths)) / total.repeat(self.lengths)


@cache
def _view(mirrored: bool, backwards: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where each of a patch's codes goes, and what each code becomes."""
    order = np.arange(c.PATCH_CODES).reshape(PATCH_SHAPE)
    codes = np.arange(1 << c.CODE_BITS, dtype=np.uint16)
    if mirrored:
        order, codes = order[:, ::-1], mirror_codes(codes)
    if backwards:
        order, codes = order[..., ::-1], reverse_codes(codes)
    return order.copy(), codes


@native(
    *(reads(int32, 1), reads(intp, 1), writes(intp, 1), writes(uint16, 2)),
    *(reads(uint16, 3), intp, intp, reads(intp, 3), reads(uint16, 1)),
)
def _cut(
    places: np.ndarray,
    step_of: np.ndarray,
    next_rows: np.ndarray,
    patches: np.ndarray,
    steps: np.ndarray,
    first: int,
    end: int,
    order: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Cut the patches from `first` to `end` out of `steps`, each into its step's next row."""
    _, down, across = steps.shape
    for n in range(first, end):
        step, rest = divmod(places[n], (down - SHRINK) * (across - SHRINK))
        top, left = divmod(rest, across - SHRINK)
        patch = patches[next_rows[step_of[n]]]
        next_rows[step_of[n]] += 1
        for y in range(c.PATCH):
            row = top + y - c.PATCH_PADDING
            for x in range(c.PATCH):
                column = left + x - c.PATCH_PADDING
                inside = 0 <= row < down and 0 <= column < across
                for later in range(c.PATCH_STEPS):
                    code = steps[uintp(step + later), uintp(row), uintp(column)] if inside else 0
                    patch[uintp(order[y, x, later])] = codes[uintp(code)]
