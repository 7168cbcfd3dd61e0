"""Timing any mix of input, method, backend and interface."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from eded.errors import EdedError, EdedWarning
from eded.host.archive import read_archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.methods import DEFAULT_METHOD, METHODS, create, load
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.cache import scratch_cache
from eded.host.speed.inputs import GENERATED, Input
from eded.host.speed.interfaces import INTERFACES
from eded.host.speed.timing import Time, best_times

_CLIPS_A_CLASS = 3  # that a model learns from: what it has learned hardly changes its speed


class Case(NamedTuple):
    input: str
    method: str
    backend: str
    interface: str
    jobs: int


@dataclass(frozen=True)
class Row:
    frames: int
    eded: Time
    peers: dict[str, Time]


def crossing(*axes: Sequence) -> list[Case]:
    """Every mix of Case's fields that exists: only the default method has other backends."""
    return [
        case
        for case in map(Case._make, product(*axes))
        if case.backend == DEFAULT_BACKEND
        or (case.method == DEFAULT_METHOD and case.interface != "train")
    ]


def everything(
    given: Sequence[str], methods: Sequence[str], backends: Sequence[str], jobs: Sequence[int]
) -> list[Case]:
    """The first method on every input, and the other methods and backends on a modest one."""
    using, cpu = [name for name in INTERFACES if name != "train"], [DEFAULT_BACKEND]
    cases = [
        *crossing([*GENERATED, *given], methods[:1], cpu, using, jobs),
        *crossing(given or ["clips"], methods, cpu, list(INTERFACES), jobs),
        *crossing(["short"], methods[:1], backends, using, jobs),
    ]
    return list(dict.fromkeys(cases))


class Survey:
    """Makes inputs and models in `folder` as they are needed. `model` stands for its method."""

    def __init__(self, folder: Path, given: Sequence[Input], model: Path | None = None) -> None:
        self._folder, self._inputs = folder, {data.name: data for data in given}
        self._given = {read_archive(model).method: model} if model else {}
        self._input, self._model = cache(self._find_input), cache(self._find_model)

    @property
    def methods(self) -> list[str]:
        """The given model's, or else every one."""
        return list(self._given or METHODS)

    def rows(self, cases: Sequence[Case]) -> Iterator[tuple[Case, Row | EdedError]]:
        """Each case's times, or why it cannot run."""
        for case in cases:
            try:
                with (
                    one_blas_thread(),
                    warnings.catch_warnings(action="ignore", category=EdedWarning),
                ):
                    row = self._measure(case)
            except EdedError as error:
                yield case, error
            else:
                yield case, row

    def _measure(self, case: Case) -> Row:
        if isinstance(path := self._model(case.method), EdedError):
            raise path
        model = load(path, backend=case.backend, jobs=case.jobs)
        enter = INTERFACES[case.interface]
        contest = enter(model, path, self._input(case.input))
        if case.interface != "train":  # making the model has prepared that
            enter(model, path, self._input("short")).eded()  # compiles whatever is compiled once
        times = best_times({"eded": contest.eded, **contest.peers})
        return Row(contest.frames, times.pop("eded"), times)

    def _find_input(self, name: str) -> Input:
        return self._inputs.get(name) or GENERATED[name](self._folder)

    def _find_model(self, method: str) -> Path | EdedError:
        """A fault is returned, so that it is remembered too."""
        if method in self._given:
            return self._given[method]
        data = next((each for each in self._inputs.values() if each.labels), None)
        if method == "interaction" and data is None:
            return EdedError("interaction learns from people; give class folders that show some")
        data, taken = data or self._input("clips"), Counter[str]()
        clips, labels = [], []
        for clip, label in zip(data.clips, data.labels or [], strict=True):
            taken[label] += 1
            if taken[label] <= _CLIPS_A_CLASS:
                clips.append(clip)
                labels.append(label)
        try:
            with scratch_cache():
                create(method).fit(clips, labels).save(path := self._folder / f"{method}.eded")
        except EdedError as error:
            return error
        return path
