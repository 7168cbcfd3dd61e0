"""Actions with objects, learned from class labels alone (Prest, Schmid, Ferrari and others)."""

import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from eded.errors import EdedError, EdedWarning
from eded.host.dataset.labels import Label, is_none
from eded.host.detection.builder import EventBuilder
from eded.host.detection.events import Event
from eded.host.features.boxes import Box, corners_of, to_box
from eded.host.features.pairs.extractor import Pairs
from eded.host.features.people.shots import People
from eded.host.features.people.weights import DETECTOR, ENCODER
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import AnyClip, ClipClassifier
from eded.host.methods.interaction import Options
from eded.host.methods.interaction.cues import IMPERSONAL_CUES, STILL_CUES
from eded.host.methods.interaction.events import detection_in, shot_events
from eded.host.methods.interaction.learning import Learner
from eded.host.methods.interaction.model import InteractionModel, cue_vectors
from eded.host.methods.interaction.objects import ObjectMatches
from eded.host.methods.interaction.views import Pair, View, views_of
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip, Timed, timed_frames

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


class InteractionRecognizer(Options, ClipClassifier[InteractionModel]):
    """Learns which object each action involves, and how it sits and moves beside the person.

    Clips may be videos, stills or both.

    Attributes
    ----------
    chosen_
        The object that training chose in each clip. It is not saved.
    """

    model_type = InteractionModel
    takes_stills = True

    def check_parameters(self) -> None:
        super().check_parameters()
        People(self.key_rate)

    def cue_scores(self, clip: AnyClip) -> dict[str, np.ndarray]:
        """Each cue's vote for each class. The softmax of their sum is `scores`."""
        with one_blas_thread():
            return self._fitted().margins(self._vectors(self._checked(clip)))

    def find_objects(self, image: AnyClip) -> list[FoundObject]:
        """Each class's object where it is likeliest in a still, best first. It needs no person."""
        if not (still := self._checked(image)).is_still:
            raise EdedError(f"{still.info.name}: not a still; use `detect` for video")
        return self._objects_in(self._view_of(still))

    def detect(self, video: AnyClip) -> Iterator[Event]:
        """Stream the actions in a video, or give that of a still, with the person and the object.

        A still that lacks a person gives an event for each object in it instead.
        """
        rate, clip = self._fitted().rate, self._checked(video)
        if clip.is_still:
            return iter(self._in_still(clip))
        return self._streamed([timed_frames(clip.source, rate, colour=True)], live=False)

    def _check_ready(self) -> None:
        DETECTOR.check()
        if self.candidates == "regions":
            ENCODER.check()

    def _extractors(self) -> Sequence[Pairs]:
        return [Pairs(People(float(self.key_rate)), self.candidates == "regions")]

    def _learn(self, training: TrainingSet) -> InteractionModel:
        model, pairs = Learner(training, self, *self._extractors()).learn()
        self.chosen_ = []
        for clip, target, pair in zip(training.clips, training.targets, pairs, strict=True):
            self.chosen_.append(Chosen(clip.source, training.classes[target], pair))
            if model.needs_person and pair.nobody and not training.none[target]:
                _warn_of_nobody(clip.info.name, "the whole picture stands in for one")
        if not model.needs_person:
            _warn_of_nobody("most clips", "the whole picture stands in for one")
        return model

    def _scores(self, clip: PreparedClip) -> np.ndarray:
        return self.model_.probabilities(self._vectors(clip))

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return shot_events(frames, self.model_, live)

    def _vectors(self, clip: PreparedClip) -> dict[str, np.ndarray]:
        model, empty = self.model_, []

        def matched() -> Iterator[tuple[View, ObjectMatches]]:
            for view in views_of(clip, model.extractor, model.rate):
                empty.append(view.nobody)
                yield view, model.objects.match(view)

        vectors = cue_vectors(matched())
        if model.needs_person and all(empty):
            vectors = {cue: vectors[cue] for cue in IMPERSONAL_CUES}
            self._check_cues(clip, vectors, "no person found, and the model's cues need one")
            _warn_of_nobody(clip.info.name, "judged by its scene and objects alone")
        self._check_cues(clip, vectors, _NEED_VIDEO)
        return vectors

    def _check_cues(self, clip: PreparedClip, given: Container[str], cause: str) -> None:
        if not any(cue.name in given for cue in self.model_.cues):
            raise EdedError(f"{clip.info.name}: {cause}; train with more cues")

    def _view_of(self, still: PreparedClip) -> View:
        with one_blas_thread():
            (view,) = views_of(still, self._fitted().extractor, self.model_.rate)
        return view

    def _in_still(self, still: PreparedClip) -> Iterable[Event]:
        model, view = self.model_, self._view_of(still)
        if view.nobody and model.needs_person:
            _warn_of_nobody(still.info.name, "looking for objects alone")
            sure = (each for each in self._objects_in(view) if each.score >= 0.5)
            return [
                Event(f.label, 0.0, 0.0, f.score, f.box, object_track=((0.0, f.box),)) for f in sure
            ]
        self._check_cues(still, STILL_CUES, _NEED_VIDEO)
        builder = EventBuilder[np.ndarray](model.classes, pause=0, live=False)
        return builder.events([(0.0, [detection_in(view, model, 0.0, 0.0)])])

    def _objects_in(self, view: View) -> list[FoundObject]:
        model, corners = self.model_, corners_of(view.run["objects"][:, 0])
        scores = expit(model.objects.scores(view) - model.thresholds)
        found = [
            FoundObject(label, float(column.max()), to_box(corners[view.outline(column.argmax())]))
            for label, column in zip(model.classes, scores.T, strict=True)
            if not is_none(label)
        ]
        return sorted(found, key=lambda each: -each.score)


def _warn_of_nobody(name: str, outcome: str) -> None:
    warnings.warn(f"{name}: no person found; {outcome}", EdedWarning, stacklevel=2)
