"""DINOv2 with a small vision transformer (Oquab and others, 2023), which learned without labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from eded.host.features.people.network import Network, loaded, standardised
from eded.host.features.people.weights import ENCODER

WIDTH = 384

_PATCH = 14  # pixels
_LAYERS, _HEADS = 12, 6
_TRAINED_SIDE = 37  # patches
_EPSILON = 1e-6
# Integer weights make it twice as fast. With 8 bits, processors that lack VNNI would overflow.
_LARGEST_WEIGHT = 63


@dataclass(frozen=True, eq=False)
class Encoding:
    """The patches divide the picture evenly."""

    whole: np.ndarray  # [channel], the class token
    patches: np.ndarray  # [y, x, channel]
    attention: np.ndarray  # [y, x], of the class token in the last layer; its mean is 1


def encode(picture: np.ndarray) -> Encoding:
    """Of RGB pixels."""
    return loaded(_Dino, ENCODER).encode(picture)


class _Dino(Network):
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__(weights)
        places = weights["embeddings.position_embeddings"][0]
        self._places = places[1:].T.reshape(WIDTH, _TRAINED_SIDE, _TRAINED_SIDE).copy()
        kernel, bias = self._pair("embeddings.patch_embeddings.projection")
        x = self._op("Gemm", "patches", kernel.reshape(WIDTH, -1), bias, transB=1)
        first = weights["embeddings.cls_token"][0] + places[:1]
        x = self._op("Concat", first, self._op("Add", x, "places"), axis=0)
        for layer in range(_LAYERS):
            x, attention = self._layer(x, f"encoder.layer.{layer}")
        self._start(
            {"patches": ["count", 3 * _PATCH**2], "places": ["count", WIDTH]},
            {
                "tokens": self._normalised(x, "layernorm"),
                "attention": self._op("Gather", attention, np.array([0]), axis=1),
            },
        )

    def encode(self, picture: np.ndarray) -> Encoding:
        rows, columns = (round(side / _PATCH) for side in picture.shape[:2])
        pixels = standardised(cv2.resize(picture, (columns * _PATCH, rows * _PATCH)))
        patches = pixels.reshape(rows, _PATCH, columns, _PATCH, 3).transpose(0, 2, 4, 1, 3)
        places = _stretch(rows) @ self._places @ _stretch(columns).T
        found = self._run(
            patches=patches.reshape(rows * columns, -1), places=places.reshape(WIDTH, -1).T
        )
        tokens, attention = found["tokens"], found["attention"][:, 0, 1:].mean(axis=0)
        attention = attention.reshape(rows, columns) / attention.mean()
        return Encoding(tokens[0], tokens[1:].reshape(rows, columns, WIDTH), attention)

    def _layer(self, x: str, name: str) -> tuple[str, str]:
        """Its output and its attention."""
        gains = [self._weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2)]
        y = self._normalised(x, f"{name}.norm1")
        mixed, attention = self._attended(
            self._linear(y, f"{name}.attention.attention.query", (WIDTH / _HEADS) ** -0.5),
            self._linear(y, f"{name}.attention.attention.key"),
            self._linear(y, f"{name}.attention.attention.value"),
            _HEADS,
        )
        x = self._op("Add", x, self._linear(mixed, f"{name}.attention.output.dense", gains[0]))
        y = self._linear(self._normalised(x, f"{name}.norm2"), f"{name}.mlp.fc1")
        y = self._linear(self._runtime_op("Gelu", y), f"{name}.mlp.fc2", gains[1])
        return self._op("Add", x, y), attention

    def _normalised(self, x: str, name: str) -> str:
        return self._op("LayerNormalization", x, *self._pair(name), epsilon=_EPSILON)

    def _linear(self, x: str, name: str, gain: np.ndarray | float = 1) -> str:
        weights, bias = self._pair(name)
        steps = abs(weights).max(axis=1) / _LARGEST_WEIGHT + 1e-12
        levels = np.rint(weights.T / steps).astype(np.int8)
        return self._runtime_op("DynamicQuantizeMatMul", x, levels, steps * gain, "", bias * gain)


def _stretch(side: int) -> np.ndarray:
    """[side, trained side]: bicubic interpolation along one axis."""
    identity = np.eye(_TRAINED_SIDE, dtype=np.float32)
    return cv2.resize(identity, (_TRAINED_SIDE, side), interpolation=cv2.INTER_CUBIC)
