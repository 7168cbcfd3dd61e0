"""`--method bayes`"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eded.errors import EdedError
from eded.host.dataset.labels import is_none
from eded.host.detection.events import Event
from eded.host.features.cache import Recipe
from eded.host.features.interest.extractor import InterestPoints, centres
from eded.host.features.prepared import DescribedClip, checked, source_of
from eded.host.live.frames import Timed
from eded.host.methods.base import Clips, as_list
from eded.host.methods.bayes import unlabelled as u
from eded.host.methods.bayes.events import block_events
from eded.host.methods.bayes.learning import Learner, Settings
from eded.host.methods.bayes.model import MAX_WORDS, BayesModel, word_counts
from eded.host.methods.bayes.points import beats, smoothed
from eded.host.methods.bayes.selector import DRAWS, MAX_KERNELS, SELECTED
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip, clip_name

_POINTS = InterestPoints()


@dataclass(frozen=True, eq=False)
class Points:
    """A clip's interest points."""

    frames: np.ndarray  # int [point], at the model's rate
    places: np.ndarray  # [point, x y], in the source's pixels
    chances: np.ndarray  # [point, class]: the probability of belonging to that action

    @property
    def selected(self) -> np.ndarray:
        return self.chances.max(axis=1) > SELECTED


@dataclass(frozen=True, eq=False, kw_only=True)
class _Lesson(Lesson):
    unlabelled: list[DescribedClip]


class BayesRecognizer(HostedClassifier[BayesModel]):
    """Learns from clips' labels which interest points belong to each action, and judges by those.

    `unlabelled` is a folder or a list of clips that join the training. `action_share` is the share
    of a clip's points that is expected to belong to its action. Each class's sampler runs for
    `sweeps`, and chooses among `kernels` candidates.
    """

    method = "bayes"
    learned_type = BayesModel
    unsaved_parameters = ("unlabelled",)

    _unscorable: u.Marks = frozenset()

    def __init__(
        self,
        *,
        unlabelled: u.Unlabelled = None,
        action_share: float = 0.5,
        kernels: int = 192,
        sweeps: int = 800,
        words: int = 512,
        mirror: bool | Literal["auto"] = "auto",
        rate: Fraction | float | None = None,
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.unlabelled = unlabelled
        self.action_share = action_share
        self.kernels = kernels
        self.sweeps = sweeps
        self.words = words
        self.mirror = mirror
        self.rate = rate
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[np.asarray(self.model_.learned.selector.handed, bool)]

    def check_parameters(self) -> None:
        super().check_parameters()
        self._settings()
        if not isinstance(self.unlabelled, str | os.PathLike | Sequence | np.ndarray | None):
            raise ValueError(f"unlabelled must be a folder or a list, not {self.unlabelled!r}")

    def prepare(self, clips: Clips) -> list[DescribedClip]:
        """Read clips once, for an evaluation.

        A fit on some of them leaves out each unlabelled clip that is a copy of one of the others,
        or is of its group.
        """
        described, rate = self._describe(clips, self._rate())
        if self.unlabelled is None:
            return described
        u.warn_of_overlap(self._unlabelled(rate), described)
        return u.as_cohort(described)

    def detect(self, video: Clip | DescribedClip) -> Iterator[Event]:
        # An evaluation does not prepare the videos of its test set, so `fit` could not avoid them.
        if self._unscorable and self._unscorable & u.marks(checked(video)):
            raise EdedError(
                f"{clip_name(source_of(video))}: cannot be scored, since an unlabelled clip is a "
                "copy of it or is of its group; remove that clip"
            )
        return super().detect(video)

    def points(self, clip: Clip | DescribedClip) -> Points:
        """Which of a clip's points belong to which action."""
        check_is_fitted(self)
        described, learned = checked(self._taken(clip)), self.model_.learned
        with one_blas_thread():
            found = [
                (
                    run["times"],
                    centres(run["cuboids"]),
                    learned.selector.by_class(run["descriptors"]).T,
                )
                for run in described.runs(learned.recipe, self.model_.rate)
            ]
        frames, places, chances = map(np.concatenate, zip(*found, strict=True))
        return Points(frames, places * (described.info.width, described.info.height), chances)

    def learner(self, clips: Clips, labels: Iterable[int | str]) -> Learner:
        """`fit` up to the sampling, for a look at each class's chain."""
        with one_blas_thread():
            return self._learner(self._lesson(clips, labels, self._rate()))

    def _settings(self) -> Settings:
        words, kernels = (
            self._whole("words", 2, MAX_WORDS, 2),
            self._whole("kernels", 1, MAX_KERNELS),
        )
        sweeps = self._whole("sweeps", 2 * DRAWS, 1_000_000)
        if not isinstance(self.action_share, float) or not 0 < self.action_share < 1:
            raise ValueError(f"action_share must be between 0 and 1, not {self.action_share!r}")
        return Settings(words, kernels, sweeps, self.action_share, self.seed)

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return [_POINTS]

    def _lesson(self, clips: Clips, labels: Iterable[int | str], rate: Fraction | None) -> _Lesson:
        given = as_list(clips)
        lesson, scored = super()._lesson(given, labels, rate), u.held_out(given)
        usable = [
            clip
            for clip in self._unlabelled(lesson.rate)
            if not (scored and scored & u.marks(clip))
        ]
        usable = u.without_copies(usable, lesson.clips)
        self._unscorable = frozenset().union(*map(u.marks, usable if scored is not None else []))
        return _Lesson(**vars(lesson), unlabelled=usable)

    def _unlabelled(self, rate: Fraction) -> list[DescribedClip]:
        """Those in which something moves."""
        if not (clips := u.listed(self.unlabelled)):
            return []
        try:
            described, _ = self._describe(clips, rate)
        except EdedError as error:
            lines = (re.sub(r"^clips\[", "unlabelled[", line) for line in error.args)
            raise EdedError(*lines) from error
        return [clip for clip in described if self._moves(clip, rate)]

    def _learner(self, lesson: Lesson) -> Learner:
        unlabelled = lesson.unlabelled if isinstance(lesson, _Lesson) else []
        return Learner(
            lesson, unlabelled, _POINTS, self._settings(), self._handed(lesson), self._each
        )

    def _learn(self, lesson: Lesson) -> BayesModel:
        return self._learner(lesson).learn()

    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        learned = self.model_.learned
        runs = partial(clip.runs, learned.recipe, self.model_.rate)
        counts = word_counts(runs(), learned.codebook, learned.selector)
        if not counts.any() and not any(map(is_none, self.model_.classes)):
            counts = word_counts(runs(), learned.codebook, None)  # it has to be some action
        return learned.probabilities(counts) if counts.any() else None

    def _events(self, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
        model = self.model_
        kept = smoothed(beats(frames, model.learned, float(1 / model.rate)))
        return block_events(kept, model.learned, model.classes, model.window, live)
