import os
import sys
import threading
import time
from itertools import islice

import pytest

from eded.host import forks
from eded.host.forks import in_forks
from tests.host.commands.running import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
ITEMS = range(40)


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # the test runner may have threads
    monkeypatch.setattr(forks, "_LEAST_SECONDS", 0)


def test_results_come_in_order_from_several_processes():
    found, processes = zip(*in_forks(lambda item: (item, os.getpid()), ITEMS, 3), strict=True)
    assert found == tuple(ITEMS)
    assert len(set(processes)) == 3


@pytest.mark.parametrize(("items", "threads"), [(range(5), 1), (ITEMS, 2)])
def test_few_items_or_other_threads_rule_forks_out(monkeypatch, items, threads):
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    assert set(in_forks(lambda _: os.getpid(), items, 2)) == {os.getpid()}


def test_the_share_of_a_process_that_dies_is_still_done():
    parent = os.getpid()

    def work(item):
        if item > 6 and os.getpid() != parent:
            os._exit(1)
        return item

    assert list(in_forks(work, ITEMS, 2)) == list(ITEMS)


def test_a_fault_is_raised_in_its_place():
    results = in_forks(lambda item: 2 // (item - 2), ITEMS, 2)
    assert (next(results), next(results)) == (-1, -2)
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_leaving_early_ends_the_processes():
    results = in_forks(lambda item: os.getpid() if item < 3 else time.sleep(600), ITEMS, 2)
    *_, child = islice(results, 3)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_forks_predict_as_one_thread_does(model_path, gestures, tmp_path):
    clips = [*sorted(gestures.rglob("*.mp4")), tmp_path / "gone.mp4"] * 2
    one, two = (run("predict", model_path, *clips, "--json", "-j", jobs) for jobs in (1, 2))
    assert len(one.stdout.splitlines()) == 30
    assert (two.stdout, two.stderr) == (one.stdout, one.stderr)
