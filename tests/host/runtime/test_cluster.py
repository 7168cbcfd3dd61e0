"""A real Dask scheduler and two worker processes, on this machine."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from distributed import Client

import eded
from eded.host.dataset import scan
from eded.host.evaluation import evaluate
from eded.host.methods import METHODS
from eded.host.runtime import cluster, fingerprints
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.quick import quick

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOCAL]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def running(folder, workers):
    """The scheduler's address, and the processes: the scheduler first."""
    with ExitStack() as stack:
        where = ("--scheduler-file", file := folder / "scheduler.json")
        processes = [stack.enter_context(dask(folder, "scheduler", "--port", 0, *where))]
        for _ in range(workers):
            worker = dask(folder, "worker", *where, "--nthreads", 1, "--no-nanny")
            processes.append(stack.enter_context(worker))
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield json.loads(file.read_text())["address"], processes


@pytest.fixture
def few(gestures, tmp_path, monkeypatch):
    """Two classes, under a relative name, which means nothing in the workers' directory."""
    (tmp_path / "few").mkdir()
    for name in ("wave", "swipe-up"):
        (tmp_path / "few" / name).symlink_to(gestures / name)
    monkeypatch.chdir(tmp_path)
    return "few"


def scored(method, data):
    result = evaluate(quick(method, jobs=1), data, by_group=True, with_confidences=True)
    return result.confidences


def once_there_are(count, folder, act):
    """Call `act` as soon as so many clips have been extracted."""

    def wait():
        deadline = time.monotonic() + 120
        while len(list(folder.glob("[!.]*.zip"))) < count and time.monotonic() < deadline:
            time.sleep(0.01)
        act()

    (thread := threading.Thread(target=wait)).start()
    return thread


def test_every_method_agrees_and_faults_are_survived_or_named(
    few, tmp_path, tmp_path_factory, monkeypatch
):
    """One test, since starting the processes takes most of its time."""
    data, methods = scan(few), [name for name in METHODS if name != "interaction"]
    wanted = {method: scored(method, data) for method in methods}
    records("train", few, "-o", "alone.eded")

    def fresh_cache():
        monkeypatch.setenv("EDED_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        return folder / "features"

    with running(tmp_path_factory.mktemp("dask"), workers=2) as (address, processes):
        fresh_cache()
        with monkeypatch.context() as patch, eded.cluster(address):
            patch.setattr(
                "eded.host.features.cache.Entry._write", lambda *_: pytest.fail("extracted here")
            )
            for method in methods:
                np.testing.assert_array_equal(scored(method, data), wanted[method], method)

        fresh_cache()
        records("train", few, "-o", "shared.eded", "--cluster", address)
        assert (tmp_path / "shared.eded").read_bytes() == (tmp_path / "alone.eded").read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr(fingerprints, "of_installation", lambda: b"another")
            assert_fails(run("evaluate", few, "--cluster", address), (address, "other versions"))
        with eded.cluster(address), pytest.raises(eded.EdedError, match="cannot see"):
            os.remove(cluster.current_cluster().expected.marker)  # noqa: PTH107
            scored("eded", data)

        killer = once_there_are(3, fresh_cache(), processes[1].kill)
        with eded.cluster(address):
            np.testing.assert_array_equal(scored("trajectories", data), wanted["trajectories"])
        assert not killer.is_alive() and processes[1].poll() is not None

        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
        killer = once_there_are(3, fresh_cache(), processes[0].kill)
        result = run("evaluate", few, "--method", "trajectories", "--cluster", address)
        killer.join()
        assert_fails(result, (address, "lost the cluster"))
        assert_fails(run("evaluate", few, "--cluster", address), (address, "no Dask scheduler"))


def test_a_missing_extra_names_the_command(few, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("evaluate", few, "--cluster", "127.0.0.1:1")
    assert_fails(result, ("distributed", "run `pip install 'distributed>="))
