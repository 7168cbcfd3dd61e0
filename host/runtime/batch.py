"""Doing one thing to many clips, where a bad clip must not hide the rest."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from eded.errors import EdedError
from eded.host.runtime.progress import track
from eded.host.runtime.threads import in_threads
from eded.host.video import path_of

T = TypeVar("T")
R = TypeVar("R")
Each = Callable[[Callable[[Any], Any], Sequence[Any], str], list[Any]]  # `map`, with a title
Spread = Callable[[Callable[[Any], Any], Sequence[Any], int | None], Generator[Any, None, None]]


def attempt(work: Callable[[T], R], clip: T) -> R | EdedError:
    try:
        return work(clip)
    except EdedError as error:
        return EdedError(*error.args)  # the traceback would keep a decoder alive


def attempt_each(
    work: Callable[[T], R],
    clips: Sequence[T],
    title: str,
    *,
    jobs: int | None,
    progress: bool,
    spread: Spread = in_threads,
) -> Generator[R | EdedError, None, None]:
    """Yield each clip's result or its fault, in order."""
    with closing(spread(partial(attempt, work), clips, jobs)) as outcomes:
        yield from track(outcomes, title, len(clips), show=progress)


def numbered(message: object, clip: object, index: int) -> str:
    """A message about a clip. One that has no name is known by its place in the list."""
    named = path_of(clip) is not None
    return str(message) if named else f"clips[{index}]: {message}"


def all_or_faults(outcomes: Iterable[R | EdedError], clips: Sequence[object]) -> list[R]:
    """Every result, or one EdedError with a line for each clip that failed."""
    results, faults = [], []
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, EdedError):
            faults += [numbered(line, clips[index], index) for line in outcome.args]
        else:
            results.append(outcome)
    if faults:
        raise EdedError(*faults)
    return results
