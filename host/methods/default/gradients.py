"""The loops of gradient descent that NumPy cannot do quickly."""

import math

import numpy as np
from numpy import float32, int32, intp, uint32

from eded.golden import config as c
from eded.host.cpu.matching import as_words
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native
from eded.host.methods.default.examples import Batch

_WORD = 32
_BITS = (1 << np.arange(_WORD)).astype(np.uint32)
_RANGE, _SLOPE = np.float32(c.SOFT_RANGE / c.NAT), np.float32(1 / (1 << c.SOFT_SHIFT))
_ZERO, _ONE, _HALF, _SIXTH = np.array([0, 1, 1 / 2, 1 / 6], np.float32)
_MOMENTUM, _MEMORY = 0.9, 0.99
_TINY = np.float32(1e-20)  # keeps sums clear of denormal numbers, which are slow


def chain_scores(evidence: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each example's scores from evidence [step, state, class] in nats, as the golden model's.

    Also how much each piece of evidence counts towards its score.
    """
    scores = np.empty((len(starts) - 1, evidence.shape[2]), np.float32)
    shares, work = np.empty_like(evidence), np.empty((evidence.shape[1] + 1, scores.shape[1]), "f4")
    _chain_scores(evidence, starts.astype(np.intp), scores, shares, work)
    return scores, shares


def bit_gradients(batch: Batch, winners: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """[prototype, bit], from the `gradients` [step, prototype] of the matches.

    A bit gains from being set wherever the patch that matched best has it too.
    """
    # Whole numbers add up quickly, and most become 0 and cost nothing.
    unit = 2 * float(abs(gradients).mean()) or 1.0
    rounded = np.rint(gradients.T / unit, order="C").astype(np.int32)
    places = np.add(winners.T, batch.step_starts[:-1], dtype=np.int32, order="C")
    sums = np.zeros((len(rounded), c.PATCH_BITS), np.int32)
    _add_patches(as_words(batch.patches), places, rounded, sums)
    return sums * np.float32(unit)


class Adam:
    """Kingma and Ba's optimiser, which changes `values` in place."""

    def __init__(self, values: np.ndarray) -> None:
        self._values, self._count = values, 0
        self._means, self._squares = np.zeros((2, *values.shape), np.float32)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._count += 1
        gradient = gradient.astype(np.float32, copy=False)
        self._means += (1 - _MOMENTUM) * (gradient - self._means) + _TINY
        self._squares += (1 - _MEMORY) * (gradient * gradient - self._squares) + _TINY
        rate *= math.sqrt(1 - _MEMORY**self._count) / (1 - _MOMENTUM**self._count)
        self._values -= rate * self._means / np.sqrt(self._squares)


@native(reads(uint32, 2), reads(int32, 2), reads(int32, 2), writes(int32, 2))
def _add_patches(
    patches: np.ndarray, places: np.ndarray, gradients: np.ndarray, sums: np.ndarray
) -> None:
    bits = v.load(_BITS, 0, _WORD)
    for prototype in range(len(sums)):
        own = sums[prototype]
        for step in range(places.shape[1]):
            if gradients[prototype, step] != 0:
                patch = patches[places[prototype, step]]
                amount = v.zeros(int32, _WORD) + gradients[prototype, step]
                for word in range(c.PATCH_BITS // _WORD):
                    gain = v.where((bits & patch[word]) > 0, amount, 0)
                    v.store(own, word * _WORD, v.load(own, word * _WORD, _WORD) + gain)


@native(
    reads(float32, 3), reads(intp, 1), writes(float32, 2), writes(float32, 3), writes(float32, 2)
)
def _chain_scores(
    evidence: np.ndarray,
    starts: np.ndarray,
    scores: np.ndarray,
    shares: np.ndarray,
    work: np.ndarray,
) -> None:
    _, states, classes = evidence.shape
    for example in range(len(scores)):
        first, end = starts[example], starts[example + 1]
        # Forwards, `work[state + 1]` is the chain, and `shares` the odds that it is reached now.
        for state in range(states + 1):
            for label in range(classes):
                work[state, label] = -np.inf if state else 0
        for step in range(first, end):
            for state in range(states):
                before, chain = work[state], work[state + 1]
                given, share = evidence[step, state], shares[step, state]
                for label in range(classes):
                    now, earlier = before[label] + given[label], chain[label]
                    apart = abs(now - earlier)
                    chain[label] = max(now, earlier) + max(_RANGE - apart, _ZERO) * _SLOPE
                    # The slope of the exact soft maximum, which reaches further than this one's.
                    growth = _ONE + apart * (_ONE + apart * (_HALF + apart * _SIXTH))
                    lesser = _ONE / (_ONE + growth)
                    share[label] = _ONE - lesser if now > earlier else lesser
        # Backwards, `work[state + 1]` is how much the score depends on that state.
        for label in range(classes):
            scores[example, label] = work[states, label]
            for state in range(states + 1):
                work[state, label] = state == states
        for step in range(end - 1, first - 1, -1):
            for state in range(states - 1, -1, -1):
                before, chain, share = work[state], work[state + 1], shares[step, state]
                for label in range(classes):
                    share[label] = share[label] * chain[label] + _TINY
                    before[label] += share[label]
                    chain[label] -= share[label]
