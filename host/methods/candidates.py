"""Drawing the patches from which prototypes are chosen."""

from collections.abc import Iterator, Sequence

import numpy as np

from eded.golden.config import PATCH_BITS
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.patches import cut_patches
from eded.host.cpu.pipeline import patch_runs
from eded.host.features.prepared import in_runs

MIN_BITS = 72  # emptier patches match almost anything


def fullest_patch(steps: np.ndarray) -> int:
    """The most bits set in any patch of a clip."""
    return max(int(run.bits.max(initial=0)) for run in patch_runs(in_runs(steps), PATCH_BITS))


def draw_candidates(
    clips: Sequence[np.ndarray],
    fullest: np.ndarray,
    targets: np.ndarray,
    count: int,
    min_bits: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Take from each class in turn: a random clip, then a random patch of it with enough bits.

    `clips` are steps, and `fullest` is their `fullest_patch`.
    """
    candidates = np.empty((count, *PATCH_SHAPE), np.uint16)
    classes, wanted = np.unique(targets), max(MIN_BITS, min_bits)
    for turn, target in enumerate(classes):
        members = np.flatnonzero(targets == target)
        needs = np.full(len(members), wanted)
        if fullest[members].max() < wanted:
            needs = fullest[members]
        usable = np.flatnonzero(fullest[members] >= needs)
        places = np.arange(turn, count, len(classes))
        drawn = random.choice(usable, len(places))
        for member in np.unique(drawn).tolist():
            own = places[drawn == member]
            candidates[own] = _draw(clips[members[member]], needs[member], len(own), random)
    return candidates


def _draw(steps: np.ndarray, min_bits: int, count: int, random: np.random.Generator) -> np.ndarray:
    total = sum(len(run.chosen) for run in patch_runs(in_runs(steps), min_bits))
    picks = np.sort(random.choice(total, count, replace=count > total))
    return np.concatenate(list(_cut_picks(steps, min_bits, picks)))


def _cut_picks(steps: np.ndarray, min_bits: int, picks: np.ndarray) -> Iterator[np.ndarray]:
    for run in patch_runs(in_runs(steps), min_bits):
        here = picks < len(run.chosen)
        yield cut_patches(run.steps, run.chosen[picks[here]])
        picks = picks[~here] - len(run.chosen)
