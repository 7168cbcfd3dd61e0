"""What one would run without eded: OpenCV's optical flow and scikit-learn."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from sklearn.svm import LinearSVC

from eded.host.video import read_frames

DIS_SIDE = 32  # it can crash on less
_DIRECTIONS = 8


def dis(clip: Iterable[np.ndarray]) -> None:
    for _ in _dis_flows(clip):
        pass


def farneback(clip: Iterable[np.ndarray]) -> None:
    flow = cv2.FarnebackOpticalFlow.create(numLevels=3, winSize=15, numIters=3, polySigma=1.2)
    for before, now in pairwise(clip):
        flow.calc(before, now, None)  # type: ignore[call-overload]


def train_on_flow(clips: Sequence[Path], labels: Sequence[str], rate: Fraction) -> None:
    """The plainest learner there is: a linear SVM on histograms of DIS flow's direction."""
    histograms = np.zeros((len(clips), _DIRECTIONS))
    for histogram, clip in zip(histograms, clips, strict=True):
        for flow in _dis_flows(read_frames(clip, rate)):
            # DIS's ultrafast preset works at a quarter of the size, so this loses little.
            speed, angle = cv2.cartToPolar(flow[::4, ::4, 0], flow[::4, ::4, 1])
            histogram += np.histogram(angle, _DIRECTIONS, (0, 2 * np.pi), weights=speed)[0]
    LinearSVC().fit(histograms / (histograms.sum(axis=1, keepdims=True) + 1e-9), labels)


def _dis_flows(clip: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    return (flow.calc(before, now, None) for before, now in pairwise(clip))  # type: ignore[call-overload]
