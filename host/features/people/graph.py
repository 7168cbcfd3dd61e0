"""DETR (Carion and others, ECCV 2020) as an ONNX graph, since its makers release only weights.

Of the class head, only the probability of a person leaves the graph.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper

OUTPUTS = ("scores", "boxes", "middle", "coarse")

_BACKBONE = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_LAYERS, _HEADS, _WIDTH = 6, 8, 256
_PERSON = 1
_EPSILON = 1e-5


def build(weights: Mapping[str, np.ndarray]) -> tuple[bytes, dict[str, np.ndarray]]:
    """The model, and the arrays that it names as external data.

    It takes `pixels` [1, colour, y, x] and `places` [cell of the coarse map, 256].
    """
    graph = _Graph(weights)
    maps = graph.backbone("pixels")
    found = graph.decoder(graph.encoder(maps[-1], "places"), "places")
    classes = graph.op("Softmax", graph.linear(found, "class_labels_classifier"))
    scores = graph.op("Gather", classes, np.array(_PERSON), axis=1)
    for layer in range(3):
        found = graph.linear(found, f"bbox_predictor.layers.{layer}")
        found = graph.op("Relu" if layer < 2 else "Sigmoid", found)
    by_cell = [graph.op("Transpose", each, perm=[0, 2, 3, 1]) for each in maps[2:]]
    for name, value in zip(OUTPUTS, [scores, found, *by_cell], strict=True):
        graph.nodes.append(helper.make_node("Identity", [value], [name]))
    inputs: dict[str, list] = {"pixels": [1, 3, "height", "width"], "places": ["cells", _WIDTH]}
    whole = helper.make_graph(
        graph.nodes,
        "detr",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n, shape in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in OUTPUTS],
        graph.constants,
    )
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString(), graph.external


def places(rows: int, columns: int) -> np.ndarray:
    """The sines and cosines that tell the transformer where each cell lies."""
    periods = 10_000 ** (np.arange(_WIDTH // 4) / (_WIDTH // 4))
    turns = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * turns[..., None] / periods
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, _WIDTH).astype(np.float32)


class _Graph:
    """Each method adds nodes and gives the name of their output."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.external: dict[str, np.ndarray] = {}

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self.constants)}"
        if array.dtype.kind == "i":
            tensor = helper.make_tensor(name, TensorProto.INT64, array.shape, array.ravel())
        else:  # handing weights over as they are spares copying them into the model and out again
            tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=name)
            self.external[name] = np.ascontiguousarray(array, np.float32)
        self.constants.append(tensor)
        return name

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def backbone(self, x: str) -> list[str]:
        x = self.op("Relu", self._convolution(x, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2))
        x = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        maps = []
        for stage, blocks in enumerate(_BLOCKS, 1):
            for block in range(blocks):
                stride = 2 if stage > 1 and block == 0 else 1
                x = self._bottleneck(x, f"{_BACKBONE}.layer{stage}.{block}", stride)
            maps.append(x)
        return maps

    def _bottleneck(self, x: str, name: str, stride: int) -> str:
        y = self.op("Relu", self._convolution(x, f"{name}.conv1", f"{name}.bn1"))
        y = self.op("Relu", self._convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
        y = self._convolution(y, f"{name}.conv3", f"{name}.bn3")
        if f"{name}.downsample.0.weight" in self.weights:
            x = self._convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.op("Relu", self.op("Add", y, x))

    def _convolution(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """With its batch normalisation folded in."""
        gain, bias = self._pair(norm)
        gain = gain / np.sqrt(self.weights[f"{norm}.running_var"] + _EPSILON)
        bias = bias - gain * self.weights[f"{norm}.running_mean"]
        kernel = self.weights[f"{name}.weight"] * gain[:, None, None, None]
        pads = [kernel.shape[-1] // 2] * 4
        return self.op("Conv", x, kernel, bias, strides=[stride] * 2, pads=pads)

    def encoder(self, coarse: str, where: str) -> str:
        x = self.op("Conv", coarse, *self._pair("model.input_projection"))
        x = self.op("Transpose", self.op("Reshape", x, np.array([_WIDTH, -1])))
        for layer in range(_LAYERS):
            name, placed = f"model.encoder.layers.{layer}", self.op("Add", x, where)
            x = self._perceptron(self._attention(x, placed, placed, x, f"{name}.self_attn"), name)
        return x

    def decoder(self, memory: str, where: str) -> str:
        queries = self.weights["model.query_position_embeddings.weight"]
        x, keys = self.op("Identity", np.zeros_like(queries)), self.op("Add", memory, where)
        for layer in range(_LAYERS):
            name, placed = f"model.decoder.layers.{layer}", self.op("Add", x, queries)
            x = self._attention(x, placed, placed, x, f"{name}.self_attn")
            x = self._attention(x, self.op("Add", x, queries), keys, memory, f"{name}.encoder_attn")
            x = self._perceptron(x, name)
        return self._normalised(x, "model.decoder.layernorm")

    def _attention(self, x: str, queries: str, keys: str, values: str, name: str) -> str:
        def heads(source: str, part: str, order: list[int], gain: float = 1) -> str:
            whole = self.linear(source, f"{name}.{part}_proj", gain)
            split = self.op("Reshape", whole, np.array([0, _HEADS, -1]))
            return self.op("Transpose", split, perm=order)

        asked = heads(queries, "q", [1, 0, 2], (_WIDTH / _HEADS) ** -0.5)
        shares = self.op("Softmax", self.op("MatMul", asked, heads(keys, "k", [1, 2, 0])))
        mixed = self.op("MatMul", shares, heads(values, "v", [1, 0, 2]))
        mixed = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))
        total = self.op("Add", x, self.linear(mixed, f"{name}.out_proj"))
        return self._normalised(total, f"{name}_layer_norm")

    def _perceptron(self, x: str, name: str) -> str:
        y = self.linear(self.op("Relu", self.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self._normalised(self.op("Add", x, y), f"{name}.final_layer_norm")

    def _normalised(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self._pair(name), epsilon=_EPSILON)

    def linear(self, x: str, name: str, gain: float = 1) -> str:
        return self.op("Gemm", x, *self._pair(name), transB=1, alpha=float(gain), beta=float(gain))
