"""A trained actom model, and its place in a model file."""

import os
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from eded.golden.config import check_range
from eded.host.archive import Archive, check_floats, reading_settings
from eded.host.dataset.labels import Label, is_none, is_uniform
from eded.host.encoding.codebook import Codebook
from eded.host.features import Extractor, extractor_class
from eded.host.methods.actoms.layout import LEAST_SPACING, Layout
from eded.host.methods.intersection import IntersectionSvm
from eded.host.video.frames import check_rate

METHOD = "actoms"
MAX_ACTION = 2048  # ticks; the sliding window holds a few times as many

_NUMBERS = ("quiet", "threshold", "annotated")
_PRIOR = ("candidates", "chances", "owners")
_MAX_CANDIDATES = 4096


@dataclass(frozen=True, eq=False)
class ActomModel:
    classes: tuple[Label, ...]
    rate: Fraction
    extractor: Extractor
    codebook: Codebook
    layout: Layout
    svm: IntersectionSvm
    candidates: np.ndarray  # float32 [candidate, point]: placements about the central frame
    chances: np.ndarray  # float32 [candidate]: they add up to 1 within a class
    owners: np.ndarray  # uint8 [candidate]: its class
    quiet: float  # each tick's votes for stillness
    threshold: float  # the least probability of an event
    annotated: bool  # whether people placed the actoms that it learned from
    handed: tuple[int, ...] = ()  # the classes that were not mirrored

    def __post_init__(self) -> None:
        check_rate(self.rate)
        count = len(self.svm.bias)
        if not is_uniform(self.classes) or not len(self.classes) == len(set(self.classes)) == count:
            raise ValueError(f"there must be {count} different classes, of one type")
        if count < 2 or self.none.all():
            raise ValueError("there must be two classes, and one an action")
        for target in self.handed:
            check_range("a handed class", target, 0, len(self.classes) - 1)
        if len(self.codebook.basis) != self.extractor.dimensions:
            raise ValueError("the codebook does not fit the features")
        if len(self.svm.tops) != self.layout.parts * (len(self.codebook) + 1):
            raise ValueError("the classifier does not fit the codebook")
        check_floats("chances", self.chances, None)
        check_floats("candidates", self.candidates, len(self.chances), self.layout.points)
        if self.owners.dtype != np.uint8 or self.owners.shape != self.chances.shape:
            raise ValueError("each candidate must have a class")
        sums = np.bincount(self.owners, self.chances)
        if len(sums) != count or self.chances.min() < 0 or not np.allclose(sums, 1, atol=1e-3):
            raise ValueError("each class's chances must add up to 1")
        if (
            len(self.candidates) > _MAX_CANDIDATES
            or abs(self.candidates).max() > MAX_ACTION
            or np.diff(self.candidates).min() < LEAST_SPACING / 2
        ):
            raise ValueError("candidates are out of range or order")
        if not (0 < self.quiet < 1e9 and 0 < self.threshold <= 1 and type(self.annotated) is bool):
            raise ValueError("a setting is out of range")

    @cached_property
    def none(self) -> np.ndarray:
        """For each class, whether it stands for no action."""
        return np.array([is_none(label) for label in self.classes])

    def to_archive(self) -> Archive:
        settings = {
            "classes": list(self.classes),
            "rate": [self.rate.numerator, self.rate.denominator],
            "features": {"name": self.extractor.name, "settings": self.extractor.settings()},
            "layout": asdict(self.layout),
            **{name: getattr(self, name) for name in _NUMBERS},
        }
        if self.handed:
            settings["handed"] = list(self.handed)
        prior = {name: getattr(self, name) for name in _PRIOR}
        return Archive(METHOD, settings, asdict(self.codebook) | asdict(self.svm) | prior)

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str]) -> "ActomModel":
        settings, arrays = archive.settings, archive.arrays
        with reading_settings(path):
            if not isinstance(settings["classes"], list):
                raise ValueError("classes must be a list")
            features, (numerator, denominator) = settings["features"], settings["rate"]
            rest: dict[str, Any] = {name: arrays[name] for name in _PRIOR}
            rest |= {name: settings[name] for name in _NUMBERS}
            return cls(
                tuple(settings["classes"]),
                Fraction(numerator, denominator),
                extractor_class(features["name"]).from_settings(features["settings"]),
                Codebook(arrays["basis"], arrays["centres"]),
                Layout(**settings["layout"]),
                IntersectionSvm(arrays["tops"], arrays["tables"], arrays["bias"]),
                handed=tuple(settings.get("handed", ())),
                **rest,
            )
