"""What the host-side methods share: reading, the cache, stillness, the model file and events."""

import os
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import median_low
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError
from eded.golden import config as c
from eded.golden.config import Config, check_range
from eded.host.archive import Archive, reading_settings
from eded.host.dataset.labels import Label, encode_labels, is_none, is_uniform
from eded.host.detection.events import Event
from eded.host.detection.windows import motion_views, window_events
from eded.host.features.cache import Recipe
from eded.host.features.prepared import DescribedClip, checked, describe, source_of
from eded.host.learning.mirroring import find_handed
from eded.host.live.frames import Timed, checked_connections
from eded.host.methods.base import Clips, ProbableClassifier, as_list, clips_to_learn, cpu_only
from eded.host.methods.default.runner import Prediction
from eded.host.runtime.batch import attempt_each
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.packing import pack, unpack
from eded.host.video import Clip
from eded.host.video.frames import check_rate, timed_frames

MAX_WINDOW = 256  # frames

_MOTION = Config()


class Learned(Protocol):
    """A frozen dataclass that `packing` can store, and that checks its own fields."""

    @property
    def class_count(self) -> int: ...


L = TypeVar("L", bound=Learned)


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a method learns from. Every class has a clip, and only clips of `none` may be still."""

    clips: list[DescribedClip]
    targets: np.ndarray  # each clip's place in `classes`
    classes: tuple[Label, ...]
    none: np.ndarray  # for each class, whether it stands for no action
    rate: Fraction
    # Fusion's: for each fold the clips that it holds out, and a place for their probabilities.
    folds: Sequence[np.ndarray] = ()
    held_out: list[np.ndarray] = field(default_factory=list)

    def hold_out(self, score: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        """A method calls this if it can score held-out clips faster than by training afresh.

        `score(kept, held)` takes flags for each clip, and gives probabilities [held clip, class].
        """
        self.held_out.extend(score(~held, held) for held in self.folds)

    @property
    def groups(self) -> np.ndarray:
        """A number for each clip's actor or scene."""
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(clip.group, len(numbers)) for clip in self.clips])


@dataclass(frozen=True, eq=False)
class HostedModel(Generic[L]):
    method: str
    classes: tuple[Label, ...]
    rate: Fraction
    window: int  # the frames in a usual training clip; 1 if all were stills
    parameters: dict[str, Any]  # the estimator's, to show; predictions do not depend on them
    learned: L

    def __post_init__(self) -> None:
        check_rate(self.rate)
        check_range("window", self.window, 1, MAX_WINDOW)
        count = self.learned.class_count
        if not is_uniform(self.classes) or not len(self.classes) == len(set(self.classes)) == count:
            raise ValueError(f"there must be {count} different classes, of one type")

    def to_archive(self) -> Archive:
        learned, arrays = pack(self.learned)
        settings = {
            "classes": list(self.classes),
            "rate": [self.rate.numerator, self.rate.denominator],
            "window": self.window,
            "parameters": self.parameters,
            "learned": learned,
        }
        return Archive(self.method, settings, arrays)


