"""A clip's steps and its actor's boxes, as runs for the cache."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np

from eded.golden.config import FRAMES_PER_STEP, check_range
from eded.host.features import Run
from eded.host.features.regions.actors import actor_boxes, figure_box
from eded.host.features.regions.detectors import DETECTORS
from eded.host.features.regions.motion import HISTORY, Motion
from eded.host.features.regions.steps import (
    MOTION_LENGTH,
    MOVE_LENGTH,
    RegionFeatures,
    Step,
    matched_motion,
    moving_step,
    still_poses,
    with_vectors,
)
from eded.host.features.working import resized, working_size
from eded.host.runtime.streams import chunks
from eded.host.video import Clip, Still, enough_frames

_RUN_STEPS = 24  # long enough for a body to sway


@dataclass(frozen=True)
class Regions:
    detectors: tuple[str, ...] = tuple(DETECTORS)
    stabilise: bool = True  # for the camera's motion
    pixels: int = 320 * 180  # larger frames are scaled down to this area
    matching: bool = True  # for motion vectors from matched descriptors, beside the flow's
    plain_scenery: bool = True  # a few edges near the rim may show the camera's motion

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 32 * 32, 1280 * 720)
        names = self.detectors
        if not names or len(set(names)) < len(names) or not set(names) <= DETECTORS.keys():
            raise ValueError(
                f"detectors must be some of {','.join(DETECTORS)}, not {','.join(names)!r}"
            )

    @property
    def move_length(self) -> int:
        return MOVE_LENGTH + MOTION_LENGTH * self.matching

    def working(self, frame: np.ndarray) -> np.ndarray:
        return resized(frame, working_size(frame, self.pixels))

    def steps(self, frames: Iterable[np.ndarray]) -> Iterator[tuple[Step, np.ndarray, Motion]]:
        """From a frame for each step, and one more: its features, working frame and motion."""
        flows: deque[Motion] = deque(maxlen=HISTORY)
        matches: deque[Motion] = deque(maxlen=HISTORY)
        before = RegionFeatures.none(self.move_length)
        for earlier, frame in pairwise(map(self.working, frames)):
            flows.append(Motion.between(earlier, frame, self.stabilise, self.plain_scenery))
            step = moving_step(frame, flows, self.detectors)
            if self.matching:
                matches.append(matched_motion(flows[-1], step.moves, before))
                before = with_vectors(step.moves, matches)
                step = Step(before, step.poses)
            yield step, frame, flows[-1]

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        frames = islice(enough_frames(clip, rate), 0, None, FRAMES_PER_STEP)
        if isinstance(clip, Still):
            picture = self.working(next(frames))
            step = Step(RegionFeatures.none(self.move_length), still_poses(picture, self.detectors))
            yield _run([step], figure_box(picture)[None])
            return
        for chunk in chunks(self.steps(frames), _RUN_STEPS):
            steps, pictures, motions = zip(*chunk, strict=True)
            yield _run(steps, actor_boxes(pictures, motions))


def steps_of(runs: Iterable[Run]) -> Iterator[Step]:
    for run in runs:
        yield from map(Step, _split(run, "moves"), _split(run, "poses"))


def with_actors(run: Run, kind: str) -> tuple[RegionFeatures, np.ndarray]:
    """A run's "moves" or "poses", and for each the estimated box of the actor in its step."""
    boxes = np.repeat(run["actors"], np.diff(run[f"{kind}_starts"]), axis=0)
    return RegionFeatures(run[f"{kind}_regions"], run[f"{kind}_descriptors"]), boxes


def _run(steps: Sequence[Step], actors: np.ndarray) -> Run:
    run = {"actors": actors}
    for kind in ("moves", "poses"):
        each: list[RegionFeatures] = [getattr(step, kind) for step in steps]
        whole = RegionFeatures.joined(each)
        run[f"{kind}_regions"], run[f"{kind}_descriptors"] = whole.regions, whole.descriptors
        run[f"{kind}_starts"] = np.cumsum([0, *map(len, each)])
    return run


def _split(run: Run, kind: str) -> list[RegionFeatures]:
    whole, _ = with_actors(run, kind)
    return [whole[start:end] for start, end in pairwise(run[f"{kind}_starts"])]
