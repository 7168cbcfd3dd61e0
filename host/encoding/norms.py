"""Scaling vectors to length 1."""

import numpy as np


def l2_normalised(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. Zeros stay zeros, which scikit-learn's `normalize` does for 2-D only."""
    floats = vectors.astype(np.result_type(vectors, np.float32), copy=False)
    return floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), np.float32(1e-12))


def l1_normalised(counts: np.ndarray) -> np.ndarray:
    """Histograms along the last axis, as float32 shares. Zeros stay zeros."""
    return (counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-12)).astype(np.float32)
