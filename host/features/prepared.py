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
from eded.golden.config import MIN_FRAMES, PATCH_BITS, Config
from eded.host.cpu.pipeline import patch_runs
from eded.host.dataset import group_of
from eded.host.features import Extractor, Run
from eded.host.features.cache import Entry
from eded.host.features.gate import motion_views, takes_any_motion
from eded.host.features.motion.alterations import ALTERATIONS
from eded.host.features.motion.extractor import Steps
from eded.host.runtime.batch import Workers, all_or_faults
from eded.host.runtime.cache import feature_folder
from eded.host.runtime.cluster import current_cluster
from eded.host.runtime.files import path_of
from eded.host.video import Clip, ClipInfo, Still, enough_frames, probe
from eded.host.video.clips import exceeds, with_absolute_path
from eded.host.video.frames import MIN_RATE, UNTIMED_RATE, parse_rate

T = TypeVar("T")

MAX_FRAMES = 100_000  # in a clip to learn from

_HIGHEST_RATE = 32  # leaves room for a camera that runs a little over 30
_RUN_STEPS = 64


@dataclass(frozen=True, eq=False)
class PreparedClip:
    """A checked clip, which remembers what was made of it with each setting."""

    source: Clip
    info: ClipInfo
    cache: Path | None = None  # the folder that keeps its features
    # The identities of the clips that were prepared with it, so a fit can tell the held-out ones.
    cohort: tuple[frozenset, ...] = field(default=(), repr=False)
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple:
        """Another process finds the features in the cache."""
        return PreparedClip, (with_absolute_path(self.source), self.info, self.cache, self.cohort)

    @property
    def path(self) -> Path | None:
        return path_of(self.source)

    @property
    def is_still(self) -> bool:
        return isinstance(self.source, Still)

    @property
    def group(self) -> Hashable:
        """The actor or scene that the file's name gives. An array is a group of its own."""
        return group_of(self.path) if self.path else self

    def extract(self, extractor: Extractor, rate: Fraction) -> None:
        """Put features into the cache ahead of their use."""
        if isinstance(extractor, Steps):
            if not self.is_still:
                self._motion(extractor, rate)
        elif self.cache:
            self._entry(self.cache, extractor, rate).fill()

    def runs(self, extractor: Extractor, rate: Fraction) -> Iterator[Run]:
        """Stream features. They are not held in memory."""
        if self.cache:
            return self._entry(self.cache, extractor, rate).runs()
        return extractor.extract(self.source, rate)

    def _entry(self, cache: Path, extractor: Extractor, rate: Fraction) -> Entry:
        find = partial(Entry.find, cache, self.source, extractor, rate)
        return self.remembered((Entry, extractor, rate), find)

    def steps(self, config: Config, rate: Fraction) -> np.ndarray:
        """The max filter's output. At about 270 bytes a frame, it does stay in memory."""
        return self._motion(steps_for(config), rate)["steps"]

    def moves(self, config: Config, rate: Fraction) -> bool:
        """False if its steps hold no more than noise."""
        return bool(self._motion(steps_for(config), rate)["moved"]) or takes_any_motion(config)

    def moving_view(self, rate: Fraction, front_end: Config | None = None) -> Config | None:
        """The first size at which a video shows motion, or `front_end` alone if it does there."""
        views = [front_end] if front_end else motion_views((self.info.width, self.info.height))
        return next((view for view in views if self.moves(view, rate)), None)

    def copies(self, config: Config, rate: Fraction) -> list[np.ndarray]:
        """The steps of altered copies. Ask for them first, and one decoding gives `steps` too."""
        run = self._motion(steps_for(config, copies=True), rate)
        return [steps for name, steps in run.items() if name.startswith("copy")]

    def _motion(self, extractor: Steps, rate: Fraction) -> Run:
        run = self.remembered((extractor, rate), lambda: next(self.runs(extractor, rate)))
        self._made.setdefault((steps_for(extractor.config), rate), run)
        return run

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


@lru_cache(maxsize=16)
def steps_for(config: Config, copies: bool = False) -> Steps:
    early = replace(config, prototypes=1, states=1, min_patch_bits=1)  # these act later
    return Steps(early, ALTERATIONS if copies else ())


def source_of(clip: Clip | PreparedClip) -> Clip:
    return clip.source if isinstance(clip, PreparedClip) else clip


def in_runs(steps: np.ndarray) -> Iterator[np.ndarray]:
    return (steps[start : start + _RUN_STEPS] for start in range(0, len(steps), _RUN_STEPS))


def usual_rate(infos: Sequence[ClipInfo], lowest: float = 0) -> Fraction:
    """The median rate, halved until it is at most about 30, or doubled if it is below `lowest`."""
    rate = median_low([info.rate for info in infos if info.rate] or [UNTIMED_RATE])
    while rate > _HIGHEST_RATE:
        rate /= 2
    if rate < lowest:
        rate *= 2
    return parse_rate(max(MIN_RATE, rate))


def prepare_clips(
    clips: Sequence[Clip | PreparedClip],
    extractors: Sequence[Extractor],
    rate: Fraction | None,
    workers: Workers,
    lowest: float = 0,
) -> tuple[list[PreparedClip], Fraction]:
    """Extract every clip's features at `rate`, or at their usual rate, and say which that was.

    Clips that are unreadable, too short or too long are all named before any is read in full.
    """
    # Opening a file is mostly Python's work, for which threads would only queue.
    check = partial(checked, cache=feature_folder())
    probed = list(replace(workers, jobs=1).attempt(check, clips, "Checking"))
    infos = [clip.info for clip in probed if isinstance(clip, PreparedClip)]
    chosen = rate or usual_rate(infos, lowest)

    def check_length(clip: PreparedClip | EdedError) -> PreparedClip:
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

    def read(clip: PreparedClip) -> None:
        for extractor in extractors:
            clip.extract(extractor, chosen)

    prepared = all_or_faults(workers.attempt(check_length, probed, "Measuring"), clips)
    if cluster := current_cluster(workers.progress):
        all_or_faults(cluster.attempt(read, prepared, "Reading"), clips)
    workers.map(read, prepared, "Reading")
    return prepared, chosen


def checked(clip: Clip | PreparedClip, cache: Path | None = None) -> PreparedClip:
    return clip if isinstance(clip, PreparedClip) else PreparedClip(clip, probe(clip), cache)


def fullest_patch(steps: np.ndarray) -> int:
    """The most bits set in any patch of a clip."""
    return max(int(run.bits.max(initial=0)) for run in patch_runs(in_runs(steps), PATCH_BITS))
