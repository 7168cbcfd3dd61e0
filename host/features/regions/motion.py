"""What moves in a frame once the camera's motion is taken out, and each region's share of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
_NEAR, _FAR = 1.0, 3.0  # points, over which matches are averaged; the wider mean fills gaps
_FLOW_TRUST = 1e-4  # beside that of matches, so that the flow stands in where there are none
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Motion:
    """From one step to the next."""

    change: np.ndarray  # float32 [y, x], in grey levels
    changed: np.ndarray  # uint8 [y, x]: 1 where something moved
    field: np.ndarray  # float32 [y / _PITCH, x / _PITCH, x y]: how far it came, in pixels
    camera: np.ndarray  # the homography back to the earlier frame

    @classmethod
    def between(
        cls, earlier: np.ndarray, frame: np.ndarray, compensate: bool, plain_scenery: bool = True
    ) -> "Motion":
        steady, camera = stabilise(frame, earlier, plain_scenery) if compensate else (earlier, REST)
        difference = cv2.subtract(frame, steady, dtype=cv2.CV_32F)
        difference -= np.median(difference[::4, ::4])  # a change of exposure
        changed = _changed(frame, difference, warped=steady is not earlier)
        grid = _grid(changed)
        rows, columns = np.nonzero(grid)
        points = (np.column_stack([columns, rows]) * _PITCH + _PITCH // 2).astype(np.float32)
        field = np.zeros((*grid.shape, 2), np.float32)
        field[rows, columns] = np.nan_to_num(points - follow(frame, steady, points, window=9))
        return cls(np.abs(difference), changed, _filled(field, grid), camera)

    def by_matches(self, places: np.ndarray, vectors: np.ndarray, trust: np.ndarray) -> "Motion":
        """With the field that vectors at `places` give, each pooled with those around it."""
        if not trust.any():
            return self
        grid = _grid(self.changed)
        columns, rows = np.minimum(places // _PITCH, np.array(grid.shape[::-1]) - 1).astype(int).T
        sums = np.zeros((*grid.shape, 3), np.float32)
        np.add.at(sums, (rows, columns), np.column_stack([vectors * trust[:, None], trust]))
        pooled = cv2.GaussianBlur(sums, (0, 0), _NEAR) + cv2.GaussianBlur(sums, (0, 0), _FAR) / 2
        field = (pooled[..., :2] + _FLOW_TRUST * self.field) / (pooled[..., 2:] + _FLOW_TRUST)
        return replace(self, field=_filled(field * grid[..., None], grid))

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


def _grid(image: np.ndarray) -> np.ndarray:
    return image[_PITCH // 2 :: _PITCH, _PITCH // 2 :: _PITCH]


def _filled(field: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """Each point takes the mean of the moving ones about it, which fills flat parts of a limb."""
    support = cv2.GaussianBlur(moving.astype(np.float32), (5, 5), 0.8)[..., None]
    return cv2.GaussianBlur(field, (5, 5), 0.8) / (support + 0.05)


def _changed(frame: np.ndarray, difference: np.ndarray, warped: bool) -> np.ndarray:
    change = np.abs(cv2.blur(difference, (2, 2)))
    least = max(_LEAST_CHANGE, _NOISE_MARGIN * float(np.median(change[::4, ::4])))
    if warped:
        change -= _SLACK * cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, _AROUND)
    changed = (change > least).view(np.uint8)
    return changed & (cv2.boxFilter(changed, -1, (5, 5), normalize=False) >= 8)
