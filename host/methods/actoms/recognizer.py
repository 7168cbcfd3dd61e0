"""The Actom Sequence Model, as a scikit-learn classifier."""

import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError, EdedWarning
from eded.golden import Config
from eded.host.archive import Archive
from eded.host.dataset.labels import encode_labels
from eded.host.detection.events import Event
from eded.host.encoding.bags import TICK, histograms, shares
from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.features import Extractor, Features
from eded.host.features.patches import PatchFeatures
from eded.host.features.prepared import DescribedClip, describe, in_runs, source_of
from eded.host.learning.mirroring import find_handed
from eded.host.live.frames import checked_connections
from eded.host.methods.actoms import learning, sliding
from eded.host.methods.actoms.annotations import Annotations
from eded.host.methods.actoms.labelling import label_clip
from eded.host.methods.actoms.layout import Kind, Layout, spread
from eded.host.methods.actoms.model import MAX_ACTION, METHOD, ActomModel
from eded.host.methods.actoms.noise import noise_clips
from eded.host.methods.base import Clips, ProbableClassifier, clips_to_learn, cpu_only
from eded.host.methods.default.runner import Prediction
from eded.host.runtime.batch import attempt_each
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip
from eded.host.video.frames import enough_frames, timed_frames

_MAX_WORDS = 4096
_NOISE_SHARE = 0.1  # of the descriptors that the codebook learns from, so noise gets its own words
_QUIET = 0.1  # of the features in a usual tick with motion