class HostedClassifier(ProbableClassifier, Generic[L]):
    """A method says what to extract, how to learn from it, and how to score one clip.

    Its constructor also takes `rate`, `seed`, `jobs` and `verbose`, as `Recognizer` does.
    """

    learned_type: ClassVar[type]
    unsaved_parameters: ClassVar[tuple[str, ...]] = ()  # kept out of the model file
    mirror: bool | Literal["auto"] = "auto"

    model_: HostedModel[L]

    @abstractmethod
    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        """What `_learn` will ask of this clip, so that it is extracted ahead and in parallel."""

    @abstractmethod
    def _learn(self, lesson: Lesson) -> L:
        """Runs with BLAS on one thread. The result must not depend on `jobs`."""

    @abstractmethod
    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        """For each class, from `model_` alone. None if the clip gave nothing to judge."""

    def _check_ready(self) -> None:
        """Raise, once, an EdedError that every clip would."""

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        """The events in one unbroken run of frames. A method that locates actions replaces it."""
        model = self.model_
        return window_events(
            frames,
            lambda clip: self._probabilities(checked(clip)),
            model.classes,
            model.window,
            live,
        )

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        settings, estimator = archive.settings, cls(**cpu_only(archive, path, options))
        with reading_settings(path):
            if not isinstance(settings["classes"], list):
                raise ValueError("classes must be a list")
            numerator, denominator = settings["rate"]
            model: HostedModel[L] = HostedModel(
                cls.method,
                tuple(settings["classes"]),
                Fraction(numerator, denominator),
                settings["window"],
                dict(settings["parameters"]),
                unpack(cls.learned_type, settings["learned"], archive.arrays),
            )
            estimator.model_ = model
            known = estimator._stored_parameters().keys() & model.parameters.keys()
            estimator.set_params(rate=model.rate, **{key: model.parameters[key] for key in known})
            estimator.check_parameters()
        return estimator

    @property
    def from_stills(self) -> bool:  # type: ignore[override]
        return self.model_.window == 1

    def prepare(self, clips: Clips) -> list[DescribedClip]:
        """Read clips once, for many calls of `fit` and `predict`. Nothing is learned from them."""
        return self._describe(clips, self._rate())[0]

    def fit(self, clips: Clips, labels: Iterable[int | str]) -> Self:
        return self.fit_lesson(self._lesson(clips, labels, self._rate()))

    def fit_lesson(self, lesson: Lesson) -> Self:
        """As `fit`, for clips that have been read and checked."""
        with one_blas_thread():
            # As if saved and loaded: the order of an array in memory affects its sums.
            learned: L = unpack(self.learned_type, *pack(self._learn(lesson)))
        self.model_ = HostedModel(
            self.method,
            lesson.classes,
            lesson.rate,
            _usual_frames(lesson),
            self._stored_parameters(),
            learned,
        )
        return self

    def label_each(
        self, clips: Sequence[Clip | DescribedClip]
    ) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""
        check_is_fitted(self)
        self._check_ready()
        outcomes = attempt_each(
            self._label, clips, "Recognising", jobs=self.jobs, progress=self.verbose
        )
        with one_blas_thread(), closing(outcomes):
            yield from outcomes

    def detect(self, video: Clip | DescribedClip) -> Iterator[Event]:
        """Stream the actions in a video of any length."""
        check_is_fitted(self)
        return self._running(
            [timed_frames(source_of(self._taken(video)), self.model_.rate)], live=False
        )

    def watch(self, connections: Iterable[Iterable[Timed]]) -> Iterator[Event]:
        """As `detect`, for runs of live (seconds, frame) at `frame_rate`."""
        check_is_fitted(self)
        return self._running(checked_connections(connections), live=True)

    def _running(self, connections: Iterable[Iterable[Timed]], live: bool) -> Iterator[Event]:
        with one_blas_thread():
            for frames in connections:
                yield from self._events(frames, live)

    def _label(self, clip: Clip | DescribedClip) -> Prediction:
        model, described = self.model_, checked(self._taken(clip))
        found = self._probabilities(described) if self._moves(described, model.rate) else None
        if found is None:
            label = next(filter(is_none, model.classes), None)
            return Prediction(label, {name: float(name == label) for name in model.classes})
        scores = dict(zip(model.classes, found.tolist(), strict=True))
        return Prediction(model.classes[found.argmax()], scores)

    def _lesson(self, clips: Clips, labels: Iterable[int | str], rate: Fraction | None) -> Lesson:
        listed = as_list(clips)
        classes, targets = encode_labels(labels, len(listed))
        described, rate = self._describe(listed, rate)
        moving = np.array([self._moves(clip, rate) for clip in described])
        none, used = clips_to_learn(described, moving, classes, targets)
        return Lesson([described[index] for index in used], targets[used], classes, none, rate)

    def _describe(
        self, clips: Clips, rate: Fraction | None
    ) -> tuple[list[DescribedClip], Fraction]:
        def read(clip: DescribedClip, rate: Fraction) -> None:
            if not clip.is_still:
                clip.steps(_MOTION, rate)
            for recipe in self._recipes(clip):
                clip.extract(recipe, rate)

        self.check_parameters()
        self._check_ready()
        taken = self._listed(clips)
        with one_blas_thread():
            return describe(taken, read, rate, jobs=self.jobs, progress=self.verbose)

    def _handed(self, lesson: Lesson) -> np.ndarray:
        """For each class, whether to learn it without mirrored copies."""
        mirror, rate = self._mirror(), lesson.rate
        # Stills have no motion to judge, so a class of nothing else is mirrored only on request.
        handed = np.full(len(lesson.classes), not mirror)
        videos = [n for n, clip in enumerate(lesson.clips) if not clip.is_still]
        if videos:
            filmed, targets = np.unique(lesson.targets[videos], return_inverse=True)
            clips = (lesson.clips[n] for n in videos)
            steps = (clip.steps(moving_view(clip, rate) or _MOTION, rate) for clip in clips)
            handed[filmed] = find_handed(steps, targets, lesson.groups[videos], mirror)
        return handed

    def _moves(self, clip: DescribedClip, rate: Fraction) -> bool:
        return clip.is_still or moving_view(clip, rate) is not None

    def _stored_parameters(self) -> dict[str, Any]:
        """Those that shape what is learned. A path is left out: it tells of this machine."""
        values = {name: pack(value)[0] for name, value in self.get_params(deep=False).items()}
        skipped = {"jobs", "verbose", "rate", *self.unsaved_parameters}
        return {name: value for name, value in values.items() if name not in skipped}


def moving_view(clip: DescribedClip, rate: Fraction) -> Config | None:
    """The first size at which a video shows motion."""
    views = motion_views((clip.info.width, clip.info.height))
    return next((view for view in views if clip.moves(view, rate)), None)


def _usual_frames(lesson: Lesson) -> int:
    lengths = [
        len(clip.steps(_MOTION, lesson.rate)) * c.FRAMES_PER_STEP + 1
        for clip in lesson.clips
        if not clip.is_still
    ]
    return min(median_low(lengths or [1]), MAX_WINDOW)
