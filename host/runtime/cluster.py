"""Extraction and folds on a Dask cluster, whose workers share the clips and the cache."""

import secrets
import socket
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from eded.errors import EdedError, EdedWarning
from eded.extras import missing_extra
from eded.host.runtime import fingerprints
from eded.host.runtime.batch import attempt, track
from eded.host.runtime.cache import feature_folder, make_private
from eded.host.runtime.files import blaming

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # a batch system may have yet to start them


class _Unfit(Exception):
    """A worker that could not give the same results as this process."""


@dataclass(frozen=True)
class _Expected:
    """What each worker must share with this process."""

    marker: Path  # a file in the cache
    code: bytes

    def run(self, work: Callable[[T], R], item: T) -> R | EdedError:
        worker = f"a worker on {socket.gethostname()}"
        if not self.marker.exists():
            raise _Unfit(
                f"{worker} cannot see {self.marker.parent}; "
                "set EDED_CACHE to a folder that every machine shares under that name"
            )
        if fingerprints.of_installation() != self.code:
            raise _Unfit(f"{worker} has other versions of eded or its libraries; install the same")
        return attempt(work, item)


@dataclass(frozen=True)
class Cluster:
    address: str
    client: Any
    expected: _Expected
    progress: bool = False

    def attempt(
        self, work: Callable[[T], R], items: Sequence[T], title: str
    ) -> Generator[R | EdedError, None, None]:
        """As `Workers.attempt`. Dask gives a lost worker's tasks to the others."""
        from distributed import KilledWorker

        futures = []
        try:
            for item in items:
                task = partial(self.expected.run, work, item)
                futures.append(self.client.submit(task, key=f"eded-{secrets.token_hex(12)}"))
            for future in track(futures, title, len(items), show=self.progress):
                yield future.result()
        except _Unfit as error:
            raise EdedError(f"{self.address}: {error}") from error
        except KilledWorker as error:
            raise EdedError(
                f"{self.address}: workers keep dying on one task; give them more memory"
            ) from error
        except (CancelledError, OSError) as error:
            raise EdedError(
                f"{self.address}: lost the cluster; start it and run this again, "
                "which keeps the features extracted so far"
            ) from error
        except (ImportError, RuntimeError) as error:
            cause = str(error).partition("\n")[0][:120]
            raise EdedError(
                f"{self.address}: cannot run a task ({cause}); "
                "install the same eded, with Dask, for the scheduler and each worker"
            ) from error
        finally:
            for future in futures:
                future.release()


_current: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def current_cluster(progress: bool = False) -> Cluster | None:
    return replace(joined, progress=progress) if (joined := _current.get()) else None


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Within the block, clips are read and folds are run by the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, "cluster") from error
    with ExitStack() as stack:
        marker = stack.enter_context(_marker())
        try:
            with warnings.catch_warnings(action="ignore"):  # versions are checked for each task
                client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EdedError(
                f"{address}: no Dask scheduler answers there; "
                "give the address that `dask scheduler` prints, such as tcp://host:8786"
            ) from error
        stack.enter_context(client)
        _wait_for_a_worker(client, address)
        joined = Cluster(address, client, _Expected(marker, fingerprints.of_installation()))
        stack.callback(_current.reset, _current.set(joined))
        yield


def _wait_for_a_worker(client: Any, address: str) -> None:
    if not client.nthreads():
        warnings.warn(f"{address}: waiting for a worker", EdedWarning, stacklevel=4)
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise EdedError(
            f"{address}: no workers; start some with `dask worker {address}`"
        ) from error


@contextmanager
def _marker() -> Iterator[Path]:
    marker = feature_folder() / f".cluster-{secrets.token_hex(8)}"
    advice = "set EDED_CACHE to a writable folder that the workers share"
    with blaming(marker.parent, "cannot write there", advice):
        make_private(marker.parent)
        marker.touch()
    try:
        yield marker
    finally:
        marker.unlink(missing_ok=True)
