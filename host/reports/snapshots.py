"""Every stage's output at one frame.

The CPU path carries the state through the video, since it gives the golden model's results far
sooner. The golden model gives the pictures that the CPU path never makes whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, tee

import numpy as np

from eded.errors import EdedError
from eded.golden import Config, Parameters, Result
from eded.golden import config as c
from eded.golden.classifier import advance, judge, scores_of, weigh
from eded.golden.light import measure_contrast, scale_threshold
from eded.golden.pipeline import describe
from eded.host.cpu.classifier import Follower
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import code_runs, patch_runs, step_runs
from eded.host.model import Model
from eded.host.video import Clip, clip_name

_HELD_FRAMES = 64


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`stages` holds the latest output of each stage that has had any, by its name in the trace."""

    number: int  # from 0, at the model's rate
    frame: np.ndarray
    config: Config  # with the thresholds that this frame was given
    stages: dict[str, np.ndarray]
    result: Result  # of a clip that ends with this frame
    event: tuple[int, int] | None  # the latest: its class, and the frame that raised it


def snapshots(model: Model, video: Clip, first: int = 1) -> Iterator[Snapshot]:
    """One for each frame from `first` on."""
    config, parameters = model.config, model.parameters
    shown, coded = tee(model.frames(video))
    runs = patch_runs(step_runs(coded, config, 1), config.min_patch_bits)
    matcher, follower = Matcher(parameters.prototypes), Follower(parameters)
    thresholds, running = _Thresholds(config), _RunningClassifier(parameters)
    stepped: dict[str, np.ndarray] = {}
    event = None
    for number, pair in enumerate(pairwise(shown), 1):
        if number % c.FRAMES_PER_STEP == 0:
            run = next(runs)
            stepped["pooled"] = run.steps[-1]
            if len(run.bits):
                stepped["patches"] = run.cut()
                matches, _ = matcher.by_step(stepped["patches"], run.starts())
                running.add(matches[0])
                (hop,) = follower.steps(matches)
                if hop and hop.label is not None:
                    event = hop.label, number
        if number >= first:
            fixed = thresholds.next_config()
            stages = dict(describe(pair, fixed)) | stepped
            yield Snapshot(number, pair[1], fixed, stages, running.result(), event)
        thresholds.see(*pair)


def snapshot(model: Model, video: Clip, number: int | None = None) -> Snapshot:
    """At a frame from 1 on, or at that in which most cells move."""
    if number is None:
        number = _busiest(model, video)
    for taken in snapshots(model, video, number):
        return taken
    last = sum(1 for _ in model.frames(video)) - 1
    raise EdedError(
        f"{clip_name(video)}: no frame {number} at the model's rate; choose from 1 to {last}"
    )


class _Thresholds:
    """Only the last frame that changed sets the thresholds, so most frames are never measured."""

    def __init__(self, config: Config) -> None:
        self._config, self._contrast = config, c.FULL_CONTRAST
        self._pairs: list[tuple[np.ndarray, np.ndarray]] = []

    def see(self, before: np.ndarray, now: np.ndarray) -> None:
        if self._config.adapt and not np.array_equal(before, now):
            self._pairs.append((before, now))
            if len(self._pairs) == _HELD_FRAMES:
                self._measure()

    def next_config(self) -> Config:
        self._measure()
        return replace(
            self._config,
            adapt=False,
            edge_threshold=scale_threshold(self._config.edge_threshold, self._contrast),
            change_threshold=scale_threshold(self._config.change_threshold, self._contrast),
        )

    def _measure(self) -> None:
        for pair in reversed(self._pairs):
            _, aligned = next(describe(pair, self._config))
            if contrast := measure_contrast(pair[1], aligned, last=0):
                self._contrast = contrast
                break
        self._pairs.clear()


class _RunningClassifier:
    """The golden `classify`, able to give a result after any step."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._steps = parameters, 0
        self._best = self._hop = np.zeros(len(parameters.prototypes), np.int32)
        self._chains: np.ndarray | None = None

    def add(self, matches: np.ndarray) -> None:
        self._best, self._hop = np.maximum(self._best, matches), np.maximum(self._hop, matches)
        self._steps += 1
        if self._steps == self._parameters.rule.clip_hop:
            self._chains, self._hop, self._steps = self._advanced(), np.zeros_like(matches), 0

    def result(self) -> Result:
        return judge(self._best, scores_of(self._advanced(), self._parameters), self._parameters)

    def _advanced(self) -> np.ndarray | None:
        if self._hop.any() or self._parameters.rule.whole_clips:
            return advance(self._chains, weigh(self._hop, self._parameters), leak=0)
        return self._chains


def _busiest(model: Model, video: Clip) -> int:
    """Of the frames that are late enough for every stage to have an output."""
    codes = enumerate(chain.from_iterable(code_runs(model.frames(video), model.config)), 1)
    return max(islice(codes, c.MIN_FRAMES - 2, None), key=lambda pair: np.count_nonzero(pair[1]))[0]
