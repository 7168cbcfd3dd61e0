"""Time-weighted bags of features. Time passes in steps, and each step has a histogram."""

from collections.abc import Iterable, Iterator

import numpy as np

from eded.golden.config import FRAMES_PER_STEP
from eded.host.encoding.codebook import Codebook
from eded.host.features import Run


def by_step(runs: Iterable[Run], codebook: Codebook) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From runs of `Features`, each step's word counts and places, as soon as it is complete."""
    times, words, places = np.empty(0, int), np.empty(0, int), np.empty((0, 2))
    done = 0

    def up_to(end: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for step in range(done, end):
            now = times == step
            yield np.bincount(words[now], minlength=len(codebook)), places[now]

    for run in runs:
        waiting = times >= done
        times = np.concatenate([times[waiting], run["times"] // FRAMES_PER_STEP])
        words = np.concatenate([words[waiting], codebook.words(run["descriptors"])])
        places = np.concatenate([places[waiting], run["places"]])
        yield from up_to(complete := run["until"] // FRAMES_PER_STEP)
        done = complete
    yield from up_to(max(done, times.max(initial=0)) + 1)


def histograms(runs: Iterable[Run], codebook: Codebook) -> np.ndarray:
    """A whole clip's counts [step, word]."""
    return np.array([counts.astype(np.int32) for counts, _ in by_step(runs, codebook)])


def shares(counts: np.ndarray, quiet: float) -> np.ndarray:
    """Counts [..., word] as shares of their step, which also holds `quiet` votes for stillness."""
    return (counts / (counts.sum(axis=-1, keepdims=True) + quiet)).astype(np.float32)


def bags(weights: np.ndarray, timeline: np.ndarray) -> np.ndarray:
    """Join a histogram for each part into a vector that adds up to 1.

    `weights` are [..., part, step] and `timeline` is `shares` [step, word]. Each histogram ends
    with one more bin, for stillness. That takes whatever a part's weights lack of adding up to 1,
    so time outside the timeline counts as still.
    """
    *outer, parts, length = weights.shape
    words = weights.reshape(-1, length) @ timeline
    still = np.maximum(0, 1 - words.sum(axis=1, keepdims=True))
    return np.hstack([words, still]).reshape(*outer, -1) / np.float32(parts)
