"""Checked clips, and the features that have been extracted from them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any, TypeVar

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES, Config
from eded.host.dataset import group_of
from eded.host.features.cache import Entry, Recipe, Run, feature_folder
from eded.host.features.gate import takes_any_motion
from eded.host.features.motion.alterations import ALTERATIONS
from eded.host.features.motion.extractor import Steps
from eded.host.runtime.batch import all_or_faults, attempt_each
from eded.host.runtime.cluster import current_cluster
from eded.host.video import Clip, ClipInfo, Still, path_of, probe
from eded.host.video.clips import anywhere, exceeds
from eded.host.video.frames import MIN_RATE, enough_frames, parse_rate

T = TypeVar("T")

MAX_FRAMES = 100_000  # in a clip to learn from

_ARRAY_RATE = Fraction(25)
_HIGHEST_RATE = 32  # leaves room for a camera that runs a little over 30
_RUN_STEPS = 64


@dataclass(frozen=True, eq=False)
class DescribedClip:
    """A checked clip, which remembers what was made of it with each setting."""

    source: Clip
    info: ClipInfo
    cache: Path | None = None  # the folder that keeps its features
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple:
        """Another process finds the features in the cache."""
        return DescribedClip, (anywhere(self.source), self.info, self.cache)

    @property
    def is_still(self) -> bool:
        return isinstance(self.source, Still)

    @property
    def group(self) -> Hashable:
        """The actor or scene that the file's name gives. An array is a group of its own."""
        return group_of(path) if (path := path_of(self.source)) else self

    def extract(self, recipe: Recipe, rate: Fraction) -> None:
        """Put features into the cache ahead of their use."""
        if self.cache:
            self._entry(self.cache, recipe, rate).fill()

    def runs(self, recipe: Recipe, rate: Fraction) -> Iterator[Run]:
        """Stream features. They are not held in memory."""
        if self.cache:
            return self._entry(self.cache, recipe, rate).runs()
        return recipe.extract(self.source, rate)

    def _entry(self, cache: Path, recipe: Recipe, rate: Fraction) -> Entry:
        return self.remembered(
            (Entry, recipe, rate), lambda: Entry.find(cache, self.source, recipe, rate)
        )

    def steps(self, config: Config, rate: Fraction) -> np.ndarray:
        """The max filter's output. At about 270 bytes a frame, it does stay in memory."""
        return self._motion(_steps(config), rate)["steps"]

    def moves(self, config: Config, rate: Fraction) -> bool:
        """False if its steps hold no more than noise."""
        return bool(self._motion(_steps(config), rate)["moved"]) or takes_any_motion(config)

    def copies(self, config: Config, rate: Fraction) -> list[np.ndarray]:
        """The steps of altered copies. Ask for them first, and one decoding gives `steps` too."""
        run = self._motion(replace(_steps(config), alterations=ALTERATIONS), rate)
        self._made.setdefault((_steps(config), rate), run)
        return [steps for name, steps in run.items() if name.startswith("copy")]

    def _motion(self, recipe: Steps, rate: Fraction) -> Run:
        return self.remembered((recipe, rate), lambda: next(self.runs(recipe, rate)))

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


@lru_cache(maxsize=16)
def _steps(config: Config) -> Steps:
    return Steps(replace(config, prototypes=1, states=1, min_patch_bits=1))  # these act later


def source_of(clip: Clip | DescribedClip) -> Clip:
    return clip.source if isinstance(clip, DescribedClip) else clip


def in_runs(steps: np.ndarray) -> Iterator[np.ndarray]:
    return (steps[start : start + _RUN_STEPS] for start in range(0, len(steps), _RUN_STEPS))


def usual_rate(infos: Sequence[ClipInfo], lowest: float = 0) -> Fraction:
    """The median rate, halved until it is at most about 30, or doubled if it is below `lowest`."""
    rate = median_low([info.rate for info in infos if info.rate] or [_ARRAY_RATE])
    while rate > _HIGHEST_RATE:
        rate /= 2
    if rate < lowest:
        rate *= 2
    return parse_rate(max(MIN_RATE, rate))


def describe(
    clips: Sequence[Clip | DescribedClip],
    read: Callable[[DescribedClip, Fraction], object],
    rate: Fraction | None,
    *,
    jobs: int | None,
    progress: bool,
    lowest: float = 0,
) -> tuple[list[DescribedClip], Fraction]:
    """`read` every clip at `rate`, or at their usual rate, and say which that was.

    Clips that are unreadable, too short or too long are all named before any is read in full.
    """
    sources = list(map(source_of, clips))
    # Opening a file is mostly Python's work, for which threads would only queue.
    check = partial(checked, cache=feature_folder())
    probed = list(attempt_each(check, clips, "Checking", jobs=1, progress=progress))
    chosen = rate or usual_rate(
        [clip.info for clip in probed if isinstance(clip, DescribedClip)], lowest
    )

    def check_length(clip: DescribedClip | EdedError) -> DescribedClip:
        if isinstance(clip, EdedError):
            raise clip
        if not clip._made and exceeds(clip.source, clip.info, chosen, MAX_FRAMES):
            raise EdedError(
                f"{clip.info.name}: over {MAX_FRAMES:,} frames are too many for one clip; "
                "cut it, or mark its actions in a CSV"
            )
        # If the header misleads, the fault is still found when the clip is read.
        plainly_long = clip.info.claimed_seconds * chosen >= 2 * MIN_FRAMES
        if not (clip._made or clip.is_still or plainly_long):
            list(islice(enough_frames(clip.source, chosen), MIN_FRAMES))
        return clip

    def reading(clip: DescribedClip) -> None:
        read(clip, chosen)

    checks = attempt_each(check_length, probed, "Measuring", jobs=jobs, progress=progress)
    described = all_or_faults(checks, sources)
    if cluster := current_cluster():
        all_or_faults(cluster.attempt_each(reading, described, "Reading", progress), sources)
    all_or_faults(
        attempt_each(reading, described, "Reading", jobs=jobs, progress=progress), sources
    )
    return described, chosen


def checked(clip: Clip | DescribedClip, cache: Path | None = None) -> DescribedClip:
    return clip if isinstance(clip, DescribedClip) else DescribedClip(clip, probe(clip), cache)
