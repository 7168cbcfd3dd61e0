"""A clip's steps and its actor's boxes, as runs for the cache."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np

from eded.golden.config import check_range
from eded.host.features.cache import Run
from eded.host.features.regions.actors import actor_boxes, figure_box
from eded.host.features.regions.detectors import DETECTORS
from eded.host.features.regions.motion import Motion
from eded.host.features.regions.steps import STRIDE, Features, Step, Stepper, still_step
from eded.host.features.working import at_working_size
from eded.host.video import Clip, Still
from eded.host.video.frames import enough_frames

_RUN_STEPS = 24  # long enough for a body to sway


@dataclass(frozen=True)
class Regions:
    detectors: tuple[str, ...] = tuple(DETECTORS)
    stabilise: bool = True  # for the camera's motion
    pixels: int = 320 * 180  # larger frames are scaled down to this area

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 32 * 32, 1280 * 720)
        names = self.detectors
        if not names or len(set(names)) < len(names) or not set(names) <= DETECTORS.keys():
            raise ValueError(
                f"detectors must be some of {','.join(DETECTORS)}, not {','.join(names)!r}"
            )

    def stepper(self, first: np.ndarray) -> Stepper:
        return Stepper(first, self.detectors, self.stabilise)

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        frames = at_working_size(islice(enough_frames(clip, rate), 0, None, STRIDE), self.pixels)
        first = next(frames)
        if isinstance(clip, Still):
            yield _run([still_step(first, self.detectors)], figure_box(first)[None])
            return
        stepper = self.stepper(first)
        held: list[tuple[Step, np.ndarray, Motion]] = []
        for frame in frames:
            held.append((stepper.step(frame), frame, stepper.history[-1]))
            if len(held) == _RUN_STEPS * 3 // 2:  # so that the last run is not a short one
                yield _located(held[:_RUN_STEPS])
                del held[:_RUN_STEPS]
        yield _located(held)


def steps_of(runs: Iterable[Run]) -> Iterator[Step]:
    for run in runs:
        yield from map(Step, _split(run, "moves"), _split(run, "poses"))


def with_actors(run: Run, kind: str) -> tuple[Features, np.ndarray]:
    """A run's "moves" or "poses", and for each the estimated box of the actor in its step."""
    boxes = np.repeat(run["actors"], np.diff(run[f"{kind}_starts"]), axis=0)
    return Features(run[f"{kind}_regions"], run[f"{kind}_descriptors"]), boxes


def _located(held: list[tuple[Step, np.ndarray, Motion]]) -> Run:
    steps, frames, motions = zip(*held, strict=True)
    return _run(list(steps), actor_boxes(frames, motions))


def _run(steps: list[Step], actors: np.ndarray) -> Run:
    run = {"actors": actors}
    for kind in ("moves", "poses"):
        each: list[Features] = [getattr(step, kind) for step in steps]
        whole = Features.joined(each)
        run[f"{kind}_regions"], run[f"{kind}_descriptors"] = whole.regions, whole.descriptors
        run[f"{kind}_starts"] = np.cumsum([0, *map(len, each)])
    return run


def _split(run: Run, kind: str) -> list[Features]:
    whole, _ = with_actors(run, kind)
    return [whole[start:end] for start, end in pairwise(run[f"{kind}_starts"])]