class ActomRecognizer(ProbableClassifier):
    """Learns each action as a sequence of key moments. Clips are as for `Recognizer`.

    features: any `Extractor`. None is `PatchFeatures()`.
    words: the size of the codebook.
    layout: "actoms", or a baseline: "bag" for one bag of features, "thirds" for three in a row.
    actom_count, overlap, peakyness: the actoms in an action, how much neighbours share, from 0
        to 1, and how much a feature's weight falls away from an actom's centre, from 0 to under 1.
    actoms: a CSV of actom times. None estimates them.
    threshold: the least probability of an event.
    rate, mirror, seed, jobs, verbose: as for `Recognizer`.

    Fitting sets `model_`, `classes_` and `handed_`.
    """

    method = METHOD

    def __init__(
        self,
        *,
        features: Extractor | None = None,
        words: int = 1024,
        layout: Kind = "actoms",
        actom_count: int = 3,
        overlap: float = 0.75,
        peakyness: float = 0.75,
        actoms: str | os.PathLike[str] | None = None,
        threshold: float = 0.2,
        rate: Fraction | float | None = None,
        mirror: bool | Literal["auto"] = "auto",
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.words = words
        self.layout = layout
        self.actom_count = actom_count
        self.overlap = overlap
        self.peakyness = peakyness
        self.actoms = actoms
        self.threshold = threshold
        self.rate = rate
        self.mirror = mirror
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        options = cpu_only(archive, path, options)
        model = ActomModel.from_archive(archive, path)
        recognizer = cls(
            features=model.extractor,
            words=len(model.codebook),
            layout=model.layout.kind,
            actom_count=model.layout.count,
            overlap=model.layout.overlap,
            peakyness=model.layout.peakyness,
            threshold=model.threshold,
            rate=model.rate,
            **options,
        )
        recognizer.model_ = model
        return recognizer

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.handed)]

    def check_parameters(self) -> None:
        super().check_parameters()
        self._layout()
        self._whole("words", 2, _MAX_WORDS, 2)
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be over 0 and at most 1, not {self.threshold!r}")
        if self.actoms is not None and self.layout != "actoms":
            raise ValueError(f"the layout {self.layout} has no use for a table of actoms")

    def prepare(self, clips: Clips) -> list[DescribedClip]:
        """Read clips once, for many calls of `fit` and `predict`. Nothing is learned from them."""
        self._annotations()  # its faults should not wait for the reading
        return self._describe(self._listed(clips))[0]

    def fit(self, clips: Clips, labels: Iterable[int | str]) -> Self:
        self.check_parameters()
        extractor, layout, listed = self._extractor(), self._layout(), self._listed(clips)
        classes, targets = encode_labels(labels, len(listed))
        annotations = self._annotations()
        described, rate = self._describe(listed)
        runs = partial(_features, extractor, rate)
        random = np.random.default_rng(self.seed)

        share = -(-SAMPLE // len(described))
        lots = list(zip(described, random.spawn(len(described)), strict=True))
        samples = self._each(lambda lot: _sample(runs(lot[0]), share, lot[1]), lots, "Sampling")
        moving = np.array([len(own) > 0 for own in samples])
        none, used = clips_to_learn(described, moving, classes, targets)
        described, targets = [described[index] for index in used], targets[used]
        noises = [list(extractor.features(extractor.condense(c))) for c in noise_clips(random)]
        count = 1 + int(_NOISE_SHARE * sum(map(len, samples)) / len(noises))
        samples += [_sample(noise, count, random) for noise in noises]
        codebook = learn_codebook(np.vstack(samples), self.words, extractor.mirror, self.seed)

        with one_blas_thread():
            counts = self._each(lambda c: histograms(runs(c), codebook), described, "Encoding")
            activities = [own.sum(axis=1) for own in counts]
            placements, annotated = _place(
                described, activities, none[targets], layout, annotations, rate
            )
            every = np.concatenate(activities)
            quiet = _QUIET * float(np.median(every[every > 0]))
            timelines = [shares(own, quiet) for own in counts]
            negatives = [shares(histograms(noise, codebook), quiet) for noise in noises]
            groups = [clip.group for clip in described]
            view = extractor.config if isinstance(extractor, PatchFeatures) else Config()
            steps = (clip.steps(view, rate) for clip in described)
            handed = find_handed(steps, targets, groups, self._mirror())
            svm = learning.learn_classifier(
                timelines, placements, targets, groups, negatives, none, handed, layout, random
            )
            prior = learning.learn_priors(placements, targets, none, random)
        threshold = float(self.threshold)
        self.model_ = ActomModel(
            classes,
            rate,
            extractor,
            codebook,
            layout,
            svm,
            *prior,
            quiet,
            threshold,
            annotated,
            tuple(np.flatnonzero(handed).tolist()),
        )
        return self

    def label_each(
        self, clips: Sequence[Clip | DescribedClip]
    ) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""
        model = self._model()

        def label(clip: Clip | DescribedClip) -> Prediction:
            return label_clip(model, _features(model.extractor, model.rate, clip))

        with one_blas_thread():
            yield from attempt_each(
                label, clips, "Recognising", jobs=self.jobs, progress=self.verbose
            )

    def detect(self, video: Clip | DescribedClip) -> Iterator[Event]:
        """Stream the actions in a video of any length."""
        model = self._model()
        frames = timed_frames(source_of(self._taken(video)), model.rate)
        return sliding.events(model, sliding.moments(model, frames, live=False))

    def watch(self, connections: Iterable[Iterable[tuple[float, np.ndarray]]]) -> Iterator[Event]:
        """As `detect`, for runs of live (seconds, frame) at `frame_rate`."""
        model = self._model()
        for frames in checked_connections(connections):
            yield from sliding.events(model, sliding.moments(model, frames, live=True))

    def _model(self) -> ActomModel:
        check_is_fitted(self)
        return self.model_

    def _extractor(self) -> Extractor:
        return PatchFeatures() if self.features is None else self.features

    def _layout(self) -> Layout:
        count = np.asarray(self.actom_count).item()  # a parameter grid often holds NumPy's scalars
        return Layout(self.layout, count, float(self.overlap), float(self.peakyness))

    def _annotations(self) -> Annotations | None:
        return None if self.actoms is None else Annotations(self.actoms, self._layout().count)

    def _describe(
        self, clips: Sequence[Clip | DescribedClip]
    ) -> tuple[list[DescribedClip], Fraction]:
        read = partial(_condensed, self._extractor())
        return describe(clips, read, self._rate(), jobs=self.jobs, progress=self.verbose)


def _condensed(extractor: Extractor, clip: Clip | DescribedClip, rate: Fraction) -> Iterable[Any]:
    if isinstance(clip, DescribedClip):
        if isinstance(extractor, PatchFeatures):
            return in_runs(clip.steps(extractor.config, rate))
        key, source = (extractor, rate), clip.source
        return clip.remembered(key, lambda: list(_condensed(extractor, source, rate)))
    return extractor.condense(enough_frames(clip, rate))


def _features(
    extractor: Extractor, rate: Fraction, clip: Clip | DescribedClip
) -> Iterator[Features]:
    return extractor.features(_condensed(extractor, clip, rate))


def _sample(runs: Iterable[Features], count: int, random: np.random.Generator) -> np.ndarray:
    return sample((run.descriptors for run in runs), count, random)


def _place(
    clips: Sequence[DescribedClip],
    activities: Sequence[np.ndarray],
    idle: np.ndarray,
    layout: Layout,
    annotations: Annotations | None,
    rate: Fraction,
) -> tuple[np.ndarray, bool]:
    """Each clip's placement, and whether any came from the table. `idle` flags clips of `none`."""
    placements = np.array([layout.estimate(activity) for activity in activities])
    tick, unmarked = float(TICK / rate), []
    for index in np.flatnonzero(~idle).tolist():
        clip, length = clips[index], len(activities[index]) * tick
        if annotations and (seconds := annotations.seconds(clip.source, length)) is not None:
            placements[index] = spread(seconds / tick)
        else:
            unmarked.append(clip.info.name)
        if np.ptp(placements[index]) > MAX_ACTION:
            raise EdedError(
                f"{clip.info.name}: an action of over {MAX_ACTION * tick:.0f} s is too long; "
                "trim the clip or lower --rate"
            )
    if annotations and len(unmarked) == np.sum(~idle):
        raise EdedError(f"{annotations.file}: no row is of a training clip; check its videos")
    if annotations and unmarked:
        others = f" or {len(unmarked) - 1} more" * (len(unmarked) > 1)
        message = f"{annotations.file}: no row for {unmarked[0]}{others}; actoms were estimated"
        warnings.warn(message, EdedWarning, stacklevel=3)
    return placements, annotations is not None
