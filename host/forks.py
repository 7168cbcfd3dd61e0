"""Working on many clips in copies of this process.

PyAV gives up and retakes the GIL several times a frame, so threads that decode small frames spend
much of their time waiting for each other.
"""

import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn, TypeVar

from eded.host.threads import in_threads, thread_count

T = TypeVar("T")
R = TypeVar("R")

_LEAST_SHARE = 12  # items for each process; shares are fixed, so fewer would often be uneven
_LEAST_SECONDS = 0.1  # of work in all, to repay the copying


def in_forks(
    work: Callable[[T], R], items: Sequence[T], jobs: int | None
) -> Generator[R, None, None]:
    """As `in_threads`, its fallback. `work` must change nothing, and its results must pickle."""
    count = min(thread_count(jobs), len(items) // _LEAST_SHARE)
    if count > 1 and sys.platform == "linux" and threading.active_count() == 1:
        # The first item also loads whatever is loaded on first use, for every copy.
        began = time.perf_counter()
        first = work(items[0])
        seconds, items = time.perf_counter() - began, items[1:]
        yield first
        if seconds * len(items) > _LEAST_SECONDS:
            yield from _shared(work, items, count)
            return
    yield from in_threads(work, items, jobs)


def _shared(work: Callable[[T], R], items: Sequence[T], count: int) -> Generator[R, None, None]:
    with ExitStack() as stack:
        pipes: dict[int, BinaryIO] = {}
        with suppress(OSError):  # no more processes are allowed
            for share in range(1, count):
                pipes[share] = _fork(work, items[share::count], stack)
        for place, item in enumerate(items):
            # This process does the first share, and what another left, so its faults show here.
            found = _next(pipes[place % count]) if place % count in pipes else []
            yield found[0] if found else work(item)


def _fork(work: Callable[[T], R], items: Sequence[T], stack: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    pipe = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as out, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # BLAS's idle threads can bear a fork
        if not (child := os.fork()):
            _serve(work, items, out, pipe)
    stack.callback(_end, child)
    return pipe


def _serve(work: Callable[[T], R], items: Sequence[T], out: BinaryIO, pipe: BinaryIO) -> NoReturn:
    try:
        pipe.close()  # so that writing fails once the parent is gone
        for item in items:
            out.write(pickle.dumps(work(item)))
            out.flush()
    finally:
        os._exit(0)


def _next(pipe: BinaryIO) -> list:
    try:
        return [pickle.load(pipe)]
    except (EOFError, pickle.UnpicklingError):  # the process has ended
        return []


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
