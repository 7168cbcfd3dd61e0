"""What the models of all methods share: their classes, their rate and their place in a file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np

from eded.errors import EdedError
from eded.golden.config import Config, check_range
from eded.host.archive import Archive, damaged, read_archive, write_archive
from eded.host.dataset.labels import Label, is_none, is_uniform
from eded.host.video.frames import check_rate


@dataclass(frozen=True)
class Prediction:
    """A clip's class or None, and every class's score.

    A clip without a class shows no motion, unless it is `unknown`: like nothing that was learned.
    """

    label: Label | None
    scores: dict[Label, float]
    unknown: bool = False


class Envelope(ABC):
    """The base of every model. A subclass is a frozen dataclass that checks its own fields."""

    method: ClassVar[str]  # its name after --method
    classes: tuple[Label, ...]
    rate: Fraction  # frames a second
    handed: Any  # the classes that were not mirrored: their places, or a flag for each

    @abstractmethod
    def _pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The settings beside `classes` and `rate`, and the arrays."""

    @classmethod
    @abstractmethod
    def _unpack(cls, archive: Archive, **shared: Any) -> Self:
        """The inverse of `_pack`. `shared` are the classes and the rate."""

    @property
    def front_end(self) -> Config | None:
        """If it sees clips only as the patches of one front end, its settings."""
        return None

    @property
    def none(self) -> np.ndarray:
        """For each class, whether it stands for no action."""
        return np.array([is_none(label) for label in self.classes])

    @property
    def none_label(self) -> Label | None:
        return next(filter(is_none, self.classes), None)

    def prediction(
        self, label: Label | None, scores: np.ndarray, unknown: bool = False
    ) -> Prediction:
        return Prediction(label, dict(zip(self.classes, scores.tolist(), strict=True)), unknown)

    def check_classes(self, count: int, places: Iterable[int] = ()) -> None:
        """Raise ValueError unless there are `count` classes, and `places` lie among them."""
        if not is_uniform(self.classes):
            raise ValueError("classes must be all integers or all strings")
        if not 1 < len(self.classes) == len(set(self.classes)) == count:
            raise ValueError(f"there must be {count} different classes")
        for place in places:
            check_range("a handed class", place, 0, count - 1)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        settings, arrays = self._pack()
        shared = {"classes": list(self.classes), "rate": list(self.rate.as_integer_ratio())}
        return Archive(self.method, settings | shared, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_archive(read_archive(path), path)

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str]) -> Self:
        if archive.method != cls.method:
            raise EdedError(
                f"{path}: the model's method is {archive.method[:40]!r}, "
                f"and this needs one made with `--method {cls.method}`"
            )
        try:
            classes = archive.settings["classes"]
            numerator, denominator = archive.settings["rate"]
            if not isinstance(classes, list):
                raise ValueError("classes must be a list")
            check_rate(rate := Fraction(numerator, denominator))
            return cls._unpack(archive, classes=tuple(classes), rate=rate)
        except KeyError as error:
            raise damaged(path, f"{error} is missing") from error
        except (TypeError, ValueError, ZeroDivisionError) as error:
            raise damaged(path, error) from error
