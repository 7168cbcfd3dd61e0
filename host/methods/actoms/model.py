"""A trained actom model, and its place in a model file.

The file's settings, beside `classes` and `rate`:

    handed      the places of the classes that were not mirrored; left out if there are none
    features    the extractor's `name`, "patches", and its `settings`, the fields of `Config`
    layout      `kind`, `count`, `overlap` and `peakyness`
    quiet, threshold, annotated     as in `ActomModel`

Its arrays are finite float32, but for `owners`. Each part of the layout has words + 1 bins.

    basis       [dimension, component]  with `centres`, the codebook
    centres     [word, component]
    tops        [bin]                   the value of the highest level; level n is tops × (n / 15)²
    tables      [class, bin, 16]        with `bias`, the terms of a class's log-odds
    bias        [class]
    candidates  [candidate, time]       rising times in steps from the central frame, within ±2048
    chances     [candidate]             its prior probability
    owners      [candidate]             its class, as uint8
"""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from eded.errors import EdedError
from eded.golden.config import Config
from eded.host.archive import Archive, check_array
from eded.host.dataset.labels import Label
from eded.host.encoding.codebook import Codebook
from eded.host.features.patches import PatchFeatures
from eded.host.methods.actoms.layout import LEAST_SPACING, Layout
from eded.host.methods.intersection import IntersectionSvm
from eded.host.model.envelope import Envelope
from eded.host.model.migration import current_config

MAX_ACTION = 2048  # steps; the sliding window holds a few times as many

_NUMBERS = ("quiet", "threshold", "annotated")
_MAX_CANDIDATES = 4096


@dataclass(frozen=True, eq=False)
class ActomModel(Envelope):
    method = "actoms"

    classes: tuple[Label, ...]
    rate: Fraction
    handed: tuple[int, ...]
    extractor: Any  # of `Features`, with a `mirror`
    codebook: Codebook
    layout: Layout
    svm: IntersectionSvm
    candidates: np.ndarray  # float32 [candidate, point]: placements about the central frame
    priors: np.ndarray  # float32 [candidate]: they add up to 1 within a class
    owners: np.ndarray  # uint8 [candidate]: its class
    quiet: float  # each step's votes for stillness
    threshold: float  # the least probability of an event
    annotated: bool  # whether people placed the actoms that it learned from

    def __post_init__(self) -> None:
        self.check_classes(count := len(self.svm.bias), self.handed)
        if self.front_end and len(self.codebook.basis) != PatchFeatures.dimensions:
            raise ValueError("the codebook does not fit the features")
        if len(self.svm.tops) != self.layout.parts * (len(self.codebook) + 1):
            raise ValueError("the classifier does not fit the codebook")
        check_array("priors", self.priors, None)
        check_array("candidates", self.candidates, len(self.priors), self.layout.points)
        check_array("owners", self.owners, len(self.priors), dtype=np.uint8)
        sums = np.bincount(self.owners, self.priors)
        if len(sums) != count or self.priors.min() < 0 or not np.allclose(sums, 1, atol=1e-3):
            raise ValueError("each class's priors must add up to 1")
        if (
            len(self.candidates) > _MAX_CANDIDATES
            or abs(self.candidates).max() > MAX_ACTION
            or np.diff(self.candidates).min() < LEAST_SPACING / 2
        ):
            raise ValueError("candidates are out of range or order")
        if not (0 < self.quiet < 1e9 and 0 < self.threshold <= 1 and type(self.annotated) is bool):
            raise ValueError("a setting is out of range")

    @property
    def front_end(self) -> Config | None:
        return self.extractor.config if isinstance(self.extractor, PatchFeatures) else None

    @property
    def options(self) -> dict[str, Any]:
        """Those of the estimator that the model shows."""
        return {
            "features": self.extractor,
            "words": len(self.codebook),
            "layout": self.layout.kind,
            "actom_count": self.layout.count,
            "overlap": self.layout.overlap,
            "peakyness": self.layout.peakyness,
            "threshold": self.threshold,
        }

    def _pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        if self.front_end is None:
            raise EdedError("features: a model file can name only PatchFeatures; pickle this one")
        settings = {
            "features": {"name": "patches", "settings": asdict(self.front_end)},
            "layout": asdict(self.layout),
            **{name: getattr(self, name) for name in _NUMBERS},
        }
        if self.handed:
            settings["handed"] = list(self.handed)
        prior = {"candidates": self.candidates, "chances": self.priors, "owners": self.owners}
        return settings, asdict(self.codebook) | asdict(self.svm) | prior

    @classmethod
    def _unpack(cls, archive: Archive, **shared: Any) -> Self:
        settings, arrays = archive.settings, archive.arrays
        name = settings["features"]["name"]
        config = current_config(settings["features"]["settings"])
        if name != "patches" or set(config) != set(asdict(Config())):
            raise ValueError("the features or their settings are missing or unknown")
        return cls(
            handed=tuple(settings.get("handed", ())),
            extractor=PatchFeatures(Config(**config)),
            codebook=Codebook(arrays["basis"], arrays["centres"]),
            layout=Layout(**settings["layout"]),
            svm=IntersectionSvm(arrays["tops"], arrays["tables"], arrays["bias"]),
            candidates=arrays["candidates"],
            priors=arrays["chances"],
            owners=arrays["owners"],
            **{name: settings[name] for name in _NUMBERS},
            **shared,
        )
