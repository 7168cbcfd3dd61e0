"""Improved dense trajectories, as a scikit-learn classifier."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Literal, Self, get_args

import numpy as np

from eded.errors import EdedError
from eded.golden.config import check_range
from eded.host.archive import Archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.cache import Recipe
from eded.host.features.trajectories.recipe import FedTrajectories, Flow, Tracker, Trajectories
from eded.host.methods.described import DescribedClip
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.methods.trajectories.classifier import Classifier, handed_classes
from eded.host.methods.trajectories.encoder import Encoder, Encoding, learn_encoder

DESCRIPTORS = {"shape": ["shape"], "hog": ["hog"], "hof": ["hof"], "mbh": ["mbhx", "mbhy"]}

_MAX_WORDS = {"fisher": 512, "bag": 8192}


@dataclass(frozen=True, eq=False)
class TrajectoryModel:
    recipe: Trajectories
    encoder: Encoder
    classifier: Classifier

    def __post_init__(self) -> None:
        if self.classifier.size != self.encoder.size:
            raise ValueError("the classifier does not fit the encoder")
        self.classifier.probabilities(np.zeros((1, self.encoder.size), np.float32))

    @property
    def class_count(self) -> int:
        return self.classifier.class_count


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
    path_parameters = ("backend",)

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
            check_range("words", np.asarray(self.words).item(), 2, _MAX_WORDS[self.encoding], 2)
        if self.backend != DEFAULT_BACKEND and self.flow != "eded":
            raise ValueError("a backend makes only the flow eded; choose that flow too")

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return [self._fed(self._recipe())]

    def _learn(self, lesson: Lesson) -> TrajectoryModel:
        recipe = self._fed(self._recipe())
        encoder = learn_encoder(
            [partial(clip.runs, recipe, lesson.rate) for clip in lesson.clips],
            names=[n for kind, own in DESCRIPTORS.items() if kind in self.descriptors for n in own],
            encoding=self.encoding,
            words=self.words,
            seed=self.seed,
            jobs=self.jobs,
            progress=self.verbose,
        )
        if encoder is None:
            raise EdedError("clips: no point in any of them could be followed; try other clips")
        vectors = np.empty((len(lesson.clips), encoder.size), np.float32)

        def encode(index: int) -> None:
            vectors[index] = encoder.encode(lesson.clips[index].runs(recipe, lesson.rate))

        self._each(encode, range(len(vectors)), "Encoding")
        handed = handed_classes(vectors, lesson.targets, self._mirror())
        self.handed_ = np.array(lesson.classes)[handed]
        fit = partial(
            Classifier.fit,
            handed=handed,
            channels=len(encoder.channels) if self.encoding == "bag" else None,
        )
        # The encoder uses no labels, so only the SVM need be learned again.
        lesson.hold_out(
            lambda kept, held: fit(vectors[kept], lesson.targets[kept]).probabilities(vectors[held])
        )
        return TrajectoryModel(self._recipe(), encoder, fit(vectors, lesson.targets))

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
