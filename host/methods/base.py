"""What the estimators of every method share."""

import os
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError, EdedWarning
from eded.golden.config import check_range
from eded.host.archive import Archive, write_archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.dataset.labels import is_none
from eded.host.features.prepared import DescribedClip, source_of
from eded.host.methods.default.runner import Prediction
from eded.host.runtime.batch import all_or_faults, attempt_each, numbered
from eded.host.video import Clip, Still
from eded.host.video.frames import parse_rate
from eded.host.video.images import is_image

T = TypeVar("T")
R = TypeVar("R")
Clips = Iterable[Clip | DescribedClip]

_MIRROR = {"auto": None, True: True, False: False}


class ClipClassifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    rate: Fraction | float | None
    mirror: bool | Literal["auto"]
    seed: int
    jobs: int | None
    verbose: bool

    method: ClassVar[str]  # its name after --method
    takes_stills: ClassVar[bool] = False  # whether images can stand in for clips
    from_stills = False  # whether this model learned from nothing else

    @abstractmethod
    def scores(self, clips: Clips) -> np.ndarray:
        """[clip, class], where the highest wins."""

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.model_.classes)

    @property
    @abstractmethod
    def handed_(self) -> np.ndarray:
        """The classes that were learned without mirrored copies."""

    @property
    def frame_rate(self) -> Fraction:
        return self.model_.rate

    def check_parameters(self) -> None:
        """Raise the ValueError that `fit` would."""
        self._rate()
        self._mirror()
        self._whole("seed", 0, 2**32 - 1)

    def idle_parameters(self) -> dict[str, str]:
        """Those that the other parameters leave without effect, each with the option it needs."""
        return {}

    def decision_function(self, clips: Clips) -> np.ndarray:
        """`scores`, except that for two classes scikit-learn wants the second's lead."""
        scores = self.scores(clips)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, clips: Clips, labels: Iterable[int | str], sample_weight: Any = None) -> float:
        """The share of clips labelled rightly. One with no motion counts as wrong."""
        right = [got == wanted for got, wanted in zip(self.predict(clips), labels, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        check_is_fitted(self)
        return self.model_.to_archive()

    def _listed(self, clips: Clips) -> list[Clip | DescribedClip]:
        return list(map(self._taken, as_list(clips)))

    def _taken(self, clip: Clip | DescribedClip) -> Clip | DescribedClip:
        """An image's path or a single grey picture is a still, if this method takes them."""
        if not self.takes_stills:
            if isinstance(source := source_of(clip), Still):
                raise EdedError(f"{source}: the method {self.method} needs video, not a still")
            return clip
        if isinstance(clip, str | os.PathLike) and is_image(Path(clip)) and Path(clip).is_file():
            return Still(Path(clip))
        return Still(clip) if isinstance(clip, np.ndarray) and clip.ndim == 2 else clip

    def _each(self, work: Callable[[T], R], items: Sequence[T], title: str) -> list[R]:
        """`map` on `jobs` threads, with a progress bar."""
        outcomes = attempt_each(work, items, title, jobs=self.jobs, progress=self.verbose)
        return all_or_faults(outcomes, items)

    def _whole(self, name: str, low: int, high: int, step: int = 1) -> int:
        value = getattr(self, name)
        if isinstance(value, np.integer):  # a parameter grid often holds NumPy's scalars
            value = int(value)
        check_range(name, value, low, high, step)
        return value

    def _rate(self) -> Fraction | None:
        return None if self.rate is None else parse_rate(self.rate)

    def _mirror(self) -> bool | None:
        """None if each class is to be judged on its clips."""
        if self.mirror not in _MIRROR:
            raise ValueError(f"mirror must be 'auto', True or False, not {self.mirror!r}")
        return _MIRROR[self.mirror]


class ProbableClassifier(ClipClassifier):
    """An estimator whose scores are probabilities, and come from `label_each`."""

    @abstractmethod
    def label_each(
        self, clips: Sequence[Clip | DescribedClip]
    ) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""

    def predict(self, clips: Clips) -> np.ndarray:
        """Each clip's class. If nothing moves in it, the class `none`, or else None."""
        labels = [prediction.label for prediction in self._predictions(clips)]
        return np.array(labels, object if None in labels else self.classes_.dtype)

    def scores(self, clips: Clips) -> np.ndarray:
        """[clip, class]: each class's probability. They need not add up to 1."""
        rows = [list(prediction.scores.values()) for prediction in self._predictions(clips)]
        return np.array(rows).reshape(len(rows), len(self.classes_))

    confidences = scores

    def predict_proba(self, clips: Clips) -> np.ndarray:
        """[clip, class]: each class's probability, given that the clip is of one of them."""
        scores = self.scores(clips) + 1e-300  # those of a still clip may all be 0
        return scores / scores.sum(axis=1, keepdims=True)

    def _predictions(self, clips: Clips) -> list[Prediction]:
        listed = self._listed(clips)
        return all_or_faults(self.label_each(listed), list(map(source_of, listed)))


def cpu_only(archive: Archive, path: object, options: dict[str, Any]) -> dict[str, Any]:
    """The options for loading a model, less the backend, which must be the default."""
    if options.get("backend", DEFAULT_BACKEND) != DEFAULT_BACKEND:
        raise EdedError(
            f"{path}: a model of the method {archive.method} runs only on the CPU; drop --backend"
        )
    return {name: value for name, value in options.items() if name != "backend"}


def as_list(clips: Clips) -> list[Clip | DescribedClip]:
    if isinstance(clips, str | os.PathLike) or (isinstance(clips, np.ndarray) and clips.ndim == 3):
        raise EdedError("expected a list of clips; put a single clip in a list: [clip]")
    return list(clips)


def clips_to_learn(
    clips: Sequence[DescribedClip], moving: np.ndarray, classes: tuple, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each class, whether it stands for no action, and the indices of the clips to use."""
    none = np.array([is_none(label) for label in classes])
    if none.all():
        raise EdedError("labels: every clip is of the class none; give clips of an action")
    _report_motionless(clips, moving | none[targets], classes, targets)
    # What does not move is `none` anyway, but that class needs clips if it has no others.
    return none, np.flatnonzero(moving | ~np.isin(targets, targets[moving]))


def _report_motionless(
    clips: Sequence[DescribedClip], moving: np.ndarray, classes: tuple, targets: np.ndarray
) -> None:
    if faults := [
        f"class {label}: no motion in any of its clips; remove it, since a still clip gets no label"
        for target, label in enumerate(classes)
        if not moving[targets == target].any()
    ]:
        raise EdedError(*faults)
    for index, clip in enumerate(clips):
        if not moving[index]:
            message = f"{clip.info.name}: no motion; left out of training"
            warnings.warn(numbered(message, clip.source, index), EdedWarning, stacklevel=4)
