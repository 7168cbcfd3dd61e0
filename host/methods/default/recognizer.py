"""The hardware's recogniser, as a scikit-learn classifier."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from eded.errors import EdedError
from eded.golden import DEFAULT
from eded.golden.config import MAX_PROTOTYPES, NAT, Config, check_range
from eded.host.backends.cpu import CpuBackend
from eded.host.detection.events import Event
from eded.host.features import Extractor
from eded.host.features.prepared import PreparedClip, in_runs, source_of, steps_for
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import AnyClip, ClipClassifier, Clips
from eded.host.methods.default import SENSITIVITY, Options
from eded.host.methods.default.learning import learn
from eded.host.methods.default.runner import Runner, prediction
from eded.host.methods.default.sensitivity import too_faint
from eded.host.methods.options import plain
from eded.host.model import Model
from eded.host.model.envelope import Prediction
from eded.host.video import Timed

if TYPE_CHECKING:
    from eded.host.methods.default.stream import Stream


class Recognizer(Options, ClipClassifier[Model]):
    """Matches learned patches of motion, in integers, as the hardware does.

    Attributes
    ----------
    calibration_
        What the rate of false alarms rests on, and what it costs.
    """

    model_type = Model
    _lowest_rate = 8  # below it, an action of a second would hardly fill a patch

    def check_parameters(self) -> None:
        super().check_parameters()
        config = self._front_end()
        check_range("prototypes", config.prototypes, 1, MAX_PROTOTYPES // config.states)

    def label_each(self, clips: Clips) -> Generator[Prediction | EdedError, None, None]:
        runner, listed = self._runner(), self._listed(clips)
        if self.backend == "cpu" and all(isinstance(clip, PreparedClip) for clip in listed):
            return super().label_each(listed)
        return runner.label_each(list(map(source_of, listed)))

    def confidences(self, clips: Clips) -> np.ndarray:
        """The integer `scores` on a scale that every model shares, where a clip's add up to 1."""
        scores = self.scores(clips)
        if self.model_.parameters.rule.whole_clips:  # these are shares of one total, not log-odds
            return scores / np.maximum(scores.sum(axis=1, keepdims=True), 1)
        return softmax(scores / NAT, axis=1)

    def detect(self, video: AnyClip) -> Iterator[Event]:
        return self._runner().detect(source_of(self._taken(video)))

    def watch(self, connections: Iterable[Iterable[Timed]]) -> Iterator[Event]:
        return self._runner().watch(connections)

    def stream(self) -> "Stream":
        """For frames from a loop of your own: `stream.push(frame, seconds)` returns new events."""
        from eded.host.methods.default.stream import Stream

        return Stream(self._fitted())

    def _front_end(self, *, finer: bool = False) -> Config:
        values = {field.name: plain(getattr(self, field.name)) for field in fields(Config)}
        for name in SENSITIVITY:
            if values[name] is None:
                values[name] = getattr(DEFAULT, name) >> finer
        return Config(**values)

    def _extractors(self) -> Sequence[Extractor]:
        return [steps_for(self._front_end(), copies=bool(self.augment))]

    def _screened(self, training: TrainingSet) -> TrainingSet:
        usual, finer = self._front_end(), self._front_end(finer=True)
        clips, rate = training.clips, training.rate
        if not too_faint(clips, training.classes, training.targets, usual, finer, rate):
            return super()._screened(training)
        clone(self).set_params(**asdict(finer))._prepare(clips, rate)
        return replace(training, front_end=finer).without_motionless()

    def _learn(self, training: TrainingSet) -> Model:
        config, rate, handed = training.front_end, training.rate, training.handed(self.mirror)
        assert config
        parameters, self.calibration_ = learn(
            [
                [clip.steps(config, rate), *(clip.copies(config, rate) if self.augment else [])]
                for clip in training.clips
            ],
            training.targets,
            training.none,
            handed,
            config,
            float(rate),
            false_alarms_per_hour=self.false_alarms_per_hour,
            seed=self.seed,
            jobs=self.jobs,
            progress=self.verbose,
        )
        places = tuple(np.flatnonzero(handed).tolist())
        return Model(config, parameters, training.classes, rate, places)

    def _label(self, clip: AnyClip) -> Prediction:
        """From a prepared clip's steps, so that it is not decoded again."""
        model, prepared = self.model_, self._checked(clip)
        result = CpuBackend(model).finish(in_runs(prepared.steps(model.config, model.rate)))
        return prediction(model, result, prepared.moves(model.config, model.rate))

    def _run_on(self, backend: str, path: object) -> None:
        self.backend = backend

    def _runner(self) -> Runner:
        return Runner(self._fitted(), self.backend, self.jobs, self.verbose)
