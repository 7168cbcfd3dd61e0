"""Holding hardware to the golden model."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import tee
from typing import Any

import numpy as np

from eded import golden
from eded.errors import EdedError
from eded.golden.events import follow
from eded.host.backends import open_backend
from eded.host.model import Model
from eded.host.runtime.batch import Workers
from eded.host.video import Clip
from eded.sim.taps import TAPS

# For stages that do not give one output a frame: (the frame of the first, frames between them).
_CADENCE = {"pooled": (2, 2), "patches": (6, 2), "matches": (6, 2)}
_RESULTS = ("matches", "scores", "label")


@dataclass(frozen=True)
class Verdict:
    difference: str | None  # the first, in words
    stages: tuple[str, ...]  # those compared
    pixels: int
    clocks: int


def verify_each(
    model: Model,
    clips: Sequence[Clip],
    backend: str = "sim",
    *,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Generator[Verdict | EdedError, None, None]:
    """Yield each clip's verdict or its fault. A clip runs twice: as a clip, and as a stream.

    The simulator shows every stage, and a board only the results.
    """
    if tapping := backend == "sim":
        options["tapping"] = True
    with open_backend(backend, model, **options) as hardware:
        workers = Workers(jobs if hardware.parallel else 1, progress)
        verify = partial(_verify, model, hardware=hardware, tapping=tapping)
        yield from workers.attempt(verify, clips, "Verifying")


def _verify(model: Model, clip: Clip, hardware: Any, tapping: bool) -> Verdict:
    for_hardware, for_golden = tee(model.frames(clip))
    stages, parameters = tuple(TAPS) if tapping else (), model.parameters
    scoreboard = _Scoreboard(
        golden.trace(for_golden, model.config, parameters.prototypes, hop=1),
        stages,
        hardware.tapped if tapping else None,
    )
    pixels = 0

    def paced() -> Iterator[np.ndarray]:
        nonlocal pixels
        for frame in for_hardware:
            yield frame
            pixels += frame.size
            scoreboard.catch_up()

    def compare(got: golden.Result, wanted: golden.Result, names: Sequence[str]) -> None:
        for field, name in zip(_RESULTS, names, strict=True):
            scoreboard.compare(name, *(np.array(getattr(one, field)) for one in (got, wanted)))

    result, clocks = hardware.run(paced()), hardware.clocks()
    steps = scoreboard.finish()
    compare(result, golden.classify(_hops(steps, parameters.rule.clip_hop), parameters), _RESULTS)

    hops = follow(_hops(steps, parameters.rule.hop), parameters)
    for hop, pair in enumerate(zip(hardware.follow(model.frames(clip)), hops, strict=True), 1):
        compare(*pair, [f"{name}, hop {hop}" for name in ("matches", "scores", "events")])
        for stage in stages:  # already compared
            hardware.tapped(stage)
    return Verdict(scoreboard.difference, (*stages, *_RESULTS, "events"), pixels, clocks)


def _hops(steps: list[np.ndarray], hop: int) -> list[np.ndarray]:
    """`hop_matches` for any hop, from those for a hop of 1."""
    hop = hop or len(steps)
    return [np.max(steps[start : start + hop], axis=0) for start in range(0, len(steps), hop)]


class _Scoreboard:
    """Runs the golden model just behind the hardware, so that neither's output piles up."""

    def __init__(
        self,
        trace: golden.Trace,
        stages: tuple[str, ...],
        tapped: Callable[[str], np.ndarray] | None,
    ) -> None:
        self._trace, self._tapped = trace, tapped
        self._unread = {stage: np.empty(0, np.uint16) for stage in stages}
        self._outputs: Counter[str] = Counter()
        self._steps: list[np.ndarray] = []
        self._due = next(trace, None)
        self._frames = 0
        self.difference: str | None = None

    def catch_up(self, *, finished: bool = False) -> None:
        self._frames += 1
        if self._tapped:
            for stage, earlier in self._unread.items():
                self._unread[stage] = np.concatenate([earlier, self._tapped(stage)])
        while self._due:
            stage, wanted = self._due
            first, step = _CADENCE.get(stage, (1, 1))
            frame = first + step * self._outputs[stage]
            unread = self._unread.get(stage)
            if not finished and (
                frame > self._frames or (unread is not None and len(unread) < wanted.size)
            ):
                return
            if unread is not None:
                got, self._unread[stage] = np.split(unread, [wanted.size])
                self.compare(f"{stage}, frame {frame}", got, wanted)
            if stage == "matches":
                self._steps.append(wanted)
            self._outputs[stage] += 1
            self._due = next(self._trace, None)

    def finish(self) -> list[np.ndarray]:
        """Compare what is left, and return the golden matches of each step."""
        self.catch_up(finished=True)
        for stage, unread in self._unread.items():
            self.compare(f"{stage}, after the last frame", unread, unread[:0])
        return self._steps

    def compare(self, where: str, got: np.ndarray, wanted: np.ndarray) -> None:
        if self.difference:
            return
        if got.size != wanted.size:
            self.difference = (
                f"{where}: {got.size} values, where the golden model has {wanted.size}"
            )
        elif len(wrong := np.argwhere(got.reshape(wanted.shape) != wanted)):
            at = tuple(wrong[0].tolist())
            self.difference = (
                f"{where}{f', at {list(at)}' if at else ''}: {got.reshape(wanted.shape)[at]}, "
                f"where the golden model has {wanted[at]}"
            )
