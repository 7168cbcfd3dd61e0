"""Models that are stored without code of their own: nested dataclasses of arrays and values."""

from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from cattrs import Converter

from eded.golden.config import check_range
from eded.host.archive import FORMAT, Archive
from eded.host.dataset.labels import Label
from eded.host.model.envelope import Envelope

MAX_WINDOW = 256  # frames

_KEYS = {"extractor": "recipe"}  # fields that a model file knows by another name


@dataclass(frozen=True, eq=False, kw_only=True)
class PackedModel(Envelope):
    """A subclass's fields go under `learned`. Loading makes only the types that they name."""

    classes: tuple[Label, ...]
    rate: Fraction
    window: int  # the frames in a usual training clip; 1 if all were stills
    options: dict[str, Any] = field(default_factory=dict)  # to show; no prediction depends on them

    def reloaded(self, options: dict[str, Any]) -> Self:
        """As if saved and loaded, since the order of an array in memory affects its sums."""
        archive = replace(self, options=options).to_archive()
        return self._unpack(archive, classes=self.classes, rate=self.rate)

    def _pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays: dict[str, np.ndarray] = {}

        def store(array: np.ndarray) -> str:
            arrays[key := f"{len(arrays):03}"] = np.asarray(array, order="C")
            return key

        converter = Converter()
        converter.register_unstructure_hook(np.ndarray, store)
        converter.register_unstructure_hook(np.generic, np.generic.item)
        converter.register_unstructure_hook_func(
            lambda kind: kind == dict[str, np.ndarray],
            lambda named: {name: store(named[name]) for name in sorted(named)},  # for equal bytes
        )
        learned = {
            key: converter.unstructure(getattr(self, each.name), each.type)
            for key, each in self._learned().items()
        }
        options = converter.unstructure(self.options)
        return {"window": self.window, "parameters": options, "learned": learned}, arrays

    @classmethod
    def _unpack(cls, archive: Archive, **shared: Any) -> Self:
        converter = Converter(forbid_extra_keys=True, detailed_validation=False)
        converter.register_structure_hook(np.ndarray, lambda name, _: archive.arrays[name])
        for plain in (bool, int, str):
            converter.register_structure_hook(plain, _exactly)
        window, options, packed = (archive.settings[k] for k in ("window", "parameters", "learned"))
        check_range("window", window, 1, MAX_WINDOW)
        if archive.version < FORMAT:
            packed = cls._migrated(dict(packed))
        if set(packed) != set(cls._learned()):
            raise ValueError("settings are missing or unknown")
        try:
            learned = {
                each.name: converter.structure(packed[key], each.type)
                for key, each in cls._learned().items()
            }
            return cls(**learned, **shared, window=window, options=dict(options))
        except (KeyError, ValueError):
            raise
        except Exception as error:  # whatever a constructor makes of values of the wrong shape
            raise ValueError(error) from error

    @classmethod
    def _migrated(cls, learned: dict[str, Any]) -> dict[str, Any]:
        """What an older file learned, with later settings at the values that change nothing."""
        return learned

    @classmethod
    def _learned(cls) -> dict[str, Any]:
        """The subclass's fields, by their key in the file."""
        return {_KEYS.get(each.name, each.name): each for each in fields(cls) if not each.kw_only}


def _exactly(value: object, kind: type) -> object:
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}, not {value!r}")
    return value
