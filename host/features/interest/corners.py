"""Laptev's space-time corners: where the picture changes along x, y and time alike."""

from collections.abc import Sequence

import cv2
import numpy as np

from eded.host.features.working import resized

ZOOMS = (2.0, 2.83, 4.0)  # working pixels to one of each level

_SMOOTH_AND_SLOPE = np.array([[1, 4, 6, 4, 1], [-2, -4, 0, 4, 2]], np.float32) / 16
_HARRIS = 0.0005
_STEADY = 1.1  # without it, a corner that keeps its velocity has a determinant of 0
_LEAST_RESPONSE, _LEAST_CHANGE = 20.0, 2.0  # in grey levels, to the powers 6 and 2
_LEAST_PRESENCE = 0.5
_PULL = np.arange(-6, 7)  # working pixels


def levels(frame: np.ndarray) -> list[np.ndarray]:
    height, width = frame.shape
    small = (resized(frame, (round(width / zoom), round(height / zoom))) for zoom in ZOOMS)
    return [cv2.GaussianBlur(each.astype(np.float32), (5, 5), 0.8) for each in small]


def structure(five: Sequence[np.ndarray]) -> np.ndarray:
    """One level's second moments about the middle frame: [xx yy tt xy xt yt presence, y, x]."""
    smooth, t = (_SMOOTH_AND_SLOPE @ np.reshape(five, (5, -1))).reshape(2, *five[0].shape)
    x = cv2.Sobel(smooth, -1, 1, 0, ksize=1, scale=0.5)
    y = cv2.Sobel(smooth, -1, 0, 1, ksize=1, scale=0.5)
    presence = _presence(five)
    products = (x * x, y * y, t * t, x * y, x * t, y * t, presence * presence)
    return np.array([cv2.GaussianBlur(product, (7, 7), 1.2) for product in products])


def corners(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[corner, x y response] from three of `structure`. Places are shares of the picture."""
    xx, yy, tt, xy, xt, yt = (before[:6] + after[:6]) / 4 + now[:6] / 2
    # Smoothing in time leaves ghosts where a thing was, or is about to be.
    present = (tt > _LEAST_CHANGE) & (now[6] > _LEAST_PRESENCE * tt)
    if not present.any():
        return np.empty((0, 3))
    tt *= _STEADY
    determinant = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
    trace = xx + yy + tt
    response = determinant - _HARRIS * trace * trace * trace
    peaks = response >= cv2.dilate(response, np.ones((3, 3), np.uint8))
    y, x = np.nonzero(peaks & present & (response > _LEAST_RESPONSE))
    height, width = response.shape
    return np.column_stack([(x + 0.5) / width, (y + 0.5) / height, response[y, x]])


def onto_mover(places: np.ndarray, five: Sequence[np.ndarray]) -> np.ndarray:
    """A corner lies on an outline, as often outside as in. This draws it onto what moves."""
    presence, size = _presence(five), np.array(five[0].shape[::-1])
    near = (places * size).astype(int)[..., None] + _PULL
    x, y = near.clip(0, size[:, None] - 1).swapaxes(0, 1)
    weights = presence[y[:, :, None], x[:, None, :]].astype(float) ** 2 + 1e-6
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    means = (weights.sum(axis=1) * x).sum(axis=1), (weights.sum(axis=2) * y).sum(axis=1)
    return (np.column_stack(means) + 0.5) / size


def _presence(five: Sequence[np.ndarray]) -> np.ndarray:
    """How much the middle frame differs from both the first and the last."""
    return np.minimum(cv2.absdiff(five[2], five[0]), cv2.absdiff(five[2], five[4]))
