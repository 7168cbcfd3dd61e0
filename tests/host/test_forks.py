import os
import sys
import threading
import time

import pytest

from eded.host.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
ITEMS = range(40)


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # the test runner may have threads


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
    results = in_forks(lambda item: 1 // (item - 1), ITEMS, 2)
    assert next(results) == -1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_leaving_early_ends_the_processes():
    results = in_forks(lambda item: os.getpid() if item < 2 else time.sleep(600), ITEMS, 2)
    _, child = next(results), next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
