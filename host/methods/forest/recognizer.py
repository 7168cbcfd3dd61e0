"""The vocabulary forest of Mikolajczyk and Uemura, as a scikit-learn classifier."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Literal

import numpy as np

from eded.host.detection.events import Event
from eded.host.features.cache import Recipe, Run
from eded.host.features.prepared import DescribedClip
from eded.host.features.regions.extractor import Regions, steps_of
from eded.host.features.regions.steps import Step
from eded.host.live.frames import Timed
from eded.host.methods.forest.events import events
from eded.host.methods.forest.learning import Learner
from eded.host.methods.forest.model import ForestModel, added
from eded.host.methods.forest.trees import MAX_POINTS, MAX_TREES
from eded.host.methods.forest.voting import within
from eded.host.methods.hosted import HostedClassifier, Lesson


class ForestRecognizer(HostedClassifier[ForestModel]):
    """Local features find their neighbours in kd-trees, which vote for class, place and scale.

    It finds several actors at once, and learns from videos, stills or both.

    decision: "votes" for the neighbours' votes, or "svm" for a χ² SVM on a bag of `words`.
    vocabulary: the most features that are kept of each kind, which bounds the model's size.
    trees: kd-trees over each vocabulary.
    detectors: some of "harris", "hessian", "mser" and "edges".
    stabilise: whether the camera's motion is removed.
    rate, mirror, seed, jobs, verbose: as for `Recognizer`.

    Fitting sets `model_`, `classes_` and `handed_`.
    """

    method = "forest"
    learned_type = ForestModel
    takes_stills = True

    def __init__(
        self,
        *,
        decision: Literal["votes", "svm"] = "votes",
        vocabulary: int = 100_000,
        trees: int = 4,
        words: int = 512,
        detectors: Sequence[str] = Regions.detectors,
        stabilise: bool = True,
        mirror: bool | Literal["auto"] = "auto",
        rate: Fraction | float | None = None,
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.decision = decision
        self.vocabulary = vocabulary
        self.trees = trees
        self.words = words
        self.detectors = detectors
        self.stabilise = stabilise
        self.mirror = mirror
        self.rate = rate
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.learned.handed)]

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.decision not in ("votes", "svm"):
            raise ValueError(f"decision must be 'votes' or 'svm', not {self.decision!r}")
        self._whole("vocabulary", 1000, MAX_POINTS // 2)
        self._whole("trees", 1, MAX_TREES)
        self._whole("words", 2, 4096)
        self._regions()

    def idle_parameters(self) -> dict[str, str]:
        return {} if self.decision == "svm" else {"words": "--decision svm"}

    def _regions(self) -> Regions:
        if isinstance(self.detectors, str):
            raise ValueError(f"detectors must be a list of names, not {self.detectors!r}")
        if not isinstance(self.stabilise, bool):
            raise ValueError(f"stabilise must be True or False, not {self.stabilise!r}")
        return Regions(tuple(self.detectors), self.stabilise)

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return [self._regions()]

    def _learn(self, lesson: Lesson) -> ForestModel:
        return Learner(
            lesson,
            self._regions(),
            size=int(self.vocabulary),
            trees=int(self.trees),
            words=int(self.words) if self.decision == "svm" else None,
            handed=self._handed(lesson),
            seed=int(self.seed),
            each=self._each,
        ).learn()

    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        learned = self.model_.learned
        runs = clip.runs(learned.recipe, self.model_.rate)
        steps = map(_on_figure, runs) if clip.is_still else steps_of(runs)
        evidence = added(
            sighting for step in steps for sighting in learned.sightings(step, still=clip.is_still)
        )
        return learned.probabilities(evidence) if evidence else None

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return events(frames, self.model_, live)


def _on_figure(run: Run) -> Step:
    """A still's step without its scenery, which would outvote the actor if training had it too."""
    (step,) = steps_of([run])
    own = within(step.poses.regions, run["actors"][0])
    return Step(step.moves, step.poses[own]) if own.any() else step
