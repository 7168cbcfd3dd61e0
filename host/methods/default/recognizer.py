"""The hardware's recogniser, as a scikit-learn classifier."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError
from eded.golden import DEFAULT, Config, Result
from eded.golden.config import MAX_PROTOTYPES, NAT, Background, check_range
from eded.host.archive import Archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.backends.cpu import CpuBackend
from eded.host.dataset.labels import encode_labels, is_none
from eded.host.detection.events import Event
from eded.host.features.prepared import DescribedClip, describe, in_runs, source_of
from eded.host.learning.mirroring import find_handed
from eded.host.methods.base import ClipClassifier, Clips, clips_to_learn
from eded.host.methods.candidates import fullest_patch
from eded.host.methods.default import SENSITIVITY
from eded.host.methods.default.learning import learn
from eded.host.methods.default.runner import Prediction, Runner, recognise_each
from eded.host.methods.default.sensitivity import too_faint
from eded.host.model import METHOD, Model
from eded.host.runtime.batch import all_or_faults
from eded.host.video import Clip

if TYPE_CHECKING:
    from eded.host.methods.default.stream import Stream

_LOWEST_RATE = 8  # frames a second; below it, an action of a second would hardly fill a patch


class Recognizer(ClipClassifier):
    """Learns actions from clips, each a path or a uint8 array `[frame, y, x]`.

    The parameters up to `portrait` are those of `Config`. The two thresholds and
    `min_patch_bits`, if None, are the usual ones, or half of them if an action is too faint.

    rate: the model's frames a second. None takes it from the training clips.
    false_alarms_per_hour: how many events the footage of the class `none` may raise.
    mirror: whether to train on mirrored clips too. "auto" does, unless the clips show each
        action done one way only, or a class's mirror image is another class.
    augment: whether to train on resized, retimed, turned and shaken copies of the clips too.
    seed: chooses the first prototypes, and the order of learning.
    backend: what `predict` runs on. Training always uses the CPU path.
    jobs: the number of threads; None is one a core. It never changes a result.
    verbose: show progress bars, if standard error is a terminal.

    Fitting sets `model_`, `classes_`, `handed_`, which are the classes that were not mirrored,
    and `calibration_`, which says what the rate of false alarms rests on and what it costs.
    """

    method = METHOD

    def __init__(
        self,
        *,
        width: int = DEFAULT.width,
        height: int = DEFAULT.height,
        prototypes: int = DEFAULT.prototypes,
        background: Background = DEFAULT.background,
        stabilise: bool = DEFAULT.stabilise,
        edge_threshold: int | None = None,
        change_threshold: int | None = None,
        min_patch_bits: int | None = None,
        states: int = DEFAULT.states,
        adapt: bool = DEFAULT.adapt,
        deflicker: bool = DEFAULT.deflicker,
        portrait: bool = DEFAULT.portrait,
        rate: Fraction | float | None = None,
        false_alarms_per_hour: float = 1.0,
        mirror: bool | Literal["auto"] = "auto",
        augment: bool = True,
        seed: int = 0,
        backend: str = DEFAULT_BACKEND,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.width = width
        self.height = height
        self.prototypes = prototypes
        self.background = background
        self.stabilise = stabilise
        self.edge_threshold = edge_threshold
        self.change_threshold = change_threshold
        self.min_patch_bits = min_patch_bits
        self.states = states
        self.adapt = adapt
        self.deflicker = deflicker
        self.portrait = portrait
        self.rate = rate
        self.false_alarms_per_hour = false_alarms_per_hour
        self.mirror = mirror
        self.augment = augment
        self.seed = seed
        self.backend = backend
        self.jobs = jobs
        self.verbose = verbose

    @classmethod
    def from_model(cls, model: Model, **parameters: Any) -> Self:
        recognizer = cls(**asdict(model.config), rate=model.rate, **parameters)
        recognizer.model_ = model
        return recognizer

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        return cls.from_model(Model.from_archive(archive, path), **options)

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.handed)]

    def check_parameters(self) -> None:
        super().check_parameters()
        config = self._config()
        check_range("prototypes", config.prototypes, 1, MAX_PROTOTYPES // config.states)
        if not (isinstance(rate := self.false_alarms_per_hour, Real) and 0 < rate < np.inf):
            raise ValueError(f"false_alarms_per_hour must be a number above 0, not {rate!r}")

    def prepare(self, clips: Clips) -> list[DescribedClip]:
        """Read clips once, for many calls of `fit` and `predict`. Nothing is learned from them."""
        return self._describe(self._listed(clips), self._config(), self._rate(), self.augment)[0]

    def fit(self, clips: Clips, labels: Iterable[int | str]) -> Self:
        self.check_parameters()
        config, mirror, listed = self._config(), self._mirror(), self._listed(clips)
        classes, targets = encode_labels(labels, len(listed))
        described, rate = self._describe(listed, config, self._rate(), self.augment)
        if too_faint(described, classes, targets, config, finer := self._config(finer=True), rate):
            config = finer
            self._describe(described, config, rate, self.augment)
        steps = [clip.steps(config, rate) for clip in described]
        fullest = np.array([fullest_patch(clip) for clip in steps])
        # Noise is worth learning only as `none`.
        moving = (fullest >= config.min_patch_bits) & [
            clip.moves(config, rate) or is_none(classes[target])
            for clip, target in zip(described, targets, strict=True)
        ]
        none, used = clips_to_learn(described, moving, classes, targets)
        steps, targets = [steps[index] for index in used], targets[used]
        groups = [described[index].group for index in used]
        handed = find_handed(steps, targets, groups, mirror)
        parameters, self.calibration_ = learn(
            [
                [own, *(described[index].copies(config, rate) if self.augment else [])]
                for own, index in zip(steps, used, strict=True)
            ],
            targets,
            none,
            handed,
            config,
            float(rate),
            false_alarms_per_hour=self.false_alarms_per_hour,
            seed=self.seed,
            jobs=self.jobs,
            progress=self.verbose,
        )
        self.model_ = Model(
            config, parameters, classes, rate, tuple(np.flatnonzero(handed).tolist())
        )
        return self

    def predict(self, clips: Clips) -> np.ndarray:
        """Each clip's class. If nothing moves in it, the class `none`, or else None."""
        labels = [self.model_.label(result) for result in self._results(clips)]
        return np.array(labels, object if None in labels else self.classes_.dtype)

    def label_each(self, clips: Sequence[Clip]) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""
        return self._runner().label_each(clips)

    def watch(self, connections: Iterable[Iterable[tuple[float, np.ndarray]]]) -> Iterator[Event]:
        """As `detect`, for runs of live (seconds, frame) at `frame_rate`."""
        return self._runner().watch(connections)

    def stream(self) -> "Stream":
        """For frames from a loop of your own: `stream.push(frame, seconds)` returns new events."""
        from eded.host.methods.default.stream import Stream

        check_is_fitted(self)
        return Stream(self.model_)

    def detect(self, video: Clip | DescribedClip) -> Iterator[Event]:
        """Stream the actions in a video of any length."""
        return self._runner().detect(source_of(self._taken(video)))

    def scores(self, clips: Clips) -> np.ndarray:
        """The integer scores [clip, class], as the hardware gives them."""
        rows = [result.scores for result in self._results(clips)]
        return np.array(rows, np.int64).reshape(len(rows), len(self.classes_))

    def confidences(self, clips: Clips) -> np.ndarray:
        """`scores` on a scale that every model shares, where a clip's add up to 1."""
        scores = self.scores(clips)
        if self.model_.parameters.rule.whole_clips:  # these are shares of one total, not log-odds
            return scores / np.maximum(scores.sum(axis=1, keepdims=True), 1)
        return softmax(scores / NAT, axis=1)

    def _runner(self) -> Runner:
        check_is_fitted(self)
        return Runner(self.model_, self.backend, self.jobs, self.verbose)

    def _config(self, *, finer: bool = False) -> Config:
        values = {field.name: getattr(self, field.name) for field in fields(Config)}
        for name in SENSITIVITY:
            if values[name] is None:
                values[name] = getattr(DEFAULT, name) >> finer
        # A parameter grid often holds NumPy's scalars.
        return Config(**{name: np.asarray(value).item() for name, value in values.items()})

    def _describe(
        self,
        clips: Sequence[Clip | DescribedClip],
        config: Config,
        rate: Fraction | None,
        copies: bool,
    ) -> tuple[list[DescribedClip], Fraction]:
        def read(clip: DescribedClip, rate: Fraction) -> object:
            return clip.copies(config, rate) if copies else clip.steps(config, rate)

        return describe(
            clips, read, rate, jobs=self.jobs, progress=self.verbose, lowest=_LOWEST_RATE
        )

    def _results(self, clips: Clips) -> list[Result]:
        check_is_fitted(self)
        model, listed = self.model_, self._listed(clips)
        if self.backend == "cpu" and all(isinstance(clip, DescribedClip) for clip in listed):
            cpu, config, rate = CpuBackend(model), model.config, model.rate

            def finish(clip: DescribedClip) -> Result:
                result = cpu.finish(in_runs(clip.steps(config, rate)))
                moves = model.rejects_noise or clip.moves(config, rate)
                return result if moves else replace(result, label=None)

            return list(map(finish, self._describe(listed, config, rate, copies=False)[0]))
        sources = list(map(source_of, listed))
        outcomes = recognise_each(
            model, sources, self.backend, jobs=self.jobs, progress=self.verbose
        )
        return all_or_faults(outcomes, sources)
