"""Timing several contenders in turn, so that a busy spell does not favour one."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

Work = Callable[[], object]

_LEAST_SECONDS = 0.05  # some systems' clocks are coarse
_ROUNDS = 5
_ENOUGH_SECONDS = 4.0  # no new round starts after this


class Time(NamedTuple):
    seconds: float
    cpu_seconds: float  # of every thread and child process


def best_times(contenders: Mapping[str, Work]) -> dict[str, Time]:
    rounds, began = [], time.perf_counter()
    for _ in range(_ROUNDS):
        rounds.append({name: _time(work) for name, work in contenders.items()})
        if time.perf_counter() - began > _ENOUGH_SECONDS:
            break
    return {
        name: Time(*map(min, zip(*(each[name] for each in rounds), strict=True)))
        for name in contenders
    }


def _time(work: Work) -> Time:
    began, cpu_began, count = time.perf_counter(), _cpu_seconds(), 0
    while (seconds := time.perf_counter() - began) < _LEAST_SECONDS or not count:
        work()
        count += 1
    return Time(seconds / count, (_cpu_seconds() - cpu_began) / count)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def each(work: Callable[[Any], object], items: Iterable[Any]) -> None:
    """Do the work, and keep none of its results."""
    deque(map(work, items), maxlen=0)
