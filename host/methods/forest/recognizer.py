"""The vocabulary forest, as a scikit-learn classifier."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from eded.host.archive import Archive
from eded.host.dataset.labels import is_none
from eded.host.detection.events import Event
from eded.host.features import Run
from eded.host.features.boxes import corners_of, to_box
from eded.host.features.prepared import PreparedClip, source_of
from eded.host.features.regions.actors import figure_box
from eded.host.features.regions.extractor import Regions, steps_of
from eded.host.features.regions.steps import Step
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import AnyClip, ClipClassifier
from eded.host.methods.forest import Options
from eded.host.methods.forest.events import Tracker
from eded.host.methods.forest.learning import Learner
from eded.host.methods.forest.model import ForestModel, added
from eded.host.methods.forest.voting import within
from eded.host.video import Still, Timed, read_frames


class ForestRecognizer(Options, ClipClassifier[ForestModel]):
    """Local features find their neighbours in kd-trees, which vote for class, place and scale.

    It finds several actors at once, and learns from videos, stills or both.
    """

    model_type = ForestModel
    takes_stills = True

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        forest = super().from_archive(archive, path, **options)
        return forest if forest.model_.extractor.matching else forest.set_params(motion="flow")

    def detect(self, video: AnyClip) -> Iterator[Event]:
        """Stream the actions in a video, or give that of a still, with the box of its figure."""
        if isinstance(still := source_of(self._taken(video)), Still):
            return self._in_still(still)
        return super().detect(video)

    def _extractors(self) -> list[Regions]:
        return [Regions(tuple(dict.fromkeys(self.detectors)), bool(self.stabilise))]

    def _learn(self, training: TrainingSet) -> ForestModel:
        return Learner(training, self._extractors()[0], self).learn()

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        model = self.model_
        runs = clip.runs(model.extractor, model.rate)
        steps = map(_on_figure, runs) if clip.is_still else steps_of(runs)
        evidence = added(one for step in steps for one in model.actors(step, still=clip.is_still))
        return model.probabilities(evidence) if evidence else None

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return Tracker(self.model_, live).of_frames(frames)

    def _in_still(self, still: Still) -> Iterator[Event]:
        (said,) = self.predictions([still])
        if said.label is not None and not is_none(said.label):
            picture = next(read_frames(still, self.frame_rate))
            box = to_box(corners_of(figure_box(picture)).round().tolist(), picture.shape[::-1])
            yield Event(said.label, 0.0, 0.0, said.scores[said.label], box, ((0.0, box),))


def _on_figure(run: Run) -> Step:
    """A still's step without its scenery, which would outvote the actor if training had it too."""
    (step,) = steps_of([run])
    inside = within(step.poses.regions, run["actors"][0])
    return Step(step.moves, step.poses[inside]) if inside.any() else step
