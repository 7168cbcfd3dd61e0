"""Dense optical flow between working frames, at half their size and in its own pixels."""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

from eded.host.features.working import resized

OpenCvFlow = Literal["farneback", "dis"]


def halved(frame: np.ndarray) -> np.ndarray:
    return resized(frame, (frame.shape[1] // 2, frame.shape[0] // 2))


def flow_finder(kind: OpenCvFlow) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from two grey frames to float32 [y, x, dx dy]. Use it on one thread."""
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
