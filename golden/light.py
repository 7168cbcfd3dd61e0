"""Coping with light: flicker, rolling bands, dim pictures and noise."""

import numpy as np

from eded.golden import config as c


def deflicker(now: np.ndarray, before: np.ndarray, row_gain: bool) -> np.ndarray:
    """`before`, with each row brightened or darkened as far as both of its ends have been.

    Mains lighting and exposure change a whole row. An actor seldom reaches both ends.
    """
    left, right = (
        (total + c.BORDER // 2) >> c.BORDER_BITS for total in _ends(now.astype(np.int16) - before)
    )
    agreed = np.clip(0, np.minimum(left, right), np.maximum(left, right))  # the one nearer to 0
    if not row_gain:
        return (before + agreed).clip(0, 255).astype(np.uint8)
    level = sum(_ends(before)) >> c.BORDER_BITS
    change = np.minimum(np.minimum(abs(left + right), c.END_TRUST * abs(agreed)), level)
    gain = c.UNIT_GAIN + np.sign(agreed) * (change * c.UNIT_GAIN // (level + 1))
    return ((before * gain + c.UNIT_GAIN // 2) >> c.GAIN_BITS).clip(0, 255).astype(np.uint8)


def _ends(picture: np.ndarray) -> list[np.ndarray]:
    """The sums over each row's left end and its right end, as columns."""
    ends = picture[:, : c.BORDER], picture[:, -c.BORDER :]
    return [end.sum(axis=1, dtype=np.int32, keepdims=True) for end in ends]


def measure_contrast(now: np.ndarray, before: np.ndarray, last: int) -> int:
    """From 1 to 8: the eighths of the grey range that are in use, or more if there is noise.

    A repeated frame shows no noise, so it leaves the `last` contrast as it is.
    """
    grid = (slice(c.SAMPLE_STRIDE // 2, None, c.SAMPLE_STRIDE),) * 2
    new, old = now[grid].astype(np.int16), before[grid]
    change = int(np.minimum(abs(new - old), c.NOISE_CAP).sum())
    if not change:
        return last
    spread = int(new.max() - new.min()) >> c.PIXEL_BITS - c.CONTRAST_BITS
    noise = c.NOISE_WEIGHT * change // new.size
    return min(c.FULL_CONTRAST, 1 + max(spread, noise))


def scale_threshold(threshold: int, contrast: int) -> int:
    return threshold * contrast >> c.CONTRAST_BITS
