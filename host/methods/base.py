"""The one estimator, which every method extends."""

import os
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from inspect import cleandoc
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError, EdedWarning
from eded.golden.config import Config
from eded.host.archive import Archive, damaged
from eded.host.backends import DEFAULT_BACKEND
from eded.host.dataset.labels import NONE, Label, encode_labels
from eded.host.detection.events import Event
from eded.host.detection.windows import window_events
from eded.host.features import Extractor
from eded.host.features.prepared import PreparedClip, checked, prepare_clips, source_of, steps_for
from eded.host.learning.training import TrainingSet, group_numbers
from eded.host.methods.options import CommonOptions
from eded.host.model.envelope import Envelope, Prediction
from eded.host.model.packed import PackedModel
from eded.host.runtime.batch import all_or_faults
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip, Still, Timed, timed_frames
from eded.host.video.frames import checked_frames
from eded.host.video.images import is_image

M = TypeVar("M", bound=Envelope)
AnyClip = Clip | PreparedClip | Sequence[np.ndarray]
Clips = Iterable[AnyClip]

_ATTRIBUTES = """
Attributes
----------
model_
    All that was learned, which is what `save` writes.
classes_
    The labels, sorted.
handed_
    The classes that were learned without mirrored copies.
no_action_
    What `predict` gives a clip with no motion or no known action.
"""


