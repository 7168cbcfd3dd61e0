"""The Actom Sequence Model, as a scikit-learn classifier."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.golden.config import FRAMES_PER_STEP, Config
from eded.host.detection.events import Event
from eded.host.encoding.bags import bags, histograms, shares
from eded.host.encoding.codebook import SAMPLE, learn_codebook, sample
from eded.host.features import Extractor, Run
from eded.host.features.patches import PatchFeatures
from eded.host.features.prepared import PreparedClip, in_runs
from eded.host.learning.training import TrainingSet
from eded.host.methods.actoms import Options
from eded.host.methods.actoms.annotations import Annotations
from eded.host.methods.actoms.layout import Layout, spread
from eded.host.methods.actoms.learning import learn_classifier, learn_priors, noise_clips
from eded.host.methods.actoms.model import MAX_ACTION, ActomModel
from eded.host.methods.actoms.sliding import Window, sliding_events
from eded.host.methods.base import ClipClassifier
from eded.host.methods.options import plain
from eded.host.video import Timed

_NOISE_SHARE = 0.1  # of the descriptors that the codebook learns from, so noise gets its own words
_QUIET = 0.1  # of the features in a usual step with motion


class ActomRecognizer(Options, ClipClassifier[ActomModel]):
    """Learns each action as a sequence of key moments."""

    model_type = ActomModel

    def check_parameters(self) -> None:
        super().check_parameters()
        self._layout()
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be over 0 and at most 1, not {self.threshold!r}")
        if self.actoms is not None and self.layout != "actoms":
            raise ValueError(f"the layout {self.layout} has no use for a table of actoms")

    def _front_end(self) -> Config | None:
        extractor = self.features or PatchFeatures()
        return extractor.config if isinstance(extractor, PatchFeatures) else None

    def _extractors(self) -> Sequence[Extractor]:
        self._annotations()  # its faults should not wait for the reading
        return []

    def _learn(self, training: TrainingSet) -> ActomModel:
        extractor, layout = self.features or PatchFeatures(), self._layout()
        runs, clips = partial(_features, extractor, training.rate), training.clips
        random = np.random.default_rng(self.seed)
        share, generators = -(-SAMPLE // len(clips)), random.spawn(len(clips))
        samples = self.workers.map(
            lambda n: _sample(runs(clips[n]), share, generators[n]), range(len(clips)), "Sampling"
        )
        training.require(np.array(list(map(len, samples))) > 0, "no features in any of its clips")
        noises = [list(extractor.extract(clip, training.rate)) for clip in noise_clips(random)]
        count = 1 + int(_NOISE_SHARE * sum(map(len, samples)) / len(noises))
        samples += [_sample(noise, count, random) for noise in noises]
        codebook = learn_codebook(np.vstack(samples), self.words, extractor.mirror, self.seed)

        counts = self.workers.map(lambda clip: histograms(runs(clip), codebook), clips, "Encoding")
        activities = [each.sum(axis=1) for each in counts]
        placements = _place(training, activities, layout, self._annotations())
        every = np.concatenate(activities)
        quiet, handed = _QUIET * float(np.median(every[every > 0])), training.handed(self.mirror)
        timelines = [shares(each, quiet) for each in counts]
        negatives = [shares(histograms(noise, codebook), quiet) for noise in noises]
        return ActomModel(
            training.classes,
            training.rate,
            tuple(np.flatnonzero(handed).tolist()),
            extractor,
            codebook,
            layout,
            learn_classifier(training, timelines, placements, negatives, handed, layout, random),
            *learn_priors(training, placements, random),
            quiet,
            float(self.threshold),
            annotated=self.actoms is not None,
        )

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        model, classes = self.model_, np.arange(len(self.model_.classes))
        counts = histograms(_features(model.extractor, model.rate, clip), model.codebook)
        if not counts.any():
            return None
        timeline = shares(counts, model.quiet)
        if model.annotated:  # no rule says where people would put this clip's actoms, so search
            return Window(model).best_in_clip(timeline)
        weights = model.layout.weights(model.layout.estimate(counts.sum(axis=1)), len(counts))
        return model.svm.probabilities(np.tile(bags(weights, timeline), (len(classes), 1)), classes)

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return sliding_events(self.model_, frames, live)

    def _layout(self) -> Layout:
        count = plain(self.actom_count)
        return Layout(self.layout, count, float(self.overlap), float(self.peakyness))

    def _annotations(self) -> Annotations | None:
        return None if self.actoms is None else Annotations(self.actoms, self._layout().count)


def _features(extractor: Extractor, rate: Fraction, clip: PreparedClip) -> Iterable[Run]:
    if isinstance(extractor, PatchFeatures):
        return extractor.of_steps(in_runs(clip.steps(extractor.config, rate)))
    if not isinstance(extractor, Hashable):  # its settings may change, so nothing is remembered
        return extractor.extract(clip.source, rate)
    # The cache could not tell that the code of a user's extractor had changed.
    return clip.remembered((extractor, rate), lambda: list(extractor.extract(clip.source, rate)))


def _sample(runs: Iterable[Run], count: int, random: np.random.Generator) -> np.ndarray:
    return sample((run["descriptors"] for run in runs), count, random)


def _place(
    training: TrainingSet, activities: list[np.ndarray], layout: Layout, table: Annotations | None
) -> np.ndarray:
    """Each clip's placement: from the table if it has a row there, and else estimated."""
    placements = np.array([layout.estimate(activity) for activity in activities])
    step, unmarked = float(FRAMES_PER_STEP / training.rate), []
    actions = np.flatnonzero(~training.none[training.targets]).tolist()
    for index in actions:
        clip, length = training.clips[index], len(activities[index]) * step
        if table and (seconds := table.seconds(clip.source, length)) is not None:
            placements[index] = spread(seconds / step)
        else:
            unmarked.append(clip.info.name)
        if np.ptp(placements[index]) > MAX_ACTION:
            raise EdedError(
                f"{clip.info.name}: an action of over {MAX_ACTION * step:.0f} s is too long; "
                "trim the clip or lower --rate"
            )
    if table and len(unmarked) == len(actions):
        raise EdedError(f"{table.file}: no row is of a training clip; check its videos")
    if table and unmarked:
        others = f" or {len(unmarked) - 1} more" * (len(unmarked) > 1)
        message = f"{table.file}: no row for {unmarked[0]}{others}; actoms were estimated"
        warnings.warn(message, EdedWarning, stacklevel=3)
    return placements
