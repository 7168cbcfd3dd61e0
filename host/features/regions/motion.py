"""What moves in a frame once the camera's motion is taken out, and each region's share of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eded.host.features.regions.gloh import COMPASS, MIRRORED_SECTORS, SECTORS
from eded.host.features.regions.planes import REST, follow, stabilise
from eded.host.features.working import moved

HISTORY = 4  # steps over which a region is followed back
VECTORS = HISTORY + SECTORS
MIRRORED_VECTORS = np.r_[:HISTORY, HISTORY + MIRRORED_SECTORS]

_PITCH = 3  # pixels between the points that are followed
_LEAST_CHANGE = 6  # grey levels
_NOISE_MARGIN = 6  # times the median change, which is four standard deviations of noise
_SLACK = 0.08  # of the local contrast, for what a homography leaves of a moving camera
_RING = 0.6  # in radii
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Motion:
    """From one step to the next."""

    change: np.ndarray  # float32 [y, x], in grey levels
    changed: np.ndarray  # uint8 [y, x]: 1 where something moved
    field: np.ndarray  # float32 [y / _PITCH, x / _PITCH, x y]: how far it came, in pixels
    camera: np.ndarray  # the homography back to the earlier frame

    @classmethod
    def between(cls, earlier: np.ndarray, frame: np.ndarray, compensate: bool) -> "Motion":
        steady, camera = stabilise(frame, earlier) if compensate else (earlier, REST)
        difference = cv2.subtract(frame, steady, dtype=cv2.CV_32F)
        difference -= np.median(difference[::4, ::4])  # a change of exposure
        changed = _changed(frame, difference, warped=steady is not earlier)
        grid = changed[_PITCH // 2 :: _PITCH, _PITCH // 2 :: _PITCH]
        rows, columns = np.nonzero(grid)
        points = (np.column_stack([columns, rows]) * _PITCH + _PITCH // 2).astype(np.float32)
        field = np.zeros((*grid.shape, 2), np.float32)
        field[rows, columns] = np.nan_to_num(points - follow(frame, steady, points, window=9))
        # Each point takes the mean of the moving ones about it, which fills flat parts of a limb.
        support = cv2.GaussianBlur(grid.astype(np.float32), (5, 5), 0.8)[..., None]
        filled = cv2.GaussianBlur(field, (5, 5), 0.8) / (support + 0.05)
        return cls(np.abs(difference), changed, filled, camera)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The field at float32 points [row, column, x y]."""
        grid = (points - _PITCH // 2) / np.float32(_PITCH)
        return cv2.remap(self.field, grid, None, cv2.INTER_LINEAR)


def motion_vectors(history: Sequence[Motion], regions: np.ndarray) -> np.ndarray:
    """[region, VECTORS, x y] in radii: its own in each step, latest first, then those around it.

    `history` ends with the latest step. Where it is too short, its earliest vector is repeated.
    """
    vectors = np.zeros((len(regions), VECTORS, 2), np.float32)
    if not len(regions):
        return vectors
    places, radii = regions[:, None, :2], regions[:, None, 2:3]
    vectors[:, HISTORY:] = history[-1].at(places + _RING * radii * COMPASS)
    for age, motion in enumerate(reversed(history)):
        vectors[:, age:HISTORY] = move = motion.at(places)
        places = moved(places - move, motion.camera)
    return vectors / radii


def _changed(frame: np.ndarray, difference: np.ndarray, warped: bool) -> np.ndarray:
    change = np.abs(cv2.blur(difference, (2, 2)))
    least = max(_LEAST_CHANGE, _NOISE_MARGIN * float(np.median(change[::4, ::4])))
    if warped:
        change -= _SLACK * cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, _AROUND)
    changed = (change > least).view(np.uint8)
    return changed & (cv2.boxFilter(changed, -1, (5, 5), normalize=False) >= 8)
