"""Improved dense trajectories, as a scikit-learn classifier."""

from fractions import Fraction
from functools import partial

import numpy as np

from eded.errors import EdedError
from eded.golden.config import check_range
from eded.host.backends import DEFAULT_BACKEND
from eded.host.encoding.trajectories import learn_encoder
from eded.host.features.prepared import PreparedClip
from eded.host.features.trajectories.descriptors import CHANNELS
from eded.host.features.trajectories.extractor import FedTrajectories, Trajectories
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import ClipClassifier
from eded.host.methods.options import plain
from eded.host.methods.trajectories import Options
from eded.host.methods.trajectories.model import Classifier, TrajectoryModel

_MAX_GAUSSIANS = 512


class TrajectoryRecognizer(Options, ClipClassifier[TrajectoryModel]):
    """Learns actions from the paths of the points that move in a clip."""

    model_type = TrajectoryModel

    def check_parameters(self) -> None:
        if self.words is not None and self.encoding == "fisher":
            check_range("words", plain(self.words), 2, _MAX_GAUSSIANS, 2)
        super().check_parameters()  # whose range of words is that of a bag
        if self.backend != DEFAULT_BACKEND and self.flow != "eded":
            raise ValueError("a backend makes only the flow eded; choose that flow too")

    def fit_out_of_fold(self, training: TrainingSet, folds: list[np.ndarray]) -> list[np.ndarray]:
        """The encoder uses no labels, so only the SVM is learned again."""
        model, scores = self._learn_with_folds(training, folds)
        self._adopt(model)
        return scores

    def _extractors(self) -> list[Trajectories]:
        return [self._fed(self._extractor())]

    def _learn(self, training: TrainingSet) -> TrajectoryModel:
        return self._learn_with_folds(training, [])[0]

    def _learn_with_folds(
        self, training: TrainingSet, folds: list[np.ndarray]
    ) -> tuple[TrajectoryModel, list[np.ndarray]]:
        extractor, rate = self._fed(self._extractor()), training.rate
        # A still clip is `none` without the SVM, whose margins its empty vector would spoil.
        usable = np.array([_is_followed(clip, extractor, rate) for clip in training.clips])
        clips = [partial(clip.runs, extractor, rate) for clip in training[usable].clips]
        names = [name for name in CHANNELS if name.startswith(tuple(self.descriptors))]
        encoder = learn_encoder(clips, self.workers, names, self.encoding, self.words, self.seed)
        vectors = np.empty((len(clips), encoder.size), np.float32)
        targets = training.targets[usable]

        def encode(index: int) -> None:
            vectors[index] = encoder.encode(clips[index]())

        self.workers.map(encode, range(len(vectors)), "Encoding")
        handed, channels = training.handed(self.mirror), len(names) * (self.encoding == "bag")
        fit = partial(Classifier.fit, handed=handed, none=training.none, channels=channels)

        def score(held: np.ndarray) -> np.ndarray:
            found = np.tile(training.none.astype(float), (held.sum(), 1))  # as for a new still clip
            kept = ~held[usable]
            if kept.any() and not kept.all():
                fold = fit(vectors[kept], targets[kept])
                found[usable[held]] = fold.probabilities(vectors[~kept])
            return found

        whole = self._extractor(), encoder, fit(vectors, targets)
        model = TrajectoryModel(*whole, **training.envelope)
        return model, list(map(score, folds))

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        model = self.model_
        vector = model.encoder.encode(clip.runs(self._fed(model.extractor), model.rate))
        return model.classifier.probabilities(vector[None])[0] if vector.any() else None

    def _run_on(self, backend: str, path: object) -> None:
        if self.model_.extractor.flow != "eded":
            raise EdedError(
                f"{path}: its flow runs only on the CPU; drop --backend, or train with --flow eded"
            )
        self.backend = backend

    def _extractor(self) -> Trajectories:
        return Trajectories(self.flow, self.tracker, bool(self.stabilise), warp=True)

    def _fed(self, extractor: Trajectories) -> Trajectories:
        if self.backend == DEFAULT_BACKEND:
            return extractor
        return FedTrajectories(**vars(extractor), backend=self.backend)


def _is_followed(clip: PreparedClip, extractor: Trajectories, rate: Fraction) -> bool:
    def has_trajectories() -> bool:
        return any(len(run["times"]) for run in clip.runs(extractor, rate))

    key = _is_followed, extractor, rate  # so that each fold need not read the clip for this
    return bool(clip.moving_view(rate)) and clip.remembered(key, has_trajectories)
