import threading
from concurrent.futures import CancelledError

from eded.host.runtime.threads import in_threads, stop_if_abandoned


def test_results_keep_their_order():
    assert list(in_threads(str, range(100), jobs=3)) == [str(number) for number in range(100)]


def test_leaving_early_stops_running_work():
    started, stopped = threading.Event(), threading.Event()

    def work(long):
        try:
            for _ in range(2000 * long):
                started.set()
                stopped.wait(0.005)
                stop_if_abandoned()
        except CancelledError:
            stopped.set()

    results = in_threads(work, [False, True], jobs=2)
    next(results)
    assert started.wait(10)
    results.close()
    assert stopped.is_set()
