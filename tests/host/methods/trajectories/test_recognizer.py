"""`--method trajectories`, beyond what every method is tested for."""

import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import eded
from eded.host.dataset import scan
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run

NEW = [gesture_clip(name, seed=77) for name in GESTURES]


@pytest.mark.parametrize(
    "options",
    ["--words 8", "--encoding bag --words 64", "--words 8 --descriptors HOF+mbh --no-stabilise"],
)
def test_each_choice_tells_left_from_right(gestures, tmp_path, options):
    (line,) = records(
        "train", gestures, "-o", tmp_path / "m", "--method", "trajectories", *options.split()
    )
    assert line["handed"] == line["classes"]
    assert np.sum(eded.load(tmp_path / "m").predict(NEW) == GESTURES) >= 4


@pytest.mark.parametrize("encoding", ["fisher", "bag"])
def test_a_mirrored_action_seen_one_way_is_known_the_other(encoding):
    labels = ["swipe-left", "swipe-up"] * 2
    clips = [gesture_clip(name, seed) for seed, name in enumerate(labels)]
    fitted = eded.TrajectoryRecognizer(encoding=encoding, words=16, mirror=True).fit(clips, labels)
    assert fitted.predict_proba([gesture_clip("swipe-right", 9)])[0, 0] > 0.8


def test_the_simulated_hardware_feeds_the_same_flow(gestures, tmp_path):
    records(
        "train",
        gestures,
        "-o",
        model := tmp_path / "m",
        "--method",
        "trajectories",
        "--flow",
        "eded",
        "--words",
        4,
    )
    write_video(video := tmp_path / "v.mp4", NEW[0][:10], 25)
    wanted = records("predict", model, video)
    assert wanted[0]["label"]
    for backend in ("golden", "sim"):
        assert records("predict", model, video, "--backend", backend) == wanted
    assert_fails(run("predict", model, video, "--backend", "board"), ("board", "name its port"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--descriptors sift", "descriptors must"),
        ("--words 3", "words must"),
        ("--method forest --words 8", "no effect without --decision svm"),
        ("--backend sim", "only the flow eded"),
        ("--prototypes 8", "has no --prototypes"),
    ],
)
def test_bad_options_are_refused(gestures, options, cause):
    result = run("evaluate", gestures, "--method", "trajectories", *options.split())
    assert result.exit_code == 2 and cause in result.stderr


def test_descriptors_are_not_all_held_in_memory(gestures, monkeypatch):
    monkeypatch.setattr("eded.host.encoding.trajectories._SAMPLE", 500)
    data, recognizer = scan(gestures), eded.TrajectoryRecognizer(words=2, jobs=1)
    clips = recognizer.prepare(data.clips)
    extractor = recognizer._extractor()
    held = sum(
        run["descriptors"].nbytes for clip in clips for run in clip.runs(extractor, clip.info.rate)
    )
    tracemalloc.start()
    recognizer.fit(clips * 4, data.labels * 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * held / 3


def test_a_model_of_format_1_predicts_as_it_did():
    model = eded.load(Path(__file__).with_name("format-1.eded"))
    np.testing.assert_allclose(
        model.scores(NEW).diagonal(), [0.998, 0.569, 0.997, 0.995, 0.994], atol=0.02
    )


def test_a_model_of_format_3_predicts_as_it_did():
    model = eded.load(Path(__file__).with_name("format-3.eded"))
    np.testing.assert_allclose(
        model.scores(NEW).diagonal(), [0.878, 0.624, 0.934, 0.977, 0.984], atol=0.02
    )


@pytest.mark.parametrize(
    ("name", "folds", "floor"), [("jhmdb", 5, 0.6), ("ut-interaction", 10, 0.9)]
)
def test_accuracy_on_real_clips(real_data, name, folds, floor):
    (result,) = records(
        "evaluate",
        real_data / name,
        "--method",
        "trajectories",
        "--groups",
        "prefix",
        "--folds",
        folds,
    )
    assert result["accuracy"] >= floor


def test_an_actor_too_small_for_the_default_method_is_seen(real_data, model_path):
    (source,) = (real_data / "weizmann" / "wave1").glob("daria*")
    clip = np.array(list(read_frames(source, Fraction(25))))
    wide = np.pad(clip, [(0, 0), (108, 108), (230, 230)], "edge")
    assert eded.load(model_path).predict([wide])[0] == "none"
    model = eded.load(Path(__file__).with_name("format-1.eded"))
    assert model.predict([wide])[0] != "none"
    assert list(model.detect(wide))
    noise = np.random.default_rng(0).normal(wide[[0] * 30], 6).clip(0, 255).astype(np.uint8)
    assert model.predict([noise])[0] == "none"
    assert not list(model.detect(noise))
