"""Unlabelled clips, and keeping those that are like a scored clip out of its training.

An evaluation first prepares all its clips, and then fits on some. Each prepared clip knows the
others, so a fit can tell which were held out.
"""

import os
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eded.errors import EdedError, EdedWarning
from eded.host.dataset import expand, group_of
from eded.host.features.prepared import DescribedClip, source_of
from eded.host.methods.base import as_list
from eded.host.runtime import fingerprints
from eded.host.video import Clip, path_of

Unlabelled = str | os.PathLike | Sequence[Clip] | None
Marks = frozenset[Hashable]


@dataclass(frozen=True, eq=False)
class PreparedClip(DescribedClip):
    cohort: tuple[Marks, ...] = ()  # of every clip that was prepared with it, itself included

    def __reduce__(self) -> tuple:
        return PreparedClip, (*super().__reduce__()[1], {}, self.cohort)


def listed(unlabelled: Unlabelled) -> list[Clip | DescribedClip]:
    if isinstance(unlabelled, str | os.PathLike):
        if not Path(unlabelled).exists():
            raise EdedError(f"{unlabelled}: no such folder of unlabelled clips; check the path")
        return list(expand([unlabelled]))
    return [] if unlabelled is None else as_list(unlabelled)


def marks(clip: Clip | DescribedClip) -> Marks:
    """A digest of the whole file or array, and the actor or scene that a file's name gives."""
    path = path_of(source := source_of(clip))
    if path is None:
        return frozenset([fingerprints.of_content(source)])
    return frozenset([fingerprints.of_content(path), group_of(path)])


def as_cohort(clips: Sequence[DescribedClip]) -> list[DescribedClip]:
    cohort = tuple(map(marks, clips))
    return [PreparedClip(clip.source, clip.info, clip.cache, clip._made, cohort) for clip in clips]


def warn_of_overlap(
    unlabelled: Sequence[DescribedClip], evaluated: Sequence[DescribedClip]
) -> None:
    taken = frozenset().union(*map(marks, evaluated))
    if alike := [clip for clip in unlabelled if marks(clip) & taken]:
        warnings.warn(
            f"{alike[0].info.name}: this unlabelled clip is a copy of a labelled one or is of its "
            f"group ({len(alike)} in all); it is left out whenever that one is scored",
            EdedWarning,
            stacklevel=3,
        )


def held_out(training: Iterable[Clip | DescribedClip]) -> Marks | None:
    """The marks of the clips that were prepared with these. None if these were not prepared."""
    prepared = [clip for clip in training if isinstance(clip, PreparedClip)]
    if not prepared:
        return None
    cohorts = {clip.cohort for clip in prepared}
    absent = sum(map(Counter, cohorts), Counter()) - Counter(map(marks, prepared))
    return frozenset().union(*absent)


def without_copies(
    clips: Sequence[DescribedClip], labelled: Sequence[DescribedClip]
) -> list[DescribedClip]:
    """A guess must not contradict a label, nor a clip count twice."""
    unique = {fingerprints.of_content(clip.source): clip for clip in clips}
    for clip in labelled if unique else ():
        unique.pop(fingerprints.of_content(clip.source), None)
    return list(unique.values())
