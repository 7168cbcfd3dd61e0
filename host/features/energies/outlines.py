"""Which way a picture's edges run. This gives a template the pose that motion alone leaves out."""

import cv2
import numpy as np

from eded.host.features.energies.filters import STRIDE

_ORIENTATIONS = 6
_SURROUND = 2.0  # samples over which contrast is judged
_NOISE = 4.0  # grey levels; edges well below this count for nothing

MIRRORED = [-orientation % _ORIENTATIONS for orientation in range(_ORIENTATIONS)]

_ANGLES = np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS
_NORMALS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def shares(picture: np.ndarray) -> np.ndarray:
    """[y, x, orientation] at the filters' samples: its share of the edges nearby."""
    slopes = np.array([cv2.Sobel(picture, -1, x, 1 - x, ksize=1) for x in (1, 0)])
    strength = np.sqrt(np.square(slopes).sum(axis=0) + np.float32(1e-3))
    votes = np.tensordot(_NORMALS, slopes / strength, 1)
    for _ in range(3):  # a cosine's eighth power, which falls to a third at the next orientation
        votes *= votes
    votes *= strength
    edges = np.array([cv2.GaussianBlur(plane, (3, 3), 0)[::STRIDE, ::STRIDE] for plane in votes])
    edges /= cv2.GaussianBlur(edges.sum(axis=0), (0, 0), _SURROUND) + _NOISE
    return edges.transpose(1, 2, 0)
