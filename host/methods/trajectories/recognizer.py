"""Improved dense trajectories, as a scikit-learn classifier."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import compress
from typing import Any, Literal, Self, get_args

import numpy as np

from eded.errors import EdedError
from eded.host.archive import Archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.encoding.trajectories import Encoder, Encoding, learn_encoder
from eded.host.features.cache import Recipe
from eded.host.features.prepared import DescribedClip
from eded.host.features.trajectories.extractor import FedTrajectories, Flow, Tracker, Trajectories
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.methods.trajectories.classifier import Classifier

DESCRIPTORS = {"shape": ["shape"], "hog": ["hog"], "hof": ["hof"], "mbh": ["mbhx", "mbhy"]}

_MAX_WORDS = {"fisher": 512, "bag": 8192}


@dataclass(frozen=True, eq=False)
class TrajectoryModel:
    recipe: Trajectories
    encoder: Encoder
    classifier: Classifier

    def __post_init__(self) -> None:
        # Raises ValueError unless the classifier fits the encoder and the classes.
        self.classifier.probabilities(np.zeros((1, self.encoder.size), np.float32))

    @property
    def class_count(self) -> int:
        return len(self.classifier.known)


class TrajectoryRecognizer(HostedClassifier[TrajectoryModel]):
    """Learns actions from the points that move in a clip. Clips are as for `Recognizer`.

    descriptors: any of "shape", "hog", "hof" and "mbh".
    encoding: "fisher" with a linear SVM, or "bag" with a χ² one.
    words: the Gaussians or words for each descriptor. None suits the encoding.
    flow: "dis", "farneback", or "eded" for the default method's motion field.
    backend: what makes that motion field.
    tracker: "dense", or a baseline: "klt" or "sift".
    stabilise: whether the camera's motion is taken out.
    rate, mirror, seed, jobs, verbose: as for `Recognizer`.

    Fitting sets `model_`, `classes_` and `handed_`.
    """

    method = "trajectories"
    learned_type = TrajectoryModel
    unsaved_parameters = ("backend",)

    def __init__(
        self,
        *,
        descriptors: Sequence[str] = tuple(DESCRIPTORS),
        encoding: Encoding = "fisher",
        words: int | None = None,
        flow: Flow = Trajectories.flow,
        backend: str = DEFAULT_BACKEND,
        tracker: Tracker = "dense",
        stabilise: bool = True,
        rate: Fraction | float | None = None,
        mirror: bool | Literal["auto"] = "auto",
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.descriptors = descriptors
        self.encoding = encoding
        self.words = words
        self.flow = flow
        self.backend = backend
        self.tracker = tracker
        self.stabilise = stabilise
        self.rate = rate
        self.mirror = mirror
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        backend = options.pop("backend", DEFAULT_BACKEND)
        recognizer = super().from_archive(archive, path, **options)
        if backend != DEFAULT_BACKEND and recognizer.model_.learned.recipe.flow != "eded":
            raise EdedError(
                f"{path}: its flow runs only on the CPU; drop --backend, or train with --flow eded"
            )
        return recognizer.set_params(backend=backend)

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.learned.classifier.handed)]

    def check_parameters(self) -> None:
        super().check_parameters()
        for name, kind in (("encoding", Encoding), ("flow", Flow), ("tracker", Tracker)):
            if (value := getattr(self, name)) not in get_args(kind):
                raise ValueError(
                    f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}"
                )
        if not len(self.descriptors) or not set(self.descriptors) <= set(DESCRIPTORS):
            raise ValueError(
                f"descriptors must be some of {', '.join(DESCRIPTORS)}, not {self.descriptors!r}"
            )
        if self.words is not None:
            self._whole("words", 2, _MAX_WORDS[self.encoding], 2)
        if self.backend != DEFAULT_BACKEND and self.flow != "eded":
            raise ValueError("a backend makes only the flow eded; choose that flow too")

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return [self._fed(self._recipe())]

    def _learn(self, lesson: Lesson) -> TrajectoryModel:
        recipe = self._fed(self._recipe())
        # A still clip is `none` without the SVM, whose margins its empty vector would spoil.
        taught = np.array([self._is_followed(clip, recipe, lesson.rate) for clip in lesson.clips])
        clips = [partial(c.runs, recipe, lesson.rate) for c in compress(lesson.clips, taught)]
        if not clips:
            raise EdedError("clips: no point in any of them could be followed; try other clips")
        encoder = learn_encoder(
            clips,
            self._each,
            names=[n for kind, own in DESCRIPTORS.items() if kind in self.descriptors for n in own],
            encoding=self.encoding,
            words=self.words and int(self.words),
            seed=self.seed,
        )
        assert encoder is not None
        vectors, targets = np.empty((len(clips), encoder.size), np.float32), lesson.targets[taught]

        def encode(index: int) -> None:
            vectors[index] = encoder.encode(clips[index]())

        self._each(encode, range(len(vectors)), "Encoding")
        handed = self._handed(lesson)
        channels = len(encoder.channels) if self.encoding == "bag" else None

        def score(kept: np.ndarray, held: np.ndarray) -> np.ndarray:
            """The encoder uses no labels, so only the SVM need be learned again."""
            found, own = np.zeros((held.sum(), len(handed))), kept[taught]
            if own.any() and not own.all():
                fold = Classifier.fit(vectors[own], targets[own], handed, channels)
                found[taught[held]] = fold.probabilities(vectors[~own])
            return found

        lesson.hold_out(score)
        classifier = Classifier.fit(vectors, targets, handed, channels)
        return TrajectoryModel(self._recipe(), encoder, classifier)

    def _is_followed(self, clip: DescribedClip, recipe: Trajectories, rate: Fraction) -> bool:
        return self._moves(clip, rate) and any(len(run["times"]) for run in clip.runs(recipe, rate))

    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        learned = self.model_.learned
        vector = learned.encoder.encode(clip.runs(self._fed(learned.recipe), self.model_.rate))
        return learned.classifier.probabilities(vector[None])[0] if vector.any() else None

    def _recipe(self) -> Trajectories:
        return Trajectories(self.flow, self.tracker, bool(self.stabilise))

    def _fed(self, recipe: Trajectories) -> Trajectories:
        if self.backend == DEFAULT_BACKEND:
            return recipe
        return FedTrajectories(recipe.flow, recipe.tracker, recipe.camera, self.backend)
