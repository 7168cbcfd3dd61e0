"""Labelling clips with a model."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from eded.errors import EdedError
from eded.golden import Result
from eded.host.backends import DEFAULT_BACKEND, open_backend
from eded.host.dataset.labels import Label
from eded.host.detection.events import Event
from eded.host.model import Model
from eded.host.runtime.batch import Spread, attempt_each
from eded.host.runtime.threads import in_threads
from eded.host.video import Clip


@dataclass(frozen=True)
class Prediction:
    """A clip's class or None, and every class's score.

    A clip without a class shows no motion, unless it is `unknown`: like nothing that was learned.
    """

    label: Label | None
    scores: dict[Label, float]
    unknown: bool = False


@dataclass(frozen=True)
class Runner:
    """A model of the default method, and where to run it."""

    model: Model
    backend: str = DEFAULT_BACKEND
    jobs: int | None = None
    verbose: bool = False
    spread: Spread = in_threads

    from_stills = False

    @property
    def frame_rate(self) -> Fraction:
        return self.model.rate

    def label_each(self, clips: Sequence[Clip]) -> Generator[Prediction | EdedError, None, None]:
        model = self.model
        outcomes = recognise_each(
            model, clips, self.backend, jobs=self.jobs, progress=self.verbose, spread=self.spread
        )
        with closing(outcomes):
            for outcome in outcomes:
                if isinstance(outcome, EdedError):
                    yield outcome
                else:
                    scores = dict(zip(model.classes, outcome.scores.tolist(), strict=True))
                    unknown = (
                        model.rejects_noise and outcome.label is None and outcome.matches.any()
                    )
                    yield Prediction(model.label(outcome), scores, bool(unknown))

    def detect(self, video: Clip) -> Iterator[Event]:
        from eded.host.methods.default.detector import (
            detect,  # labelling should not wait for its kernels
        )

        return detect(self.model, video, self.backend)

    def watch(self, connections: Iterable[Iterable[tuple[float, np.ndarray]]]) -> Iterator[Event]:
        from eded.host.methods.default.detector import watch

        return watch(self.model, connections, self.backend)


def recognise_each(
    model: Model,
    clips: Sequence[Clip],
    backend: str = DEFAULT_BACKEND,
    *,
    jobs: int | None = None,
    progress: bool = False,
    spread: Spread = in_threads,
) -> Generator[Result | EdedError, None, None]:
    """Yield each clip's result or its fault, in order."""

    def recognise(clip: Clip) -> Result:
        if model.rejects_noise:
            return runner.run(model.frames(clip))
        from eded.host.features.gate import (  # seldom needed, so not loaded
            MotionCheck,
            takes_any_motion,
        )

        check = MotionCheck(model.config)
        result = runner.run(check.through(model.frames(clip)))
        moved = check.moved or takes_any_motion(model.config)
        return result if moved else replace(result, label=None)

    with open_backend(backend, model) as runner:
        yield from attempt_each(
            recognise,
            clips,
            "Recognising",
            jobs=jobs if runner.parallel else 1,
            progress=progress,
            spread=spread,
        )
