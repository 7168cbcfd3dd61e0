"""Running the detector on one picture."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eded.host.features.people.weights import check_detector

STRIDES = {"middle": 16, "coarse": 32}  # pixels between the cells of each map

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255

_loading = threading.Lock()


def load_detector() -> Any:
    """The one session that all threads share. It is fetched and built on first use."""
    with _loading:
        return _session(check_detector())[0]


def detect(picture: np.ndarray) -> dict[str, np.ndarray]:
    """For RGB pixels: each query's `scores` as a person, its `boxes`, and maps [y, x, channel]."""
    session = load_detector()
    from eded.host.features.people.graph import OUTPUTS, places

    height, width = picture.shape[:2]
    pixels = ((picture - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None]
    cells = places(-(-height // STRIDES["coarse"]), -(-width // STRIDES["coarse"]))
    scores, boxes, *maps = session.run(OUTPUTS, {"pixels": pixels, "places": cells})
    middles, halves = boxes[:, :2], boxes[:, 2:] / 2
    starts, ends = (middles - halves).clip(0, 1), (middles + halves).clip(0, 1)
    boxes = np.hstack([starts, ends - starts]) * np.array([width, height] * 2, np.float32)
    named = {name: each[0] for name, each in zip(STRIDES, maps, strict=True)}
    return {"scores": scores, "boxes": boxes, **named}


@cache
def _session(path: Path) -> tuple[Any, list[Any]]:
    """The session, and the arrays that must live as long as it does."""
    import onnxruntime
    from safetensors.numpy import load_file

    from eded.host.features.people.graph import build

    model, arrays = build(load_file(path))
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays.values()))
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # clips run side by side, and no sum varies with the cores
    options.log_severity_level = 3
    options.add_external_initializers(list(arrays), values)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]), values
