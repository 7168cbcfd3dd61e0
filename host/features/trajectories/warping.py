"""The improved method's flow: found again after a warp has undone the camera's motion."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import cv2
import numpy as np

from eded.host.features.trajectories.camera import camera_motion
from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.features.working import halved, moved

FlowFinder = Callable[[np.ndarray, np.ndarray], np.ndarray]

_DOUBLED = np.outer([2, 2, 1], [0.5, 0.5, 1])  # times a homography, gives it at twice the size


@dataclass(frozen=True, eq=False)
class WarpedPair(FramePair):
    """Points follow `flow`, as the picture shows it, and are described by `residual`."""

    homography: np.ndarray
    residual: np.ndarray

    @cached_property
    def camera(self) -> np.ndarray:
        return self.homography

    def _residual_flow(self) -> np.ndarray:
        return self.residual


def warped_pairs(frames: Iterable[np.ndarray], find: FlowFinder) -> Iterator[FramePair]:
    """A first flow at a quarter of the frames' size is enough to find the camera."""
    for before, after in pairwise(map(_sizes, frames)):
        (frame, half, quarter), (next_frame, next_half, next_quarter) = before, after
        camera = camera_motion(quarter, next_quarter)
        if camera is None:
            yield FramePair(frame, next_frame, find(half, next_half), cancels_camera=False)
            continue
        camera = camera * _DOUBLED
        residual, pixels = find(half, _undone(camera, half, next_half)), _pixels(half.shape)
        flow = moved(pixels + residual, camera) - pixels
        yield WarpedPair(frame, next_frame, flow, True, camera, residual)


def _sizes(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return frame, (half := halved(frame)), cv2.pyrDown(half)


def _undone(camera: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`after` as if the camera had stayed. What has left the picture is filled from `before`."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = before.shape[::-1]
    return cv2.warpPerspective(after, camera, size, before.copy(), flags, cv2.BORDER_TRANSPARENT)


@lru_cache(maxsize=16)
def _pixels(shape: tuple[int, int]) -> np.ndarray:
    """float32 [y, x, x y]"""
    return np.dstack(np.indices(shape, np.float32)[::-1])  # type: ignore[call-overload]
