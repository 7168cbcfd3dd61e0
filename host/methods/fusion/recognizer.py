"""Late fusion, as a scikit-learn classifier."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from eded.errors import EdedError
from eded.golden.config import check_range
from eded.host import methods as registry
from eded.host.archive import FORMAT, Archive, check_array
from eded.host.features import Extractor
from eded.host.features.prepared import PreparedClip
from eded.host.learning.stacking import stack_any_scale
from eded.host.learning.training import TrainingSet, held_out_folds
from eded.host.methods.base import ClipClassifier
from eded.host.methods.fusion import Options
from eded.host.model import Model
from eded.host.model.packed import PackedModel

_LEAST_PROBABILITY = 1e-6  # one method's certainty must not overrule all the others


@dataclass(frozen=True, eq=False)
class Member:
    """A whole model of another method."""

    method: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    version: int = 1  # its own format, which it keeps when saved again; format 1 did not state it

    @cached_property
    def estimator(self) -> Any:
        if self.method == FusionModel.method:
            raise ValueError("a fusion cannot hold another")
        check_range("the format of a part", self.version, 1, FORMAT)
        archive = Archive(self.method, self.settings, self.arrays, self.version)
        try:
            return registry.from_archive(archive, self.method, jobs=1)
        except EdedError as error:
            raise ValueError(f"its part {self.method[:40]!r} does not open") from error


@dataclass(frozen=True, eq=False)
class FusionModel(PackedModel):
    method = "fusion"

    members: tuple[Member, ...]
    weights: np.ndarray  # float32 [member]

    def __post_init__(self) -> None:
        check_array("weights", self.weights, len(self.members))
        if {member.estimator.model_.classes for member in self.members} != {self.classes}:
            raise ValueError("its parts must have the same classes")

    @property
    def handed(self) -> tuple[int, ...]:
        """The classes that some method did not mirror."""
        handed = {label for member in self.members for label in member.estimator.handed_}
        return tuple(label in handed for label in self.classes)


class FusionRecognizer(Options, ClipClassifier[FusionModel]):
    """Trains several methods and weighs their answers.

    Attributes
    ----------
    weights_
        Each method's weight.
    """

    model_type = FusionModel

    @property
    def weights_(self) -> np.ndarray:
        return self.model_.weights

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        fusion = super().from_archive(archive, path, **options)
        return fusion.set_params(methods=[one.estimator for one in fusion.model_.members])

    def check_parameters(self) -> None:
        super().check_parameters()
        others = [name for name in registry.METHODS if name != self.method]
        if len(self.methods) < 2 or not set(map(_name, self.methods)) <= set(others):
            raise ValueError(f"methods must be two or more of {', '.join(others)}")
        if self.rate is None and any(getattr(one, "rate", None) for one in self.methods):
            raise ValueError("all methods of a fusion have one rate; give it to the fusion")
        for member in self._members(None):
            member.check_parameters()
            if getattr(member, "unlabelled", None) is not None:
                raise ValueError("a method within a fusion cannot use unlabelled clips")

    def _check_ready(self) -> None:
        for member in self._members(None):
            member._check_ready()

    def _extractors(self) -> Sequence[Extractor]:
        return [extractor for member in self._members(None) for extractor in member._extractors()]

    def _learn(self, training: TrainingSet) -> FusionModel:
        folds = held_out_folds(training.targets, training.groups)
        members = self._members(training.rate)
        held_out = [member.fit_out_of_fold(training, folds) for member in members]
        weights = np.ones(len(members), np.float32)
        if folds:
            evidence = list(map(_evidence, members, map(np.concatenate, held_out)))
            targets = np.concatenate([training.targets[held] for held in folds])
            weights = stack_any_scale(np.array(evidence), targets)
        parts = (Member(**vars(member.model_.to_archive())) for member in members)
        return FusionModel(tuple(parts), weights, **training.envelope)

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        estimators = [member.estimator for member in self.model_.members]
        confidences = [one.confidences([clip])[0] for one in estimators]
        if not np.any(confidences):  # no method found anything to judge
            return None
        evidence = list(map(_evidence, estimators, confidences))
        return softmax(self.model_.weights @ np.array(evidence))

    def _members(self, rate: Fraction | None) -> list[Any]:
        members = [registry.create(m) if isinstance(m, str) else clone(m) for m in self.methods]
        for member in members:
            seed = int(self.seed) ^ int(member.seed)  # members with different seeds still differ
            member.set_params(rate=rate, jobs=self.jobs, verbose=self.verbose, seed=seed)
            if self.mirror != "auto" and "mirror" in member.get_params():
                member.set_params(mirror=self.mirror)
        return members

    def _saved_options(self) -> dict[str, Any]:
        return super()._saved_options() | {"methods": list(map(_name, self.methods))}


def _name(method: object) -> str | None:
    return method if isinstance(method, str) else getattr(method, "method", None)


def _evidence(member: Any, confidences: np.ndarray) -> np.ndarray:
    """On a scale that adds. A default model of format 1 gives linear scores, which are on one."""
    if isinstance(member.model_, Model) and member.model_.parameters.rule.whole_clips:
        return confidences
    return np.log(confidences + _LEAST_PROBABILITY)
