"""A trained recogniser: all that a backend needs, and its place in a model file."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from fractions import Fraction

import numpy as np

from eded.errors import EdedError
from eded.golden import Config, Parameters, Result, Rule
from eded.golden.config import check_range
from eded.host.archive import Archive, read_archive, reading_settings, write_archive
from eded.host.dataset.labels import Label, is_none, is_uniform
from eded.host.model.migration import current
from eded.host.video import Clip
from eded.host.video.frames import check_rate, working_frames

METHOD = "eded"

_ARRAYS = ("prototypes", "weights", "bias")


@dataclass(frozen=True, eq=False)
class Model:
    config: Config
    parameters: Parameters
    classes: tuple[Label, ...]
    rate: Fraction  # frames a second
    handed: tuple[int, ...] = ()  # the classes that were not mirrored

    def __post_init__(self) -> None:
        check_rate(self.rate)
        prototypes, states = self.config.prototypes, self.config.states
        if self.parameters.weights.shape[1:] != (states, prototypes):
            raise ValueError(f"there must be {prototypes} prototypes and {states} states")
        if not is_uniform(self.classes):
            raise ValueError("classes must be all integers or all strings")
        if not len(self.classes) == len(set(self.classes)) == len(self.parameters.bias):
            raise ValueError(f"there must be {len(self.parameters.bias)} different classes")
        for target in self.handed:
            check_range("a handed class", target, 0, len(self.classes) - 1)

    @property
    def none(self) -> np.ndarray:
        """For each class, whether it stands for no action."""
        return np.array([is_none(label) for label in self.classes])

    @property
    def rejects_noise(self) -> bool:
        """A model of format 1 never learned to, so the host checks its clips for real motion."""
        return not self.parameters.rule.whole_clips

    def frames(self, clip: Clip) -> Iterator[np.ndarray]:
        """Stream a clip at the model's rate and working size."""
        return working_frames(clip, self.config, self.rate)

    def label(self, result: Result) -> Label | None:
        """The class that won. If none did, the class `none`, or None if there is no such class."""
        if result.label is None:
            return next(filter(is_none, self.classes), None)
        return self.classes[result.label]

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        settings: dict[str, object] = {
            "config": asdict(self.config),
            "rule": asdict(self.parameters.rule),
            "classes": list(self.classes),
            "rate": [self.rate.numerator, self.rate.denominator],
        }
        if self.handed:
            settings["handed"] = list(self.handed)
        arrays = {name: getattr(self.parameters, name) for name in _ARRAYS}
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
            archive = current(archive)
            config, rule, classes, (numerator, denominator) = (
                archive.settings[key] for key in ("config", "rule", "classes", "rate")
            )
            # A default must not stand in for a missing setting.
            for given, kind in [(config, Config), (rule, Rule)]:
                if set(given) != {field.name for field in fields(kind)}:
                    raise ValueError("settings are missing or unknown")
            if not isinstance(classes, list):
                raise ValueError("classes must be a list")
            rule = Rule(**{**rule, "opposites": tuple(rule["opposites"])})
            return cls(
                Config(**config),
                Parameters(**archive.arrays, rule=rule),
                tuple(classes),
                Fraction(numerator, denominator),
                tuple(archive.settings.get("handed", ())),
            )
