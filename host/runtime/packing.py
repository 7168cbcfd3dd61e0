"""Dataclasses of arrays and plain values, to and from a model file's settings and arrays."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from cattrs import Converter

T = TypeVar("T")


def pack(value: object) -> tuple[Any, dict[str, np.ndarray]]:
    """JSON in which each array is replaced by its name, and the arrays."""
    arrays: dict[str, np.ndarray] = {}

    def name(array: np.ndarray) -> str:
        arrays[key := f"{len(arrays):03}"] = np.asarray(array, order="C")
        return key

    converter = Converter()
    converter.register_unstructure_hook(np.ndarray, name)
    converter.register_unstructure_hook(np.generic, np.generic.item)
    return converter.unstructure(value), arrays


def unpack(kind: type[T], packed: Any, arrays: Mapping[str, np.ndarray]) -> T:
    """Only the classes that `kind` names in its annotations are made, and each checks itself."""
    converter = Converter(forbid_extra_keys=True, detailed_validation=False)
    converter.register_structure_hook(np.ndarray, lambda name, _: arrays[name])
    for plain in (bool, int, str):
        converter.register_structure_hook(plain, _exactly)
    try:
        return converter.structure(packed, kind)
    except (KeyError, ValueError):
        raise
    except Exception as error:  # whatever a constructor makes of values of the wrong shape
        raise ValueError(error) from error


def _exactly(value: object, kind: type) -> object:
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}, not {value!r}")
    return value