class ClipClassifier(
    CommonOptions, ClassifierMixin, TransformerMixin, BaseEstimator, Generic[M], metaclass=ABCMeta
):
    """A method says what to extract, how to learn from it, and how to score one clip.

    A clip is a path, an `Excerpt`, a uint8 array in grey or RGB, or a list of such frames.
    """

    model_type: ClassVar[type[Any]]
    takes_stills: ClassVar[bool] = False  # whether images can stand in for clips
    _lowest_rate: ClassVar[float] = 0  # clips that are slower are read at twice their rate

    # scikit-learn would take these for metadata, since they are not called X and y.
    __metadata_request__fit: ClassVar = {"clips": UNUSED, "labels": UNUSED}
    __metadata_request__score: ClassVar = {"clips": UNUSED, "labels": UNUSED}

    model_: M

    def __init_subclass__(cls, **more: Any) -> None:
        super().__init_subclass__(**more)
        listed = "".join(
            f"{each.name} : default={each.default!r}\n    {each.help}\n" for each in cls.declared()
        )
        summary, _, attributes = cleandoc(cls.__doc__ or "").partition("\nAttributes\n----------\n")
        parameters = f"Parameters\n----------\n{listed}"
        cls.__doc__ = f"{summary.strip()}\n\n{parameters}{_ATTRIBUTES}{attributes}"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    # What a method provides.

    @abstractmethod
    def _extractors(self) -> Sequence[Extractor]:
        """What `_learn` will ask of each clip, so that it is extracted ahead and in parallel."""

    @abstractmethod
    def _learn(self, training: TrainingSet) -> M:
        """Runs with BLAS on one thread. The result must not depend on `jobs`."""

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        """Each class's probability, from `model_` alone. None if the clip gave nothing to judge."""
        raise NotImplementedError

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        """The events in one unbroken run of frames. A method that locates actions replaces it."""
        assert isinstance(self.model_, PackedModel)
        return window_events(frames, lambda clip: self._scores(checked(clip)), self.model_, live)

    def _front_end(self) -> Config | None:
        """If the method sees clips only as the patches of one front end, its settings."""
        return None

    def _check_ready(self) -> None:
        """Raise, once, an EdedError that every clip would."""

    # Training.

    def prepare(self, clips: Clips) -> list[PreparedClip]:
        """Read clips once, for many calls of `fit` and `predict`. Nothing is learned from them."""
        return self._prepare(clips, self._rate())[0]

    def fit(self, clips: Clips, labels: Iterable[Label], groups: Any = None) -> Self:
        """`groups` are each clip's actor or scene. By default, files' names tell them."""
        return self._fit(self._training_set(clips, labels, groups))

    def fit_out_of_fold(self, training: TrainingSet, folds: list[np.ndarray]) -> list[np.ndarray]:
        """Fit, and give the `confidences` of the clips that each fold flags, as if new."""
        self.prepare(training.clips)
        self._fit(training)
        quiet = clone(self).set_params(verbose=False)
        with warnings.catch_warnings(action="ignore", category=EdedWarning):  # said once already
            return [quiet._fit(training[~held]).confidences(training[held].clips) for held in folds]

    def _prepare(self, clips: Clips, rate: Fraction | None) -> tuple[list[PreparedClip], Fraction]:
        self.check_parameters()
        self._check_ready()
        listed = self._listed(clips)
        extractors = [*self._extractors(), steps_for(self._front_end() or Config())]
        with one_blas_thread():
            return prepare_clips(listed, extractors, rate, self.workers, self._lowest_rate)

    def _training_set(
        self, clips: Clips, labels: Iterable[Label], groups: Any = None, known: M | None = None
    ) -> TrainingSet:
        """With the classes and the rate of a `known` model, if it is to be added to."""
        listed = self._listed(clips)
        classes, targets = encode_labels(labels, len(listed), known.classes if known else ())
        if groups is not None and len(groups := list(groups)) != len(listed):
            raise EdedError(f"got {len(listed)} clips and {len(groups)} groups; give one for each")
        prepared, rate = self._prepare(listed, known.rate if known else self._rate())
        numbers = group_numbers(groups or (clip.group for clip in prepared))
        return TrainingSet(prepared, targets, numbers, classes, rate)

    def _screened(self, training: TrainingSet) -> TrainingSet:
        return replace(training, front_end=self._front_end()).without_motionless()

    def _fit(self, training: TrainingSet) -> Self:
        with one_blas_thread():
            return self._adopt(self._learn(self._screened(training)))

    def _adopt(self, model: M) -> Self:
        is_packed = isinstance(model, PackedModel)
        self.model_ = model.reloaded(self._saved_options()) if is_packed else model  # type: ignore[attr-defined]
        return self

    # What was learned.

    @property
    def method(self) -> str:
        return self.model_type.method

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.model_.classes)

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.handed)]

    @property
    def no_action_(self) -> Label:
        """The class `none`, even if there is no such class. Among integers it is -1, or less."""
        first = min(self.model_.classes)
        return (self.model_.none_label or NONE) if isinstance(first, str) else min(first, 0) - 1

    @property
    def frame_rate(self) -> Fraction:
        return self.model_.rate

    @property
    def from_stills(self) -> bool:
        """Whether it learned from images alone, so that numbered ones are not a clip's frames."""
        return isinstance(self.model_, PackedModel) and self.model_.window == 1

    def save(self, path: str | os.PathLike[str]) -> None:
        self._fitted().save(path)

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        """The estimator that `save` wrote. `options` may set `backend`, `jobs` and `verbose`."""
        backend = options.pop("backend", DEFAULT_BACKEND)
        estimator = cls(**options)
        model = estimator.model_ = cls.model_type.from_archive(archive, path)
        known = {each.name for each in cls.declared() if each.saved} & model.options.keys()
        estimator.set_params(rate=model.rate, **{name: model.options[name] for name in known})
        try:
            if isinstance(model, PackedModel):  # the others show only what they have checked
                estimator.check_parameters()
        except (TypeError, ValueError) as error:
            raise damaged(path, error) from error
        if backend != DEFAULT_BACKEND:
            estimator._run_on(backend, path)
        return estimator

    def _run_on(self, backend: str, path: object) -> None:
        raise EdedError(
            f"{path}: a model of the method {self.method} runs only on the CPU; drop --backend"
        )

    def _saved_options(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in self.declared() if each.saved}

    def _fitted(self) -> M:
        check_is_fitted(self, "model_")
        return self.model_

    # Labelling clips.

    def label_each(self, clips: Clips) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""
        self._fitted()
        self._check_ready()
        with one_blas_thread():
            yield from self.workers.attempt(self._label, as_list(clips), "Recognising")

    def predictions(self, clips: Clips) -> list[Prediction]:
        listed = as_list(clips)
        return all_or_faults(self.label_each(listed), listed)

    def predict(self, clips: Clips) -> np.ndarray:
        """Each clip's class, or `no_action_`."""
        labels = [each.label for each in self.predictions(clips)]
        return np.array([self.no_action_ if label is None else label for label in labels])

    def scores(self, clips: Clips) -> np.ndarray:
        """[clip, class], where the highest wins."""
        rows = [list(each.scores.values()) for each in self.predictions(clips)]
        return np.array(rows).reshape(len(rows), len(self.classes_))

    def confidences(self, clips: Clips) -> np.ndarray:
        """`scores` on a scale that all of the method's models share."""
        return self.scores(clips)

    def transform(self, clips: Clips) -> np.ndarray:
        """`confidences`, as features for the next step of a `Pipeline`."""
        return self.confidences(clips)

    def fit_transform(self, clips: Clips, labels: Iterable[Label], **more: Any) -> np.ndarray:
        """As scikit-learn's, but the clips may come from an iterator."""
        return self.fit(listed := as_list(clips), labels, **more).transform(listed)

    def predict_proba(self, clips: Clips) -> np.ndarray:
        """[clip, class]: each class's probability, given that the clip is of one of them."""
        shares = self.confidences(clips).clip(0) + 1e-300  # those of a still clip may all be 0
        return shares / shares.sum(axis=1, keepdims=True)

    def decision_function(self, clips: Clips) -> np.ndarray:
        """`scores` as scikit-learn wants them: floats, and for two classes the second's lead."""
        scores = self.scores(clips).astype(float)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, clips: Clips, labels: Iterable[Label], sample_weight: Any = None) -> float:
        """The share of clips labelled rightly."""
        return super().score(clips, list(labels), sample_weight)

    def _label(self, clip: AnyClip) -> Prediction:
        model, prepared = self.model_, self._checked(clip)
        moves = prepared.is_still or prepared.moving_view(model.rate, model.front_end)
        if moves and (scores := self._scores(prepared)) is not None:
            return model.prediction(model.classes[scores.argmax()], scores)
        return model.prediction(model.none_label, model.none.astype(float))

    # Finding events.

    def detect(self, video: AnyClip) -> Iterator[Event]:
        """Stream the actions in a video of any length, in order of their start."""
        frames = timed_frames(source_of(self._taken(video)), self._fitted().rate)
        return self._streamed([frames], live=False)

    def watch(self, connections: Iterable[Iterable[Timed]]) -> Iterator[Event]:
        """As `detect`, for unbroken runs of live (seconds, frame) at `frame_rate`."""
        self._fitted()
        return self._streamed(map(checked_frames, connections), live=True)

    def _streamed(self, connections: Iterable[Iterable[Timed]], live: bool) -> Iterator[Event]:
        with one_blas_thread():
            for frames in connections:
                yield from self._events(frames, live)

    # Taking clips.

    def _listed(self, clips: Clips) -> list[Clip | PreparedClip]:
        return list(map(self._taken, as_list(clips)))

    def _checked(self, clip: AnyClip) -> PreparedClip:
        return checked(self._taken(clip))

    def _taken(self, clip: Any) -> Clip | PreparedClip:
        """An image's path or a single grey picture is a still, if this method takes them."""
        if isinstance(clip, list | tuple):
            if len({np.shape(frame) for frame in clip}) != 1:
                raise EdedError("array clip: a list of frames must hold pictures of one size")
            return np.array(clip)
        if not self.takes_stills:
            if isinstance(source := source_of(clip), Still):
                raise EdedError(f"{source}: the method {self.method} needs video, not a still")
            return clip
        if isinstance(clip, str | os.PathLike) and is_image(Path(clip)) and Path(clip).is_file():
            return Still(Path(clip))
        return Still(clip) if isinstance(clip, np.ndarray) and clip.ndim == 2 else clip


def as_list(clips: Any) -> list[Any]:
    is_video = isinstance(clips, np.ndarray) and (clips.ndim == 3 or clips.shape[3:] == (3,))
    if is_video or isinstance(clips, str | os.PathLike):
        raise EdedError("expected a list of clips; put a single clip in a list: [clip]")
    return list(clips)
