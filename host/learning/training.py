"""What every method learns from: which clips count, which classes mirror, and inner folds."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import compress
from statistics import median_low
from typing import Any, Self

import numpy as np
from sklearn.model_selection import GroupKFold

from eded.errors import EdedError, EdedWarning
from eded.golden.config import FRAMES_PER_STEP, Config
from eded.host.dataset.labels import Label, is_none
from eded.host.features.prepared import PreparedClip, fullest_patch
from eded.host.learning.mirroring import find_handed
from eded.host.model.packed import MAX_WINDOW
from eded.host.runtime.batch import numbered

_FOLDS = 3


@dataclass(frozen=True, eq=False)
class TrainingSet:
    clips: list[PreparedClip]
    targets: np.ndarray  # each clip's place in `classes`
    groups: np.ndarray  # a number for each clip's actor or scene
    classes: tuple[Label, ...]
    rate: Fraction
    front_end: Config | None = None  # if the method sees clips only as this one's patches
    unlabelled: Sequence[PreparedClip] = ()

    def __getitem__(self, chosen: np.ndarray) -> Self:
        """The clips that are flagged."""
        clips = list(compress(self.clips, chosen))
        return replace(self, clips=clips, targets=self.targets[chosen], groups=self.groups[chosen])

    @property
    def none(self) -> np.ndarray:
        """For each class, whether it stands for no action."""
        return np.array([is_none(label) for label in self.classes])

    @property
    def envelope(self) -> dict[str, Any]:
        """What every `PackedModel` takes from its training set."""
        videos = (clip for clip in self.clips if not clip.is_still)
        lengths = [len(clip.steps(Config(), self.rate)) * FRAMES_PER_STEP + 1 for clip in videos]
        window = min(median_low(lengths or [1]), MAX_WINDOW)
        return {"classes": self.classes, "rate": self.rate, "window": window}

    def without_motionless(self) -> Self:
        """With a warning for each that is left out. Only the class `none` may have no others."""
        idle = self.none[self.targets]
        moving = np.array(list(map(self._shows_motion, self.clips, idle)))
        fault = "no motion in any of its clips; remove it, since a still clip gets no label"
        self.require(moving, fault)
        for index in np.flatnonzero(~moving & ~idle).tolist():
            message = f"{self.clips[index].info.name}: no motion; left out of training"
            warnings.warn(numbered(message, self.clips[index], index), EdedWarning, stacklevel=5)
        # What does not move is `none` anyway, but that class needs clips if it has no others.
        return self[moving | ~np.isin(self.targets, self.targets[moving])]

    def require(self, usable: np.ndarray, fault: str) -> None:
        """Raise a line for each action that has clips, but none flagged as `usable`."""
        lacking = np.setdiff1d(self.targets[~self.none[self.targets]], self.targets[usable])
        if len(lacking):
            raise EdedError(*(f"class {self.classes[target]}: {fault}" for target in lacking))

    def handed(self, mirror: bool | str) -> np.ndarray:
        """For each class, whether to learn it without mirrored copies. "auto" asks the clips."""
        # Stills have no motion to judge, so a class of nothing else is mirrored only on request.
        handed = np.full(len(self.classes), mirror == "auto" or not mirror)
        videos = self[np.array([not clip.is_still for clip in self.clips])]
        if mirror == "auto" and videos.clips:
            views = (self.front_end or clip.moving_view(self.rate) for clip in videos.clips)
            seen = zip(videos.clips, views, strict=True)
            steps = [clip.steps(view or Config(), self.rate) for clip, view in seen]
            filmed, targets = np.unique(videos.targets, return_inverse=True)
            handed[filmed] = find_handed(steps, targets, videos.groups)
        return handed

    def _shows_motion(self, clip: PreparedClip, idle: bool) -> bool:
        moves = clip.is_still or clip.moving_view(self.rate, self.front_end) is not None
        if self.front_end is None:
            return moves
        fullest = fullest_patch(clip.steps(self.front_end, self.rate))
        # Noise that fills patches is worth learning, but only as `none`.
        return fullest >= self.front_end.min_patch_bits and (moves or idle)


def inner_folds(targets: np.ndarray, groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Flags for the clips to learn from, and for those to score: whole groups, if there are two.

    A scored clip is learned from too, if nothing else is left of their class.
    """
    groups = groups if len(set(groups)) > 1 else np.arange(len(groups))
    for _, places in GroupKFold(min(_FOLDS, len(set(groups)))).split(groups, groups=groups):
        scored = np.isin(range(len(groups)), places)
        yield ~scored | ~np.isin(targets, targets[~scored]), scored


def held_out_folds(targets: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Flags for the clips that each fold does not learn from, if it has any."""
    return [~kept for kept, _ in inner_folds(targets, groups) if not kept.all()]


def group_numbers(groups: Iterable[Hashable]) -> np.ndarray:
    """From 0, in the order in which the groups first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups])
