"""The default method's motion field, from any backend, as optical flow."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from fractions import Fraction
from itertools import pairwise, tee

import cv2
import numpy as np

from eded.golden import Config, Parameters
from eded.golden import config as c
from eded.golden.patches import PATCH_SHAPE
from eded.host.backends import open_backend
from eded.host.cpu.scaling import scaled
from eded.host.features.motion.vectors import net_motion
from eded.host.model import Model

_one_board = threading.Lock()


def eded_flows(
    frames: Iterable[np.ndarray], stabilise: bool, backend: str
) -> Iterator[tuple[tuple[np.ndarray, np.ndarray], np.ndarray]]:
    """Each pair of frames, with its flow as `flow_finder` would give it."""
    config = Config(prototypes=1, stabilise=stabilise)
    for_pairs, for_codes = tee(frames)
    with (
        _one_board if backend.startswith("board") else nullcontext(),
        open_backend(backend, _blank_model(config)) as runner,
    ):
        for codes, pair in zip(
            runner.codes(scaled(for_codes, config)), pairwise(for_pairs), strict=True
        ):
            yield pair, _as_flow(codes, (pair[0].shape[1] // 2, pair[0].shape[0] // 2))


def _blank_model(config: Config) -> Model:
    """A backend wants a model, though the motion field does not depend on it."""
    prototypes = np.zeros((1, *PATCH_SHAPE), np.uint16)
    parameters = Parameters(prototypes, np.zeros((2, 1, 1), np.int8), np.zeros((2, 1), np.int32))
    return Model(config, parameters, (0, 1), Fraction(25))


def _as_flow(codes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Cells on an edge lend their motion to their neighbours, which have none of their own."""
    motion = np.dstack([net_motion(codes), codes != 0]).astype(np.float32)
    # An even kernel also gives back the half cell that the edge kernels took from each side.
    padded = np.pad(motion, [(0, 1), (0, 1), (0, 0)])
    spread = cv2.blur(padded, (2, 2), borderType=cv2.BORDER_CONSTANT)
    zoom = np.array(size) / (np.array(spread.shape[1::-1]) * c.CELL)
    flow = spread[..., :2] / np.maximum(spread[..., 2:], 0.25) * zoom
    return cv2.resize(flow.astype(np.float32), size)
