import tracemalloc
from dataclasses import dataclass
from itertools import cycle, islice, pairwise

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import eded
from eded.host.dataset.segments import Segment
from eded.host.detection.events import temporal_iou
from eded.host.features import Features
from eded.host.video import read_frames
from tests.host.methods.actoms.videos import FEATURES, REST, clips, perform

UNSEEN = clips(range(10, 16))


def small(**parameters):
    return eded.ActomRecognizer(**{"features": FEATURES, "words": 16, **parameters})


@pytest.fixture(scope="module")
def fitted():
    return small().fit(*clips(range(4)))


def test_events_have_the_labels_times_and_places_of_the_actions(fitted):
    frames, spans = perform(["dip", "rise"], 20, REST)
    events = list(fitted.detect(frames))
    assert [event.label for event in events] == ["dip", "rise"]
    for event, span in zip(events, spans, strict=True):
        assert temporal_iou(event, Segment(None, *span)) > 0.75
        middle = (event.start + event.end) / 2
        x, y, width, height = event.box_at(middle)
        rows, columns = np.nonzero(frames[round(25 * middle)] > 40)
        assert x < columns.mean() < x + width < x + 32 and y < rows.mean() < y + height < y + 32


def test_watching_finds_the_same_events_soon_after_each_ends(fitted):
    frames, spans = perform(["dip", "rise"], 21, 2 * REST)
    now = 0.0

    def live():
        nonlocal now
        for number, frame in enumerate(frames):
            now = number / 25
            yield now, frame

    seen = [(event, now) for event in fitted.watch([[], live()])]
    for (event, at), whole, (*_, end) in zip(seen, fitted.detect(frames), spans, strict=True):
        assert (event.label, event.box) == (whole.label, whole.box)
        assert (event.start, event.end) == pytest.approx((whole.start, whole.end))
        assert at - end < 1.4


def test_endless_motion_streams_events_in_bounded_memory(fitted):
    frames, _ = perform(["rise", "dip"], 22)
    spans, held = [], []
    stream = ((number / 25, frame) for number, frame in enumerate(cycle(frames)))
    tracemalloc.start()
    try:
        for event in fitted.watch([islice(stream, 14 * len(frames))]):
            spans.append((event.start, event.end))
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert len(spans) >= 14
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    assert max(held[-8:]) < max(held[:8]) + 100_000


def test_stillness_and_noise_raise_nothing(fitted):
    still = np.full((60, 64, 64), 90, np.uint8)
    noise = np.random.default_rng(0).integers(0, 255, still.shape, np.uint8)
    assert fitted.predict([still]).tolist() == ["none"]
    assert list(fitted.detect(still)) == list(fitted.detect(noise)) == []
    grain = gaussian_filter(np.random.default_rng(1).standard_normal((60, 120, 160)), (0, 2, 2))
    for level in (4, 6, 10, 30):
        video = (128 + level * grain / grain.std()).clip(0, 255).astype(np.uint8)
        assert list(fitted.detect(*fitted.prepare([video]))) == []


def test_a_mirrored_action_is_known():
    fitted = small(mirror=True).fit(*clips(range(4)))
    assert fitted.score([clip[:, :, ::-1] for clip in UNSEEN[0]], UNSEEN[1]) == 1


@dataclass(frozen=True)
class Centroids:
    """Features of quite another kind: how the bright pixels' centre moves."""

    def extract(self, clip, rate):
        centres = (np.argwhere(frame > 40).mean(axis=0)[::-1] for frame in read_frames(clip, rate))
        for time, (before, now) in enumerate(pairwise(centres)):
            yield Features(
                times=np.array([time]),
                places=now[None] / 64,
                descriptors=(now - before)[None],
                until=time + 1,
            )

    def mirror(self, descriptors):
        return descriptors * np.float32([-1, 1])


def test_other_features_plug_in_and_scikit_learn_drives_it(tmp_path):
    recognizer = small(features=Centroids())
    videos, labels = clips(range(4))
    numbers = [7 if label == "rise" else 3 for label in labels]
    assert cross_val_score(recognizer, recognizer.prepare(videos), numbers, cv=2).min() == 1
    recognizer.fit(videos, labels)
    assert [event.label for event in recognizer.detect(perform(["dip"], 20)[0])] == ["dip"]
    with pytest.raises(eded.EdedError, match="can name only PatchFeatures"):
        recognizer.save(tmp_path / "model.eded")


def test_actoms_and_thirds_see_the_order_that_a_plain_bag_cannot():
    def sureness(layout):
        recognizer = small(features=Centroids(), layout=layout).fit(*clips(range(4)))
        truth = np.searchsorted(recognizer.classes_, UNSEEN[1])
        return recognizer.predict_proba(UNSEEN[0])[np.arange(len(truth)), truth].mean()

    assert min(sureness("actoms"), sureness("thirds")) > 0.9
    assert sureness("bag") == pytest.approx(0.5, abs=0.1)


def test_one_clip_a_class_will_do():
    assert small().fit(*clips([0])).score(*UNSEEN) == 1


def test_threads_do_not_change_the_model_and_a_seed_does(fitted, tmp_path):
    def saved(**parameters):
        clone(fitted).set_params(**parameters).fit(*clips(range(2))).save(tmp_path / "m")
        return (tmp_path / "m").read_bytes()

    assert saved(jobs=1) == saved(jobs=3) != saved(seed=1)
