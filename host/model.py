"""A trained recogniser: all that a backend needs, and its place in a model file."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from fractions import Fraction

import numpy as np

from eded.errors import EdedError
from eded.golden import Config, Parameters, Result
from eded.golden.config import check_range
from eded.host.archive import Archive, read_archive, reading_settings, write_archive
from eded.host.detection.head import Head
from eded.host.frames import check_rate, working_frames
from eded.host.labels import Label, is_none, is_uniform
from eded.host.video import Clip

METHOD = "eded"

_HEAD_ARRAYS = ("weights", "bias")


@dataclass(frozen=True, eq=False)
class Model:
    config: Config
    parameters: Parameters
    classes: tuple[Label, ...]
    rate: Fraction  # frames a second
    head: Head | None = None  # a model that was put together by hand may only label clips
    handed: tuple[int, ...] = ()  # the classes that were not mirrored

    def __post_init__(self) -> None:
        check_rate(self.rate)
        if len(self.parameters.prototypes) != self.config.prototypes:
            raise ValueError(f"there must be {self.config.prototypes} prototypes")
        if not is_uniform(self.classes):
            raise ValueError("classes must be all integers or all strings")
        if not len(self.classes) == len(set(self.classes)) == len(self.parameters.bias):
            raise ValueError(f"there must be {len(self.parameters.bias)} different classes")
        for target in self.handed:
            check_range("a handed class", target, 0, len(self.classes) - 1)
        if self.head and self.head.weights.shape != self.parameters.weights.shape:
            raise ValueError("the window's weights must have the shape of the clip's")

    @property
    def none(self) -> np.ndarray:
        """For each class, whether it stands for no action."""
        return np.array([is_none(label) for label in self.classes])

    def detection_head(self) -> Head:
        if self.head is None:
            raise EdedError("the model holds nothing for detection; train it again")
        return self.head

    def frames(self, clip: Clip) -> Iterator[np.ndarray]:
        """Stream a clip at the model's rate and working size."""
        return working_frames(clip, self.config, self.rate)

    def label(self, result: Result) -> Label | None:
        """The class that won. If nothing moved, the class `none`, or None if there is none."""
        if result.label is None:
            return next(filter(is_none, self.classes), None)
        return self.classes[result.label]

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        settings: dict[str, object] = {
            "config": asdict(self.config),
            "classes": list(self.classes),
            "rate": [self.rate.numerator, self.rate.denominator],
        }
        if self.handed:
            settings["handed"] = list(self.handed)
        arrays = asdict(self.parameters)
        if self.head:
            head = settings["detection"] = asdict(self.head)
            arrays |= {f"window_{name}": head.pop(name) for name in _HEAD_ARRAYS}
        return Archive(METHOD, settings, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        return cls.from_archive(read_archive(path), path)

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str]) -> "Model":
        if archive.method != METHOD:
            raise EdedError(
                f"{path}: the model's method is {archive.method[:40]!r}, "
                f"and this needs one made with `--method {METHOD}`"
            )
        with reading_settings(path):
            config, classes, rate = (archive.settings[key] for key in ("config", "classes", "rate"))
            # A default must not stand in for a missing setting.
            if set(config) != {field.name for field in fields(Config)}:
                raise ValueError("settings are missing or unknown")
            if not isinstance(classes, list):
                raise ValueError("classes must be a list")
            numerator, denominator = rate
            arrays, head = dict(archive.arrays), None
            if "detection" in archive.settings:
                weights, bias = (arrays.pop(f"window_{name}") for name in _HEAD_ARRAYS)
                head = Head(weights, bias, **archive.settings["detection"])
            return cls(
                Config(**config),
                Parameters(**arrays),
                tuple(classes),
                Fraction(numerator, denominator),
                head,
                tuple(archive.settings.get("handed", ())),
            )
