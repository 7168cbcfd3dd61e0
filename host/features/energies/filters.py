"""How much of the picture moves each way, from third derivatives of a 3-D Gaussian.

A texture that moves at one velocity has its spectrum in one plane. Four derivatives spread over
that plane measure the motion whatever the texture, and each is a mix of ten separable filters.
"""

from math import factorial

import cv2
import numpy as np

REACH = 3  # pixels or frames that a filter sees on each side
STRIDE = 2  # pixels between samples

_ORDER = 3
_SPACE_SIGMA, _TIME_SIGMA = 0.9, 0.8
_NOISE = 30.0  # energy well below this counts for nothing

# Each plane's normal (x, y, t): right, left, down and up at two speeds, then two flickers.
_MOTIONS = [
    *((x * speed, y * speed, 1) for speed in (1, 2) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))),
    (1, 0, 0),
    (0, 1, 0),
]
_STATIC = (0, 0, 1)
_POWERS = [(x, y, _ORDER - x - y) for x in range(_ORDER + 1) for y in range(_ORDER + 1 - x)]

CHANNELS = len(_MOTIONS)
MIRRORED = [_MOTIONS.index((-x if t else x, y, t)) for x, y, t in _MOTIONS]


def _derivatives(sigma: float) -> np.ndarray:
    """Taps [order, offset]. None answers to a polynomial of lower order than its own."""
    x = np.arange(-REACH, REACH + 1) / sigma
    bell = np.exp(-x * x / 2)
    bell /= bell.sum()
    second, fourth = x**2 @ bell, x**4 @ bell
    return (np.array([x**0, x, x**2 - second, x**3 - fourth / second * x]) * bell).astype("f4")


def _steering(normal: tuple[int, int, int]) -> np.ndarray:
    """Weights [direction, separable filter] for derivatives spread evenly over a plane."""
    unit = np.array(normal) / np.linalg.norm(normal)
    first = np.cross(unit, np.eye(3)[abs(unit).argmin()])
    first /= np.linalg.norm(first)
    angles = np.pi * np.arange(_ORDER + 1)[:, None] / (_ORDER + 1)
    directions = np.cos(angles) * first + np.sin(angles) * np.cross(unit, first)
    ways = [factorial(_ORDER) / np.prod(list(map(factorial, powers))) for powers in _POWERS]
    return (directions[:, None] ** _POWERS).prod(axis=2) * ways


_SPACE, _TIME = _derivatives(_SPACE_SIGMA), _derivatives(_TIME_SIGMA)
_STEERING = np.concatenate(list(map(_steering, [_STATIC, *_MOTIONS]))).astype(np.float32)


def energies(frames: np.ndarray) -> np.ndarray:
    """[static and each motion, y, x] at the middle one of 2 × REACH + 1 float32 frames."""
    in_time = (_TIME @ frames.reshape(len(frames), -1)).reshape(-1, *frames.shape[1:])
    separable = np.array(
        [
            cv2.sepFilter2D(in_time[t], -1, _SPACE[x], _SPACE[y])[::STRIDE, ::STRIDE]
            for x, y, t in _POWERS
        ]
    )
    steered = _STEERING @ separable.reshape(len(separable), -1)
    steered = steered.reshape(-1, _ORDER + 1, *separable.shape[1:])
    return np.einsum("mdyx,mdyx->myx", steered, steered)


def pure_shares(energy: np.ndarray) -> np.ndarray:
    """[y, x, motion]: what each has beyond the static energy, as a share. Contrast drops out."""
    smooth = np.array([cv2.GaussianBlur(plane, (3, 3), 0) for plane in energy])
    pure = np.maximum(smooth[1:] - smooth[0], 0)
    pure /= pure.sum(axis=0) + smooth[0] + _NOISE
    return np.ascontiguousarray(pure.transpose(1, 2, 0))
