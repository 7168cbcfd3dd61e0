"""The loops of gradient descent that NumPy cannot do quickly."""

import math

import numpy as np
from numpy import float32, int16, int32, intp, uint16, uint32

from eded.golden import config as c
from eded.host.cpu.matching import as_words
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import native
from eded.host.methods.default.examples import Batch

_WORD, _HALF_WORD = 32, 16
_BITS = (1 << np.arange(_WORD) // 2).astype(np.uint16)
_MOST_UNITS = 16_000  # in a sum; rounding can double it, and 16 bits must hold that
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
    # Small whole numbers add up quickly, and most become 0 and cost nothing.
    sizes = np.ones(len(gradients), np.float32) @ abs(gradients)
    units = np.maximum(2 * sizes.mean() / len(gradients), sizes / _MOST_UNITS) + _TINY
    rounded = np.rint(gradients / units).astype(np.int16)
    sums = np.zeros((len(units), c.PATCH_BITS), np.int16)
    listed = np.empty(len(gradients) + 1, np.intp)
    _add_patches(as_words(batch.patches), batch.step_starts, winners, rounded, sums, listed)
    in_order = sums.reshape(len(sums), -1, _HALF_WORD, 2).swapaxes(2, 3)
    return in_order.reshape(sums.shape) * units[:, None]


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


@native(
    *(reads(uint32, 2), reads(intp, 1), reads(int32, 2), reads(int16, 2)),
    *(writes(int16, 2), writes(intp, 1)),
)
def _add_patches(
    patches: np.ndarray,
    step_starts: np.ndarray,
    winners: np.ndarray,
    gradients: np.ndarray,
    sums: np.ndarray,
    listed: np.ndarray,
) -> None:
    """In `sums`, the bits of each word's two halves take turns."""
    bits = v.load(_BITS, 0, _WORD)
    for prototype in range(len(sums)):
        own, count = sums[prototype], 0
        for step in range(len(gradients)):
            listed[count] = step
            count += gradients[step, prototype] != 0
        for step in listed[:count]:
            patch = patches[step_starts[step] + winners[step, prototype]]
            amount = v.zeros(int16, _WORD) + gradients[step, prototype]
            for word in range(c.PATCH_BITS // _WORD):
                halves = v.reinterpret(v.zeros(uint32, _HALF_WORD) + patch[word], uint16)
                gain = v.where((bits & halves) > 0, amount, 0)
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
