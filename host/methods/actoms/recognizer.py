"""The Actom Sequence Model, as a scikit-learn classifier."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.golden.config import DEFAULT, FRAMES_PER_STEP, Config
from eded.host.detection.events import Event
from eded.host.encoding.bags import bags, histograms, shares
from eded.host.features import Extractor
from eded.host.features.patches import PatchFeatures
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.actoms import Options
from eded.host.methods.actoms.annotations import Annotations
from eded.host.methods.actoms.encoding import Encoded, encode, features_of
from eded.host.methods.actoms.layout import Layout, spread
from eded.host.methods.actoms.learning import learn_classifier, learn_priors, variants_of
from eded.host.methods.actoms.model import MAX_ACTION, ActomModel
from eded.host.methods.actoms.sliding import Window, sliding_events
from eded.host.methods.base import ClipClassifier
from eded.host.methods.options import plain
from eded.host.video import Timed

_PATCHES = PatchFeatures(DEFAULT)
_ESTIMATED = 4  # actoms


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
        extractor = self.features or _PATCHES
        return extractor.config if isinstance(extractor, PatchFeatures) else None

    def _extractors(self) -> Sequence[Extractor]:
        self._annotations()  # its faults should not wait for the reading
        return []

    def _learn(self, training: TrainingSet) -> ActomModel:
        extractor, table = self.features or _PATCHES, self._annotations()
        layout = self._layout(table)
        handed, random = training.handed(self.mirror), np.random.default_rng([self.seed, 1])
        encoded = self._encode(training, extractor, variants_of(training.targets, handed)[0])
        placements = _place(training, [each.sum(axis=1) for each in encoded.clips], layout, table)
        return ActomModel(
            training.classes,
            training.rate,
            tuple(np.flatnonzero(handed).tolist()),
            extractor,
            encoded.codebook,
            layout,
            learn_classifier(training, encoded, placements, handed, layout, random),
            *learn_priors(training, placements, random),
            encoded.quiet,
            float(self.threshold),
            annotated=self.actoms is not None,
        )

    def _encode(self, training: TrainingSet, extractor: Extractor, copies: int) -> Encoded:
        return encode(training, extractor, self.words, copies, self.seed, self.workers)

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        model, classes = self.model_, np.arange(len(self.model_.classes))
        counts = histograms(features_of(model.extractor, model.rate, clip), model.codebook)
        if not counts.any():
            return None
        timeline = shares(counts, model.quiet)
        if model.annotated:  # no rule says where people would put this clip's actoms, so search
            return Window(model).best_in_clip(timeline)
        weights = model.layout.weights(model.layout.estimate(counts.sum(axis=1)), len(counts))
        return model.svm.probabilities(np.tile(bags(weights, timeline), (len(classes), 1)), classes)

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return sliding_events(self.model_, frames, live)

    def _layout(self, table: Annotations | None = None) -> Layout:
        count = plain(self.actom_count)
        if count is None:
            count = table.count if table else _ESTIMATED
        return Layout(self.layout, count, float(self.overlap), float(self.peakyness))

    def _annotations(self) -> Annotations | None:
        return None if self.actoms is None else Annotations(self.actoms, plain(self.actom_count))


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
