"""Sparse Bayesian selection of interest points, as a scikit-learn classifier."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from eded.errors import EdedError
from eded.host.detection.events import Event
from eded.host.features import Extractor, joined
from eded.host.features.boxes import centres
from eded.host.features.interest.extractor import InterestPoints
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import AnyClip, ClipClassifier, Clips
from eded.host.methods.bayes import Options
from eded.host.methods.bayes import unlabelled as u
from eded.host.methods.bayes.events import Blocks, points_by_slice, smoothed
from eded.host.methods.bayes.learning import Learner
from eded.host.methods.bayes.model import BayesModel, word_counts
from eded.host.methods.bayes.selector import SELECTED
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Timed


@dataclass(frozen=True, eq=False)
class Points:
    """A clip's interest points."""

    frames: np.ndarray  # int [point], at the model's rate
    places: np.ndarray  # [point, x y], in the source's pixels
    chances: np.ndarray  # [point, class]: the probability of belonging to that action

    @property
    def selected(self) -> np.ndarray:
        return self.chances.max(axis=1) > SELECTED


class BayesRecognizer(Options, ClipClassifier[BayesModel]):
    """Learns from clips' labels which interest points belong to each action, and uses those."""

    model_type = BayesModel

    _unscorable: u.Identities = frozenset()

    def check_parameters(self) -> None:
        super().check_parameters()
        if not isinstance(self.unlabelled, str | os.PathLike | Sequence | np.ndarray | None):
            raise ValueError(f"unlabelled must be a folder or a list, not {self.unlabelled!r}")

    def prepare(self, clips: Clips) -> list[PreparedClip]:
        """Read clips once, for an evaluation.

        A fit on some of them leaves out each unlabelled clip that is a copy of one of the others,
        or is of its group.
        """
        prepared, rate = self._prepare(clips, self._rate())
        if self.unlabelled is None:
            return prepared
        u.warn_of_overlap(self._unlabelled(rate), prepared)
        return u.as_cohort(prepared)

    def detect(self, video: AnyClip) -> Iterator[Event]:
        # An evaluation does not prepare the videos of its test set, so `fit` could not avoid them.
        if self._unscorable and self._unscorable & u.identities(clip := self._checked(video)):
            raise EdedError(
                f"{clip.info.name}: cannot be scored, since an unlabelled clip is a copy of it "
                "or is of its group; remove that clip"
            )
        return super().detect(video)

    def points(self, clip: AnyClip) -> Points:
        """Which of a clip's points belong to which action."""
        model, prepared = self._fitted(), self._checked(clip)
        with one_blas_thread():
            runs = list(prepared.runs(model.extractor, model.rate))
            probabilities = np.hstack([model.selector.by_class(run["descriptors"]) for run in runs])
        found, size = joined(runs), (prepared.info.width, prepared.info.height)
        return Points(found["times"], centres(found["cuboids"]) * size, probabilities.T)

    def _extractors(self) -> Sequence[Extractor]:
        return [InterestPoints()]

    def _screened(self, training: TrainingSet) -> TrainingSet:
        screened, scored = super()._screened(training), u.held_out(training.clips)
        unlabelled = self._unlabelled(training.rate)
        usable = [clip for clip in unlabelled if not (scored and scored & u.identities(clip))]
        usable = u.without_copies(usable, screened.clips)
        barred = [] if scored is None else usable
        self._unscorable = frozenset().union(*map(u.identities, barred))
        return replace(screened, unlabelled=usable)

    def _unlabelled(self, rate: Fraction) -> list[PreparedClip]:
        """Those in which something moves."""
        if not (clips := u.listed(self.unlabelled)):
            return []
        try:
            prepared, _ = self._prepare(clips, rate)
        except EdedError as error:
            lines = (re.sub(r"^clips\[", "unlabelled[", line) for line in error.args)
            raise EdedError(*lines) from error
        return [clip for clip in prepared if clip.moving_view(rate)]

    def _learn(self, training: TrainingSet) -> BayesModel:
        return Learner(training, self).learn()

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        model = self.model_
        runs = partial(clip.runs, model.extractor, model.rate)
        counts = word_counts(runs(), model.codebook, model.selector)
        if not counts.any() and not model.none.any():
            # An older model counts only selected points, but the clip has to be some action.
            counts = word_counts(runs(), model.codebook, None)
        return model.probabilities(counts) if counts.any() else None

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        return Blocks(self.model_, live).of_points(smoothed(points_by_slice(frames, self.model_)))
