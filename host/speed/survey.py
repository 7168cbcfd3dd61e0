"""Timing any mix of input, method, backend and interface."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, product
from pathlib import Path
from typing import NamedTuple

from eded.errors import EdedError, EdedWarning
from eded.host.archive import read_archive
from eded.host.backends import DEFAULT_BACKEND
from eded.host.methods import DEFAULT_METHOD, METHODS, create, load
from eded.host.runtime.batch import attempt
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.cache import scratch_cache
from eded.host.runtime.streams import occurrences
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


def cross_product(*axes: Sequence) -> list[Case]:
    """Every mix of Case's fields that exists: only the default method has other backends."""
    return [
        case
        for case in map(Case._make, product(*axes))
        if case.backend == DEFAULT_BACKEND
        or (case.method == DEFAULT_METHOD and case.interface != "train")
    ]


def all_cases(
    given: Sequence[str], methods: Sequence[str], backends: Sequence[str], jobs: Sequence[int]
) -> list[Case]:
    """The first method on every input, and the other methods and backends on a modest one."""
    using, cpu = [name for name in INTERFACES if name != "train"], [DEFAULT_BACKEND]
    cases = [
        *cross_product([*GENERATED, *given], methods[:1], cpu, using, jobs),
        *cross_product(given or ["clips"], methods, cpu, list(INTERFACES), jobs),
        *cross_product(["short"], methods[:1], backends, using, jobs),
    ]
    return list(dict.fromkeys(cases))


class Survey:
    """Makes inputs and models in `folder` as they are needed. `model` stands for its method."""

    def __init__(self, folder: Path, given: Sequence[Input], model: Path | None = None) -> None:
        self._folder, self._inputs = folder, {data.name: data for data in given}
        self._given = {read_archive(model).method: model} if model else {}
        self._input = cache(self._find_input)
        self._model = cache(partial(attempt, self._find_model))  # a fault is remembered too

    @property
    def methods(self) -> list[str]:
        """The given model's, or else every one."""
        return list(self._given or METHODS)

    def rows(self, cases: Sequence[Case]) -> Iterator[tuple[Case, Row | EdedError]]:
        """Each case's times, or why it cannot run."""
        for case in cases:
            with one_blas_thread(), warnings.catch_warnings(action="ignore", category=EdedWarning):
                row = attempt(self._measure, case)
            yield case, row

    def _measure(self, case: Case) -> Row:
        if isinstance(path := self._model(case.method), EdedError):
            raise path
        model = load(path, backend=case.backend, jobs=case.jobs)
        set_up = INTERFACES[case.interface]
        workload = set_up(model, path, self._input(case.input))
        if case.interface != "train":  # making the model has prepared that
            set_up(model, path, self._input("short")).eded()  # compiles whatever is compiled once
        times = best_times({"eded": workload.eded, **workload.peers})
        return Row(workload.frames, times.pop("eded"), times)

    def _find_input(self, name: str) -> Input:
        return self._inputs.get(name) or GENERATED[name](self._folder)

    def _find_model(self, method: str) -> Path:
        if method in self._given:
            return self._given[method]
        data = next((each for each in self._inputs.values() if each.labels), None)
        if method == "interaction" and data is None:
            raise EdedError("interaction learns from people; give class folders that show some")
        data = data or self._input("clips")
        labels = data.labels or []
        taken = [count < _CLIPS_A_CLASS for count in occurrences(labels)]
        with scratch_cache():
            fitted = create(method).fit(compress(data.clips, taken), compress(labels, taken))
        fitted.save(path := self._folder / f"{method}.eded")
        return path
