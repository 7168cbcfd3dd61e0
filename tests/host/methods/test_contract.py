"""What every host-side method owes its users. Each has further tests of its own."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone

import eded
from eded.host.dataset import scan
from eded.host.methods import METHODS, create
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run

# Hands are no people, so `interaction` is tested on clips of its own.
HOSTED = [name for name in METHODS if name not in ("eded", "actoms", "interaction")]
pytestmark = pytest.mark.parametrize("method", HOSTED)

NEW = [gesture_clip(name, seed=77) for name in GESTURES]
STILL = NEW[0][[0] * 30]


@cache
def _trained(method, gestures):
    path = gestures.parent / f"{method}.eded"
    records("train", gestures, "-o", path, "--method", method, "--jobs", 2)
    return path


@pytest.fixture
def path(method, gestures):
    return _trained(method, gestures)


def test_the_command_python_threads_and_the_cache_agree(
    method, gestures, path, tmp_path, empty_cache
):
    data = scan(gestures)
    fitted = clone(create(method, jobs=1)).fit(data.clips, data.labels)
    fitted.save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == path.read_bytes()
    assert str(gestures).encode() not in path.read_bytes()
    loaded = eded.load(path)
    assert loaded.handed_.tolist() == list(GESTURES)
    scores = loaded.scores(NEW)
    np.testing.assert_array_equal(scores, fitted.scores(fitted.prepare(NEW)))
    assert np.sum(loaded.classes_[scores.argmax(axis=1)] == GESTURES) >= 4
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_a_bad_clip_is_named_and_a_still_one_gets_no_label(path, tmp_path):
    write_video(still := tmp_path / "still.mp4", STILL, 25)
    write_video(short := tmp_path / "short.mp4", NEW[0][:4], 25)
    (text := tmp_path / "text.mp4").write_text("not a video")
    result = run("predict", path, short, still, text)
    assert_fails(result, (short, "too few frames"), (text, "not a video"))
    assert result.stdout == f"{still}: no motion\n"
    assert_fails(run("predict", path, still, "--backend", "sim"), (path, "only on the CPU"))


@pytest.mark.parametrize("shape", [(7, 32, 32), (9, 33, 301), (8, 700, 45), (7, 3, 5)])
def test_clips_of_any_shape_are_scored(path, shape):
    frames, height, width = shape
    rows, columns = (
        np.arange(height) * NEW[0].shape[1] // height,
        np.arange(width) * NEW[0].shape[2] // width,
    )
    scores = eded.load(path).predict_proba([NEW[0][:frames, rows[:, None], columns]])
    assert scores.sum() == pytest.approx(1)


def test_an_action_is_found_between_still_stretches(path, tmp_path):
    action = gesture_clip("swipe-up", seed=5)
    noise = np.random.default_rng(0).integers(0, 3, (50, *action.shape[1:]), np.uint8)
    write_video(video := tmp_path / "v.mp4", [*action[0] + noise, *action, *action[-1] + noise], 25)
    events = records("detect", path, video)
    best = max(events, key=lambda event: event["end"] - event["start"])
    assert best["label"] == "swipe-up"
    assert all(1.5 < event["start"] < event["end"] < 2.5 + len(action) / 25 for event in events)
    assert not list(eded.load(path).detect(action[0] + noise))
    watched = list(eded.load(path).watch([((n / 25, frame) for n, frame in enumerate(action))]))
    assert "swipe-up" in {event.label for event in watched}


def test_one_clip_a_class_integer_labels_and_none(method):
    whole = {
        name: value for name, value in create(method).get_params().items() if type(value) is int
    }
    fitted = create(method, **{name: np.int64(value) for name, value in whole.items()})
    fitted.fit([NEW[0], NEW[3]], [7, 3]).to_archive()
    assert fitted.predict([NEW[3], NEW[0]]).tolist() == [3, 7]
    fitted = create(method).fit([NEW[0], STILL], ["go", "none"])
    assert fitted.predict([STILL, NEW[0]]).tolist() == ["none", "go"]


def test_a_motionless_class_none_takes_no_actions_clips(method, gestures):
    data, random = scan(gestures), np.random.default_rng(0)
    idle = [STILL, STILL // 2, STILL + random.integers(0, 4, STILL.shape, np.uint8)]
    fitted = create(method).fit([*data.clips, *idle], [*data.labels, *["none"] * 3])
    found = fitted.predict(NEW)
    assert np.sum(found == GESTURES) >= 4 and "none" not in found


def test_watch_says_what_it_takes(path):
    model, frames = eded.load(path), NEW[0]
    pairs = [(n / 25, frame) for n, frame in enumerate(frames)]
    for wrong in (frames, [frames], [list(frames)], [frames[:, :2]], pairs):
        with pytest.raises(eded.EdedError, match=r"\(seconds, frame\) pairs"):
            list(model.watch(wrong))
    for odd in (frames[0] / 255, frames[0, :40], np.dstack([frames[0]] * 3)):
        with pytest.raises(eded.EdedError, match="expected uint8 arrays"):
            list(model.watch([[*pairs[:3], (0.12, odd)]]))
