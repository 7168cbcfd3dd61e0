"""Unlabelled clips, and keeping those that are like a scored clip out of its training.

An evaluation first prepares all its clips, and then fits on some. Each prepared clip knows the
others, so a fit can tell which were held out.
"""

import os
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eded.errors import EdedError, EdedWarning
from eded.host.dataset import expand
from eded.host.features.cache import content_digest
from eded.host.features.prepared import PreparedClip
from eded.host.methods.base import as_list
from eded.host.video import Clip

Identities = frozenset[Hashable]


def listed(unlabelled: Any) -> list[Clip | PreparedClip]:
    if isinstance(unlabelled, str | os.PathLike):
        if not Path(unlabelled).exists():
            raise EdedError(f"{unlabelled}: no such folder of unlabelled clips; check the path")
        return list(expand([unlabelled]))
    return [] if unlabelled is None else as_list(unlabelled)


def identities(clip: PreparedClip) -> Identities:
    """A digest of the whole file or array, and the actor or scene that a file's name gives."""
    if clip.path is None:
        return frozenset([content_digest(clip.source)])
    return frozenset([content_digest(clip.path), clip.group])


def as_cohort(clips: Sequence[PreparedClip]) -> list[PreparedClip]:
    cohort = tuple(map(identities, clips))
    return [replace(clip, cohort=cohort) for clip in clips]


def warn_of_overlap(unlabelled: Sequence[PreparedClip], evaluated: Sequence[PreparedClip]) -> None:
    taken = frozenset().union(*map(identities, evaluated))
    if alike := [clip for clip in unlabelled if identities(clip) & taken]:
        warnings.warn(
            f"{alike[0].info.name}: this unlabelled clip is a copy of a labelled one or is of its "
            f"group ({len(alike)} in all); it is left out whenever that one is scored",
            EdedWarning,
            stacklevel=3,
        )


def held_out(training: Iterable[PreparedClip]) -> Identities | None:
    """The identities of the others that were prepared with these, if any were prepared."""
    prepared = [clip for clip in training if clip.cohort]
    if not prepared:
        return None
    cohorts = {clip.cohort for clip in prepared}
    absent = sum(map(Counter, cohorts), Counter()) - Counter(map(identities, prepared))
    return frozenset().union(*absent)


def without_copies(
    clips: Sequence[PreparedClip], labelled: Sequence[PreparedClip]
) -> list[PreparedClip]:
    """A guess must not contradict a label, nor a clip count twice."""
    unique = {content_digest(clip.source): clip for clip in clips}
    for clip in labelled if unique else ():
        unique.pop(content_digest(clip.source), None)
    return list(unique.values())
