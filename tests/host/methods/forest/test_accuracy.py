import cv2
import numpy as np
import pytest

from benchmarks.two_actors import duets
from eded import ForestRecognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate


@pytest.fixture(autouse=True)
def one_thread():
    """On frames this small, OpenCV's threads only add to the work."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(threads)


def test_weizmann_reaches_93_percent_on_unseen_actors(real_data):
    data = scan(real_data / "weizmann")
    assert evaluate(ForestRecognizer(), data, by_group=True, folds=3).accuracy >= 0.93


def test_two_unseen_actors_in_one_frame_both_get_their_label_and_box(real_data):
    data, pairs = scan(real_data / "weizmann"), [("ira", "moshe"), ("lena", "shahar")]
    kept = np.flatnonzero(~np.isin(data.groups, pairs))
    model = ForestRecognizer().fit([data.clips[n] for n in kept], [data.labels[n] for n in kept])
    found = [
        duet.found(list(model.detect(duet.frames)))
        for seed, pair in enumerate(pairs)
        for duet in duets(real_data, pair, "side by side", 5, seed)
    ]
    assert np.mean(found) >= 0.8
