"""The default method's model, which is all that a backend needs."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from typing import Any, Self

import numpy as np

from eded.golden import Config, Parameters, Result, Rule
from eded.host.archive import Archive
from eded.host.dataset.labels import Label
from eded.host.model.envelope import Envelope
from eded.host.model.migration import current
from eded.host.video import Clip
from eded.host.video.frames import check_rate, working_frames

_ARRAYS = ("prototypes", "weights", "bias")


@dataclass(frozen=True, eq=False)
class Model(Envelope):
    method = "eded"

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
        self.check_classes(len(self.parameters.bias), self.handed)

    @property
    def options(self) -> dict[str, Any]:
        """Those of the estimator that the model shows."""
        return asdict(self.config)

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
            return self.none_label
        return self.classes[result.label]

    def _pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        settings: dict[str, object] = {
            "config": asdict(self.config),
            "rule": asdict(self.parameters.rule),
        }
        if self.handed:
            settings["handed"] = list(self.handed)
        return settings, {name: getattr(self.parameters, name) for name in _ARRAYS}

    @classmethod
    def _unpack(cls, archive: Archive, **shared: Any) -> Self:
        archive = current(archive)
        config, rule = archive.settings["config"], archive.settings["rule"]
        # A default must not stand in for a missing setting.
        for given, kind in [(config, Config), (rule, Rule)]:
            if set(given) != {field.name for field in fields(kind)}:
                raise ValueError("settings are missing or unknown")
        rule = Rule(**{**rule, "opposites": tuple(rule["opposites"])})
        handed = tuple(archive.settings.get("handed", ()))
        parameters = Parameters(**archive.arrays, rule=rule)
        return cls(Config(**config), parameters, handed=handed, **shared)
