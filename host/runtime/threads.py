"""Working on several clips at once."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 8  # tasks queued a thread, so that one long clip does not idle the others


class _Worker(threading.local):
    abandoned: threading.Event | None = None


_worker = _Worker()


def thread_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use if it is None or -1."""
    if jobs is None or jobs == -1:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if jobs < 1:
        raise ValueError(f"jobs must be at least 1, or None for every core, not {jobs!r}")
    return jobs


def in_threads(
    work: Callable[[T], R], items: Iterable[T], jobs: int | None
) -> Generator[R, None, None]:
    """Like `map`, in order. Leaving early ends running work at its next `stop_if_abandoned`."""
    threads = thread_count(jobs)
    if threads == 1:
        yield from map(work, items)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_worker, "abandoned", abandoned))
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > _AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def ahead(items: Iterator[T], jobs: int | None) -> Iterator[T]:
    """The same items, none of which is None. A second thread makes each while the last is used."""
    if thread_count(jobs) == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def stop_if_abandoned() -> None:
    """Long work calls this often, so that Ctrl-C need not wait for the end of a clip."""
    if _worker.abandoned is not None and _worker.abandoned.is_set():
        raise CancelledError
