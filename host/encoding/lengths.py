"""Scaling vectors to length 1."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. Zeros stay zeros, which scikit-learn's `normalize` does for 2-D only."""
    floats = vectors.astype(np.result_type(vectors, np.float32), copy=False)
    return floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), np.float32(1e-12))
