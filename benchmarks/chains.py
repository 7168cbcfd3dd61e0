"""Whether Markov chains have converged. Traces are [chain, draw, quantity]."""

import numpy as np


def split_r_hat(traces: np.ndarray) -> np.ndarray:
    """Gelman and Rubin's ratio over the chains' halves. It falls to 1 as they come to agree."""
    _, within, overall = _variances(traces)
    return np.sqrt(overall / within)


def effective_size(traces: np.ndarray) -> np.ndarray:
    """The number of independent draws that all chains are worth, by Geyer's initial sequence."""
    halves, within, overall = _variances(traces)
    length = halves.shape[1]
    power = abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, axis=1)) ** 2
    covariance = np.fft.irfft(power, axis=1)[:, : length // 2 * 2].mean(axis=0) / (length - 1)
    correlation = 1 - (within - covariance) / overall
    pairs = np.minimum.accumulate(correlation[::2] + correlation[1::2]).clip(0)
    return len(halves) * length / (2 * pairs.sum(axis=0) - 1)


def _variances(traces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    length = traces.shape[1] // 2
    halves = traces[:, : 2 * length].reshape(2 * len(traces), length, -1)
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return halves, within, within * (1 - 1 / length) + halves.mean(axis=1).var(axis=0, ddof=1)
