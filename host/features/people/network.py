"""Building an ONNX graph from a release's weights, since it has no ONNX file, and running it."""

import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from eded.host.features.people.weights import Release

N = TypeVar("N", bound="Network")

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators

_loading = threading.Lock()


def standardised(picture: np.ndarray) -> np.ndarray:
    """RGB bytes as both networks saw them in training."""
    return (picture - _MEAN) / _DEVIATION


class Network:
    """A subclass's constructor adds nodes, and ends with `_start`.

    Each method that adds nodes gives the name of their output.
    """

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        self._nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self._constants: dict[str, np.ndarray] = {}

    def _run(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))

    def _start(self, inputs: Mapping[str, list], outputs: Mapping[str, str]) -> None:
        import onnxruntime
        from onnx import TensorProto, helper, numpy_helper

        tensors, self._external, self._outputs = [], {}, list(outputs)
        for name, array in self._constants.items():
            if array.dtype == np.int64:  # shapes, which the graph's optimiser must see
                tensors.append(numpy_helper.from_array(array, name))
                continue
            # Handing weights over as they are spares copying them into the model and out again.
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensors.append(tensor := TensorProto(name=name, data_type=kind, dims=array.shape))
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=name)
            self._external[name] = onnxruntime.OrtValue.ortvalue_from_numpy(array)
        graph = helper.make_graph(
            [helper.make_node(kind, ins, [out], **more) for kind, ins, out, more in self._nodes],
            type(self).__name__,
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, inputs[n]) for n in inputs],
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs.values()],
            tensors,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # clips run side by side, and no sum varies with the cores
        options.log_severity_level = 3
        options.add_external_initializers(list(self._external), list(self._external.values()))
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._weights = {}

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append((kind, names, output := f"n{len(self._nodes)}", attributes))
        return output

    def _runtime_op(self, kind: str, *inputs: str | np.ndarray) -> str:
        return self._op(kind, *inputs, domain=_RUNTIME)

    def _constant(self, array: np.ndarray) -> str:
        kind = np.float32 if array.dtype.kind == "f" else array.dtype
        self._constants[name := f"c{len(self._constants)}"] = np.asarray(array, kind, order="C")
        return name

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _attended(self, queries: str, keys: str, values: str, heads: int) -> tuple[str, str]:
        """The mixed values [query, channel], and the attention [head, query, key]."""

        def split(x: str, order: list[int]) -> str:
            by_head = self._op("Reshape", x, np.array([0, heads, -1]))
            return self._op("Transpose", by_head, perm=order)

        products = self._op("MatMul", split(queries, [1, 0, 2]), split(keys, [1, 2, 0]))
        shares = self._op("Softmax", products)
        mixed = self._op("MatMul", shares, split(values, [1, 0, 2]))
        mixed = self._op("Transpose", mixed, perm=[1, 0, 2])
        return self._op("Reshape", mixed, np.array([0, -1])), shares


def loaded(kind: Callable[..., N], release: Release) -> N:
    """The one that all threads share. It is fetched and built on first use."""
    with _loading:
        return _built(kind, release.check())


@cache
def _built(kind: Callable[..., Network], path: Path) -> Any:
    from safetensors.numpy import load_file

    return kind(load_file(path))
