"""Late fusion of other methods, as a scikit-learn classifier."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from eded.errors import EdedError, EdedWarning
from eded.golden.config import check_range
from eded.host import methods as registry
from eded.host.archive import FORMAT, Archive, check_floats
from eded.host.features.cache import Recipe
from eded.host.features.prepared import DescribedClip
from eded.host.learning.folds import held_out_folds
from eded.host.learning.stacking import fit_weights
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.model import Model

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
        if self.method == FusionRecognizer.method:
            raise ValueError("a fusion cannot hold another")
        check_range("the format of a part", self.version, 1, FORMAT)
        archive = Archive(self.method, self.settings, self.arrays, self.version)
        try:
            return registry.from_archive(archive, self.method, jobs=1)
        except EdedError as error:
            raise ValueError(f"its part {self.method[:40]!r} does not open") from error


@dataclass(frozen=True, eq=False)
class FusionModel:
    members: tuple[Member, ...]
    weights: np.ndarray  # float32 [member]

    def __post_init__(self) -> None:
        check_floats("weights", self.weights, len(self.members))
        if len({tuple(member.estimator.classes_) for member in self.members}) != 1:
            raise ValueError("its parts must have the same classes")

    @property
    def class_count(self) -> int:
        return len(self.members[0].estimator.classes_)


class FusionRecognizer(HostedClassifier[FusionModel]):
    """Trains several methods and weighs their answers. Clips are as for `Recognizer`.

    methods: two or more, each a name or an estimator with parameters of its own.
    rate, mirror, seed, jobs, verbose: as for `Recognizer`. They are passed on to each method.

    Fitting sets `model_` and `classes_`. `weights_` gives each method's weight.
    """

    method = "fusion"
    learned_type = FusionModel

    def __init__(
        self,
        *,
        methods: Sequence[Any] = ("trajectories", "sparse"),
        rate: Fraction | float | None = None,
        mirror: bool | Literal["auto"] = "auto",
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.methods = methods
        self.rate = rate
        self.mirror = mirror
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @property
    def weights_(self) -> np.ndarray:
        return self.model_.learned.weights

    @property
    def handed_(self) -> np.ndarray:
        """The classes that some method did not mirror."""
        estimators = (member.estimator for member in self.model_.learned.members)
        handed = [label for one in estimators for label in one.handed_]
        return self.classes_[np.isin(self.classes_, handed)]

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        fusion = super().from_archive(archive, path, **options)
        return fusion.set_params(methods=[one.estimator for one in fusion.model_.learned.members])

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
            if isinstance(member, HostedClassifier):
                member._check_ready()

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        hosted = [one for one in self._members(None) if isinstance(one, HostedClassifier)]
        return [recipe for member in hosted for recipe in member._recipes(clip)]

    def _learn(self, lesson: Lesson) -> FusionModel:
        folds = list(held_out_folds(lesson.targets, lesson.groups.tolist()))
        members, evidence = self._members(lesson.rate), []
        for member in members:
            own = replace(lesson, folds=folds, held_out=[])
            _fit(member, own)
            held_out = own.held_out or [_scored_afresh(member, lesson, held) for held in folds]
            evidence.append([_evidence(member, scores) for scores in held_out])
        weights = np.ones(len(members), np.float32)
        if folds:
            targets = np.concatenate([lesson.targets[held] for held in folds])
            weights = fit_weights(np.array([np.concatenate(own) for own in evidence]), targets)
        archives = (member.to_archive() for member in members)
        stored = (
            Member(one.method, dict(one.settings), dict(sorted(one.arrays.items())), one.version)
            for one in archives
        )
        return FusionModel(tuple(stored), weights)

    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        learned = self.model_.learned
        estimators = (member.estimator for member in learned.members)
        evidence = [_evidence(one, one.confidences([clip]))[0] for one in estimators]
        return softmax(learned.weights @ np.array(evidence))

    def _members(self, rate: Fraction | None) -> list[Any]:
        members: list[Any] = [
            registry.create(m) if isinstance(m, str) else clone(m) for m in self.methods
        ]
        for member in members:
            member.set_params(
                rate=rate,
                jobs=self.jobs,
                verbose=self.verbose,
                seed=int(self.seed) ^ int(member.seed),
            )
            if self.mirror != "auto" and "mirror" in member.get_params():
                member.set_params(mirror=self.mirror)
        return members

    def _stored_parameters(self) -> dict[str, Any]:
        return {
            "methods": list(map(_name, self.methods)),
            "mirror": self.mirror,
            "seed": int(self.seed),
        }


def _name(method: object) -> str | None:
    return method if isinstance(method, str) else getattr(method, "method", None)


def _fit(member: Any, lesson: Lesson) -> Any:
    if isinstance(member, HostedClassifier):
        return member.fit_lesson(lesson)
    return member.fit(lesson.clips, [lesson.classes[target] for target in lesson.targets])


def _scored_afresh(member: Any, lesson: Lesson, held: np.ndarray) -> np.ndarray:
    clips = np.array(lesson.clips)
    rest = replace(lesson, clips=clips[~held].tolist(), targets=lesson.targets[~held])
    with warnings.catch_warnings(action="ignore", category=EdedWarning):  # said once already
        return _fit(clone(member).set_params(verbose=False), rest).confidences(clips[held].tolist())


def _evidence(member: Any, confidences: np.ndarray) -> np.ndarray:
    """On a scale that adds. A default model of format 1 gives linear scores, which are on one."""
    if isinstance(member.model_, Model) and member.model_.parameters.rule.whole_clips:
        return confidences
    return np.log(confidences + _LEAST_PROBABILITY)
