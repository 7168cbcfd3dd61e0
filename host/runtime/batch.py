"""Doing one thing to many clips, with a progress bar, where a bad clip must not hide the rest."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from eded.errors import EdedError
from eded.host.runtime.files import path_of
from eded.host.runtime.threads import in_threads

T = TypeVar("T")
R = TypeVar("R")
Spread = Callable[[Callable[[Any], Any], Sequence[Any], int | None], Generator[Any, None, None]]


def attempt(work: Callable[[T], R], clip: T) -> R | EdedError:
    try:
        return work(clip)
    except EdedError as error:
        return EdedError(*error.args)  # the traceback would keep a decoder alive


@dataclass(frozen=True)
class Workers:
    """`jobs` threads, or whatever `spread` starts, with a bar if `progress` is set."""

    jobs: int | None = 1
    progress: bool = False
    spread: Spread = in_threads

    def attempt(
        self, work: Callable[[T], R], clips: Sequence[T], title: str
    ) -> Generator[R | EdedError, None, None]:
        """Yield each clip's result or its fault, in order."""
        with closing(self.spread(partial(attempt, work), clips, self.jobs)) as outcomes:
            yield from track(outcomes, title, len(clips), show=self.progress)

    def map(self, work: Callable[[T], R], clips: Sequence[T], title: str) -> list[R]:
        """Every result, or one EdedError with a line for each clip that failed."""
        return all_or_faults(self.attempt(work, clips, title), clips)


def numbered(message: object, clip: object, index: int) -> str:
    """A message about a clip. One that has no name is known by its place in the list."""
    return str(message) if path_of(clip) else f"clips[{index}]: {message}"


def all_or_faults(outcomes: Iterable[R | EdedError], clips: Sequence[object]) -> list[R]:
    results, faults = [], []
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, EdedError):
            faults += [numbered(line, clips[index], index) for line in outcome.args]
        else:
            results.append(outcome)
    if faults:
        raise EdedError(*faults)
    return results


def track(items: Iterable[T], title: str, total: int, *, show: bool) -> Iterable[T]:
    """Pass `items` through, with a bar if `show` is set and standard error is a terminal."""
    if not (show and total > 1 and sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm  # slow to import, so it waits until there is a bar to draw

    # Workers are forked under a bar, so it may have no thread. `miniters` does that job.
    tqdm.monitor_interval = 0
    return tqdm(items, title, total, leave=False, unit="", miniters=1)


def clear_of_bars() -> AbstractContextManager[object]:
    """A block that may print."""
    module = sys.modules.get("tqdm")
    return module.tqdm.external_write_mode() if module else nullcontext()
