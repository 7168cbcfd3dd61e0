"""Worker processes, for a command that has its process to itself.

PyAV gives up and retakes the GIL several times a frame, so threads that decode small frames mostly
wait for each other. The library must not come here: a fork copies the locks of its caller's
threads, but not the threads that would release them.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import closing, suppress
from typing import Any, TypeVar

from eded.host.runtime.streams import batched
from eded.host.runtime.threads import in_threads, thread_count

T = TypeVar("T")
R = TypeVar("R")

_LEAST_SECONDS = 0.1  # of work in all, to repay the start of the workers
_TASK_SECONDS = 0.02  # of work in a task, to repay its messages

_work: Callable[[Any], Any]  # in a worker


def in_processes(
    work: Callable[[T], R], items: Sequence[T], jobs: int | None
) -> Generator[R, None, None]:
    """As `in_threads`. `work` must change nothing, and its items and results must pickle."""
    done, count = 0, min(thread_count(jobs), len(items) - 2)
    if count > 1:
        yield work(items[0])  # loads the kernels, once for all workers
        began = time.perf_counter()
        second = work(items[1])
        done, seconds = 2, time.perf_counter() - began
        yield second
        if seconds * len(items) > _LEAST_SECONDS:
            pooled = _pooled(work, items[done:], count, 1 + int(_TASK_SECONDS / seconds))
            # If a worker dies or cannot start, threads do the rest.
            with suppress(BrokenProcessPool, OSError, NotImplementedError), closing(pooled):
                for result in pooled:
                    yield result
                    done += 1
    yield from in_threads(work, items[done:], jobs)


def _pooled(
    work: Callable[[T], R], items: Sequence[T], count: int, chunk: int
) -> Generator[R, None, None]:
    # Forked, because a new Python takes as long to start as a hundred small clips take to label.
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (work,)) as pool:
        try:
            # Workers inherit the mask, so Ctrl-C reaches this process alone.
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                # Not `map`, whose cancelling races with the pool once its workers are killed.
                tasks = [pool.submit(_do, batch) for batch in batched(items, chunk)]
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, usual)
            for task in tasks:
                yield from task.result()
        finally:
            for worker in multiprocessing.active_children():  # the pool would finish every task
                worker.kill()


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(items: Sequence[Any]) -> list[Any]:
    return list(map(_work, items))
