"""The model in real numbers, which gradient descent can nudge.

The matcher that runs a model also trains it, so only the patch that matched best in a step gives a
prototype a gradient.
"""

from collections.abc import Sequence

import numpy as np

from eded.golden import config as c
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.matching import Matcher
from eded.host.methods.default.examples import Batch, Motion
from eded.host.methods.default.gradients import Adam, bit_gradients, chain_scores
from eded.host.methods.default.loss import Targets

_FIRST_LATENT, _MOST_LATENT = 0.2, 0.5
_BIT_RATE, _WEIGHT_RATE, _BIAS_RATE = 0.02, 0.01, 0.03
_LEVEL_RATE = 0.5
_WEIGHT_DECAY = 0.005
_AVERAGING = 0.1  # the share of each batch in the running means
_LEAST_SPREAD = 4.0
_CHUNK = 64  # examples scored at once
_TOP_WEIGHT = (1 << c.WEIGHT_BITS - 1) - 1


class Network:
    """A prototype's bit is set where the real number behind it is positive."""

    def __init__(self, prototypes: np.ndarray, classes: int, states: int, dropout: float) -> None:
        count = len(prototypes)
        bits = np.unpackbits(prototypes.reshape(count, -1).view(np.uint8), 1, bitorder="little")
        self._latent = np.where(bits, _FIRST_LATENT, -_FIRST_LATENT).astype(np.float32)
        self.classes, self._shape = classes, (states, classes)
        self._dropout = dropout
        self._weights = np.zeros((count, states * classes), np.float32)
        self._bias = np.zeros(states * classes, np.float32)
        self._optimisers = [Adam(values) for values in (self._latent, self._weights, self._bias)]
        self._statistics: np.ndarray | None = None  # each prototype's mean and spread

    def prototypes(self) -> np.ndarray:
        packed = np.packbits(self._latent > 0, axis=1, bitorder="little")
        return packed.view(np.uint16).reshape(-1, *PATCH_SHAPE)

    def quantised(self) -> tuple[np.ndarray, np.ndarray]:
        """The golden model's weights and bias, into which the standardising folds."""
        assert self._statistics is not None
        mean, spread = self._statistics
        weights = self._weights.T / spread * c.NAT
        bias = self._bias * c.NAT - weights @ mean
        if len(mean) > 1:
            weights -= weights.mean(axis=1, keepdims=True)
        # Rounding the running total keeps the errors from adding up with the amount of motion.
        totals = np.rint(weights.clip(1 - _TOP_WEIGHT, _TOP_WEIGHT - 1).cumsum(axis=1, dtype=float))
        weights = np.diff(totals, prepend=0).reshape(*self._shape, -1).swapaxes(0, 1)
        return weights.astype(np.int8, "C"), np.rint(bias).reshape(self._shape).T.astype("i4", "C")

    def scores(self, examples: Sequence[Motion]) -> np.ndarray:
        """[example, class], in nats."""
        assert self._statistics is not None
        (mean, spread), matcher = self._statistics, Matcher(self.prototypes())
        scores = np.empty((len(examples), self.classes), np.float32)
        for start in range(0, len(examples), _CHUNK):
            batch = Batch.of(examples[start : start + _CHUNK])
            matches, _ = matcher.by_step(batch.patches, batch.step_starts)
            evidence = (_centred(matches) - mean) / spread @ self._weights + self._bias
            chained, _ = chain_scores(evidence.reshape(-1, *self._shape), batch.starts)
            scores[start : start + _CHUNK] = chained
        return scores

    def learn(
        self,
        batch: Batch,
        targets: Targets,
        pace: float,
        aligned: bool,
        random: np.random.Generator,
    ) -> None:
        """One step of descent. If `aligned`, each state is held to its own part of the motion.

        The user's clips alone set the scale of the features.
        """
        matches, winners = Matcher(self.prototypes()).by_step(batch.patches, batch.step_starts)
        features = _centred(matches)
        own = features[: batch.starts[len(targets.labels)]]
        mean = _column_means(own)
        features -= mean
        spread = np.sqrt(_column_means(own * own) + _LEAST_SPREAD**2)
        features /= spread
        latest = np.array([mean, spread])
        earlier = latest if self._statistics is None else self._statistics
        self._statistics = earlier + _AVERAGING * (latest - earlier)

        lengths = batch.lengths
        chosen = random.random((len(lengths), len(mean)), np.float32) > self._dropout
        kept = (chosen / np.float32(1 - self._dropout)).repeat(lengths, axis=0)
        inputs = features * kept
        evidence = (inputs @ self._weights + self._bias).reshape(-1, *self._shape)
        scores, shares = (
            _aligned_scores(evidence, batch) if aligned else chain_scores(evidence, batch.starts)
        )

        # A picture full of noise must not outweigh a small gesture.
        power = np.add.reduceat(np.einsum("ij,ij->i", features, features), batch.starts[:-1])
        damping = np.minimum(1, np.sqrt(lengths * len(mean) / (power + 1)), dtype="f4")
        of_scores = targets.gradient(scores) * damping[:, None]
        of_evidence = (of_scores.repeat(lengths, axis=0)[:, None] * shares).reshape(len(kept), -1)
        of_features = of_evidence @ self._weights.T * kept
        of_own, share = of_features[: len(own)], np.float32(len(kept) / len(own))
        of_own -= share * (_column_means(of_features) + own * _column_means(of_features * features))
        of_matches = _centred(of_features / spread) * (matches > 0)
        gradients = (
            bit_gradients(batch, winners, of_matches),
            inputs.T @ of_evidence,
            of_evidence.sum(axis=0),
        )
        rates = _BIT_RATE, _WEIGHT_RATE, _BIAS_RATE
        for optimiser, gradient, rate in zip(self._optimisers, gradients, rates, strict=True):
            optimiser.step(gradient, rate * pace)
        # Adam would take hundreds of steps to move all scores to the level of silence.
        self._bias -= np.float32(_LEVEL_RATE * pace * of_scores.sum())
        self._weights *= 1 - _WEIGHT_DECAY * pace
        most = spread[:, None] * np.float32(_TOP_WEIGHT / c.NAT)  # what 8 bits can hold
        np.clip(self._weights, -most, most, out=self._weights)
        np.clip(self._latent, -_MOST_LATENT, _MOST_LATENT, out=self._latent)


def _column_means(rows: np.ndarray) -> np.ndarray:
    return np.full(len(rows), 1 / len(rows), np.float32) @ rows  # BLAS is several times quicker


def _centred(matches: np.ndarray) -> np.ndarray:
    """Less each step's mean, which says only how much moves."""
    levels = matches.astype(np.float32)
    if levels.shape[1] > 1:
        levels -= _column_means(levels.T)[:, None]
    return levels


def _aligned_scores(evidence: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """As `chain_scores`, with fixed shares. Left free, all states would settle on one moment."""
    states, firsts = evidence.shape[1], batch.starts[:-1]
    shares = np.exp(-2 * (batch.phases()[:, None] * states - 0.5 - np.arange(states)) ** 2)
    shares = (shares / np.add.reduceat(shares, firsts).repeat(batch.lengths, axis=0)).astype("f4")
    return np.add.reduceat(np.einsum("ts,tsc->tc", shares, evidence), firsts), shares[..., None]
