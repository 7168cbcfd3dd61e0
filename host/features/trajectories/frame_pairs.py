"""What is worked out once for each pair of frames."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from eded.host.features.trajectories.histograms import running_sums
from eded.host.features.working import fit_homography, halved, moved

_CAMERA_POINTS = (12, 16)  # down and across
_CAMERA_TOLERANCE = 0.5  # half-size pixels
_TEXTURE = 0.001  # of the frame's strongest corner
_COARSE = 8  # the camera's flow is smooth, so it is worked out at every eighth pixel


@dataclass(frozen=True, eq=False)
class FramePair:
    """Two working frames, and the motion between them at half their size."""

    before: np.ndarray
    after: np.ndarray
    flow: np.ndarray
    cancels_camera: bool

    @cached_property
    def smooth_flow(self) -> np.ndarray:
        """Median-filtered, which keeps a track on its side of a boundary."""
        return cv2.medianBlur(self.flow, 3)

    @cached_property
    def textured(self) -> np.ndarray:
        """Where, at half size, the picture has the corners that tracking needs."""
        corners = cv2.cornerMinEigenVal(halved(self.before), 3)
        return corners > _TEXTURE * corners.max()

    @cached_property
    def camera(self) -> np.ndarray | None:
        """The homography of the background at half size, if one is wanted and found."""
        if not self.cancels_camera:
            return None
        x, y = _grid(self.flow.shape[:2], _CAMERA_POINTS).reshape(-1, 2).astype(int).T
        points = np.column_stack([x, y])[self.textured[y, x]]
        ends = points + self.smooth_flow[points[:, 1], points[:, 0]]
        return fit_homography(points.astype(np.float32), ends.astype(np.float32), _CAMERA_TOLERANCE)

    @cached_property
    def sums(self) -> np.ndarray:
        return running_sums(self.before, self._residual_flow())

    def residual_motion(self, points: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The moves of points, in working pixels, less what the camera explains."""
        return ends - (points if self.camera is None else 2 * moved(points / 2, self.camera))

    def _residual_flow(self) -> np.ndarray:
        if self.camera is None:
            return self.flow
        height, width = self.flow.shape[:2]
        points = _grid((height, width), (height // _COARSE, width // _COARSE))
        return self.flow - cv2.resize(moved(points, self.camera) - points, (width, height))


@lru_cache(maxsize=16)
def _grid(shape: tuple[int, int], counts: tuple[int, int]) -> np.ndarray:
    """float32 [down, across, x y]: the centres of equal parts of a picture."""
    y, x = ((np.arange(n) + 0.5) * side / n - 0.5 for side, n in zip(shape, counts, strict=True))
    return np.dstack(np.meshgrid(x, y)).astype(np.float32)


def flow_finder(
    kind: Literal["farneback", "dis"],
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from two half-size grey frames to float32 [y, x, dx dy]. Use it on one thread."""
    finder: cv2.DenseOpticalFlow
    if kind == "farneback":
        finder = cv2.FarnebackOpticalFlow.create(
            numLevels=2, winSize=7, numIters=2, polyN=5, polySigma=1.1
        )
    else:
        finder = dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        dis.setFinestScale(0)
        dis.setVariationalRefinementIterations(2)
    return lambda before, now: finder.calc(before, now, None)  # type: ignore[call-overload]


def frame_pairs(
    frames: Iterable[np.ndarray], flow: Literal["farneback", "dis"], cancels_camera: bool
) -> Iterator[FramePair]:
    find = flow_finder(flow)
    for (before, small), (after, next_small) in pairwise((f, halved(f)) for f in frames):
        yield FramePair(before, after, find(small, next_small), cancels_camera)
