"""Motion from matching each region's descriptor with those of the step before.

Optical flow compares grey levels in a small window, so it slides along a thin limb and is misled by
the clutter behind it. A moving region is larger, and its descriptor holds only the edges that move.
"""

import numpy as np

from eded.host.features.working import moved

_REACH = 0.2  # of the frame's height: the furthest that a region is sought
_RESIZE = 0.4  # the most that the logarithm of its radius may change
_SOFTNESS = 0.1  # a match this much worse than the best, in squares, has 1/e of its weight
_USUAL = 1e4  # the squared distance between descriptors of one region


def matched_vectors(
    regions: np.ndarray,
    looks: np.ndarray,
    earlier_regions: np.ndarray,
    earlier_looks: np.ndarray,
    camera: np.ndarray,
    height: int,
) -> tuple[np.ndarray, np.ndarray]:
    """How far each region came [region, x y], and the trust in that, which is 0 without a match.

    A detector seldom fires at the same point of a body twice, so all close matches are averaged.
    """
    places = moved(np.ascontiguousarray(regions[:, :2]), camera)
    across, down = places[:, :1] - earlier_regions[:, 0], places[:, 1:] - earlier_regions[:, 1]
    possible = across * across + down * down < (_REACH * height) ** 2
    possible &= np.abs(np.log(regions[:, 2:]) - np.log(earlier_regions[:, 2])) < _RESIZE
    # Centred bytes keep these sums exact in float32, so they are the same on every machine.
    now, then = looks - np.float32(128), earlier_looks - np.float32(128)
    squares = (now * now).sum(axis=1, keepdims=True) + (then * then).sum(axis=1) - 2 * now @ then.T
    best = np.where(possible, squares + 1, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    weights = possible * np.exp((1 - (squares + 1) / best).clip(-2, 0) / _SOFTNESS)
    vectors = np.column_stack([(weights * across).sum(axis=1), (weights * down).sum(axis=1)])
    trust = 1 / (best[:, 0] / _USUAL + 0.5) ** 2 / regions[:, 2]  # a large region's place is vague
    return vectors / np.maximum(weights.sum(axis=1, keepdims=True), 1), trust
