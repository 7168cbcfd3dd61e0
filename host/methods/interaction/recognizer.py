"""Actions with objects, learned from class labels alone (Prest, Schmid, Ferrari and others)."""

import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import get_args

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError, EdedWarning
from eded.host.dataset.labels import Label, is_none
from eded.host.detection.events import Box, Event
from eded.host.features.cache import Recipe
from eded.host.features.pairs.extractor import Pairs
from eded.host.features.people.extractor import People
from eded.host.features.people.weights import check_detector
from eded.host.features.prepared import DescribedClip, checked, source_of
from eded.host.live.frames import Timed
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.methods.interaction.cues import CUES, IMPERSONAL_CUES, STILL_CUES
from eded.host.methods.interaction.events import shot_events, to_box, view_event
from eded.host.methods.interaction.learning import Candidates, Learner
from eded.host.methods.interaction.model import InteractionModel, cue_vectors
from eded.host.methods.interaction.objects import Sighting
from eded.host.methods.interaction.views import Pair, View
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip
from eded.host.video.frames import timed_frames

_NEED_VIDEO = "the model's cues need video"


@dataclass(frozen=True)
class FoundObject:
    label: Label
    score: float  # from 0 to 1; above a half, the object is more likely there than not
    box: Box


@dataclass(frozen=True, eq=False)
class Chosen:
    """The object that training chose in one of its clips."""

    clip: Clip
    label: Label
    pair: Pair


class InteractionRecognizer(HostedClassifier[InteractionModel]):
    """Learns which object each action involves, and how it sits and moves beside the person.

    Clips may be videos, stills or both. After `fit`, `chosen_` lists each clip's object.
    """

    method = "interaction"
    learned_type = InteractionModel
    takes_stills = True

    def __init__(
        self,
        *,
        cues: Sequence[str] = CUES,
        candidates: Candidates = "tubes",
        key_rate: float = People.key_rate,
        rate: Fraction | float | None = None,
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.cues = cues
        self.candidates = candidates
        self.key_rate = key_rate
        self.rate = rate
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @property
    def handed_(self) -> np.ndarray:
        """Every class, since this method never mirrors."""
        return self.classes_

    def check_parameters(self) -> None:
        super().check_parameters()
        People(self.key_rate)
        if not self.cues or not set(self.cues) <= set(CUES):
            raise ValueError(f"cues must be a list from {', '.join(CUES)}, not {self.cues!r}")
        if self.candidates not in get_args(Candidates):
            raise ValueError(f"candidates must be tubes, windows or both, not {self.candidates!r}")

    def cue_scores(self, clip: Clip | DescribedClip) -> dict[str, np.ndarray]:
        """Each cue's vote for each class. The softmax of their sum is `scores`."""
        check_is_fitted(self)
        with one_blas_thread():
            return self.model_.learned.margins(self._vectors(checked(self._taken(clip))))

    def find_objects(self, image: Clip | DescribedClip) -> list[FoundObject]:
        """Each class's object where it is likeliest in a still, best first. People play no part."""
        check_is_fitted(self)
        still = checked(self._taken(image))
        if not still.is_still:
            raise EdedError(f"{still.info.name}: not a still; use `detect` for video")
        return self._objects_in(self._view_of(still))

    def detect(self, video: Clip | DescribedClip) -> Iterator[Event]:
        """Stream the actions in a video, or give that of a still, with the person and the object.

        A still that lacks a person gives an event for each object in it instead.
        """
        check_is_fitted(self)
        clip, rate = checked(self._taken(video)), self.model_.rate
        if clip.is_still:
            return iter(self._in_still(clip))
        return self._running([timed_frames(source_of(clip), rate, colour=True)], live=False)

    def _check_ready(self) -> None:
        check_detector()

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return [Pairs(People(float(self.key_rate)), clip.cache)]

    def _learn(self, lesson: Lesson) -> InteractionModel:
        people, cues = People(float(self.key_rate)), [cue for cue in CUES if cue in self.cues]
        views = partial(_views, people=people, rate=lesson.rate)
        model, pairs = Learner(lesson, views, self.candidates, self.seed).learn(people, cues)
        self.chosen_ = []
        for clip, target, pair in zip(lesson.clips, lesson.targets, pairs, strict=True):
            self.chosen_.append(Chosen(clip.source, lesson.classes[target], pair))
            if model.needs_person and pair.nobody and not lesson.none[target]:
                _warn_of_nobody(clip.info.name, "the whole picture stands in for one")
        if not model.needs_person:
            _warn_of_nobody("most clips", "the whole picture stands in for one")
        return model

    def _probabilities(self, clip: DescribedClip) -> np.ndarray:
        return self.model_.learned.probabilities(self._vectors(clip))

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        model = self.model_
        shots = model.learned.people.shots(frames, model.rate)
        return shot_events(shots, model.learned, model.classes, live)

    def _vectors(self, clip: DescribedClip) -> dict[str, np.ndarray]:
        learned, empty = self.model_.learned, []

        def sighted() -> Iterator[tuple[View, Sighting]]:
            for view in _views(clip, learned.people, self.model_.rate):
                empty.append(view.nobody)
                yield view, learned.objects.sight(view)

        vectors = cue_vectors(sighted())
        if learned.needs_person and all(empty):
            vectors = {cue: vectors[cue] for cue in IMPERSONAL_CUES}
            self._check_cues(clip, vectors, "no person found, and the model's cues need one")
            _warn_of_nobody(clip.info.name, "judged by its scene and objects alone")
        self._check_cues(clip, vectors, _NEED_VIDEO)
        return vectors

    def _check_cues(self, clip: DescribedClip, given: Container[str], cause: str) -> None:
        if not any(cue.name in given for cue in self.model_.learned.cues):
            raise EdedError(f"{clip.info.name}: {cause}; train with more cues")

    def _view_of(self, still: DescribedClip) -> View:
        with one_blas_thread():
            (view,) = _views(still, self.model_.learned.people, self.model_.rate)
        return view

    def _in_still(self, still: DescribedClip) -> list[Event]:
        model, view = self.model_, self._view_of(still)
        if view.nobody and model.learned.needs_person:
            _warn_of_nobody(still.info.name, "looking for objects alone")
            return [
                Event(
                    found.label, 0.0, 0.0, found.score, found.box, object_track=((0.0, found.box),)
                )
                for found in self._objects_in(view)
                if found.score >= 0.5
            ]
        self._check_cues(still, STILL_CUES, _NEED_VIDEO)
        event = view_event(view, model.learned, model.classes, 0.0, 0.0)
        return [event] if event else []

    def _objects_in(self, view: View) -> list[FoundObject]:
        learned = self.model_.learned
        scores = expit(learned.objects.scores(view) - learned.thresholds)
        found = [
            FoundObject(label, float(own.max()), to_box(view.run["objects"][own.argmax(), 0]))
            for label, own in zip(self.model_.classes, scores.T, strict=True)
            if not is_none(label)
        ]
        return sorted(found, key=lambda each: -each.score)


def _views(clip: DescribedClip, people: People, rate: Fraction) -> Iterator[View]:
    return map(View, clip.runs(Pairs(people, clip.cache), rate))


def _warn_of_nobody(name: str, outcome: str) -> None:
    warnings.warn(f"{name}: no person found; {outcome}", EdedWarning, stacklevel=2)
