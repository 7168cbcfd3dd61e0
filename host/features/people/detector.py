"""DETR with a ResNet-50 (Carion and others, ECCV 2020).

Of the class head, only two numbers leave the graph: the probability of a person, and that of any
other thing. So no object's name plays a part.
"""

from collections.abc import Mapping

import numpy as np

from eded.host.features.people.network import Network, loaded, standardised
from eded.host.features.people.weights import DETECTOR

STRIDES = {"middle": 16, "coarse": 32}  # pixels between the cells of each map

_BACKBONE = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_LAYERS, _HEADS, _WIDTH = 6, 8, 256
_PERSON, _NOTHING = 1, 91
_EPSILON = 1e-5


def detect(picture: np.ndarray) -> dict[str, np.ndarray]:
    """For RGB pixels: each query's `boxes`, its `scores` as a person and `objectness` as anything
    else, and the backbone's maps [y, x, channel]."""
    return loaded(_Detr, DETECTOR).detect(picture)


class _Detr(Network):
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__(weights)
        maps = self._backbone("pixels")
        found = self._decoder(self._encoder(maps[-1], "places"), "places")
        classes = self._op("Softmax", self._linear(found, "class_labels_classifier"))
        kinds = self._op("Gather", classes, np.array([_PERSON, _NOTHING]), axis=1)
        for layer in range(3):
            found = self._linear(found, f"bbox_predictor.layers.{layer}")
            found = self._op("Relu" if layer < 2 else "Sigmoid", found)
        middle, coarse = (self._op("Transpose", each, perm=[0, 2, 3, 1]) for each in maps[2:])
        self._start(
            {"pixels": [1, 3, "height", "width"], "places": ["cells", _WIDTH]},
            {"kinds": kinds, "boxes": found, "middle": middle, "coarse": coarse},
        )

    def detect(self, picture: np.ndarray) -> dict[str, np.ndarray]:
        height, width = picture.shape[:2]
        cells = _places(-(-height // STRIDES["coarse"]), -(-width // STRIDES["coarse"]))
        found = self._run(pixels=standardised(picture).transpose(2, 0, 1)[None], places=cells)
        middles, halves = found["boxes"][:, :2], found["boxes"][:, 2:] / 2
        starts, ends = (middles - halves).clip(0, 1), (middles + halves).clip(0, 1)
        return {
            "boxes": np.hstack([starts, ends - starts]) * np.array([width, height] * 2, np.float32),
            "scores": found["kinds"][:, 0],
            "objectness": (1 - found["kinds"].sum(axis=1)).clip(0),
            **{name: found[name][0] for name in STRIDES},
        }

    def _backbone(self, x: str) -> list[str]:
        x = self._op("Relu", self._convolution(x, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2))
        x = self._op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        maps = []
        for stage, blocks in enumerate(_BLOCKS, 1):
            for block in range(blocks):
                stride = 2 if stage > 1 and block == 0 else 1
                x = self._bottleneck(x, f"{_BACKBONE}.layer{stage}.{block}", stride)
            maps.append(x)
        return maps

    def _bottleneck(self, x: str, name: str, stride: int) -> str:
        y = self._op("Relu", self._convolution(x, f"{name}.conv1", f"{name}.bn1"))
        y = self._op("Relu", self._convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
        y = self._convolution(y, f"{name}.conv3", f"{name}.bn3")
        if f"{name}.downsample.0.weight" in self._weights:
            x = self._convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self._op("Relu", self._op("Add", y, x))

    def _convolution(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """With its batch normalisation folded in."""
        gain, bias = self._pair(norm)
        gain = gain / np.sqrt(self._weights[f"{norm}.running_var"] + _EPSILON)
        bias = bias - gain * self._weights[f"{norm}.running_mean"]
        kernel = self._weights[f"{name}.weight"] * gain[:, None, None, None]
        pads = [kernel.shape[-1] // 2] * 4
        return self._op("Conv", x, kernel, bias, strides=[stride] * 2, pads=pads)

    def _encoder(self, coarse: str, where: str) -> str:
        x = self._op("Conv", coarse, *self._pair("model.input_projection"))
        x = self._op("Transpose", self._op("Reshape", x, np.array([_WIDTH, -1])))
        for layer in range(_LAYERS):
            name, placed = f"model.encoder.layers.{layer}", self._op("Add", x, where)
            x = self._perceptron(self._attention(x, placed, placed, x, f"{name}.self_attn"), name)
        return x

    def _decoder(self, memory: str, where: str) -> str:
        queries = self._weights["model.query_position_embeddings.weight"]
        x, keys = self._op("Identity", np.zeros_like(queries)), self._op("Add", memory, where)
        for layer in range(_LAYERS):
            name, placed = f"model.decoder.layers.{layer}", self._op("Add", x, queries)
            x = self._attention(x, placed, placed, x, f"{name}.self_attn")
            x = self._attention(
                x, self._op("Add", x, queries), keys, memory, f"{name}.encoder_attn"
            )
            x = self._perceptron(x, name)
        return self._normalised(x, "model.decoder.layernorm")

    def _attention(self, x: str, queries: str, keys: str, values: str, name: str) -> str:
        mixed, _ = self._attended(
            self._linear(queries, f"{name}.q_proj", (_WIDTH / _HEADS) ** -0.5),
            self._linear(keys, f"{name}.k_proj"),
            self._linear(values, f"{name}.v_proj"),
            _HEADS,
        )
        total = self._op("Add", x, self._linear(mixed, f"{name}.out_proj"))
        return self._normalised(total, f"{name}_layer_norm")

    def _perceptron(self, x: str, name: str) -> str:
        y = self._linear(self._op("Relu", self._linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self._normalised(self._op("Add", x, y), f"{name}.final_layer_norm")

    def _normalised(self, x: str, name: str) -> str:
        return self._op("LayerNormalization", x, *self._pair(name), epsilon=_EPSILON)

    def _linear(self, x: str, name: str, gain: float = 1) -> str:
        return self._op("Gemm", x, *self._pair(name), transB=1, alpha=float(gain), beta=float(gain))


def _places(rows: int, columns: int) -> np.ndarray:
    """The sines and cosines that tell the transformer where each cell lies."""
    periods = 10_000 ** (np.arange(_WIDTH // 4) / (_WIDTH // 4))
    turns = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * turns[..., None] / periods
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, _WIDTH).astype(np.float32)
