from itertools import product

import pytest

from eded.host.methods import METHODS
from eded.host.speed import inputs, timing
from eded.host.speed.inputs import GENERATED
from eded.host.speed.interfaces import INTERFACES
from eded.host.speed.survey import all_cases
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import assert_fails, records, run


def test_each_contender_is_timed_at_both_sizes(gestures, model_path):
    (line,) = records("bench", gestures / "wave", "--model", model_path)
    assert (line["clips"], line["frames"]) == (3, 96)
    for rates in (line["source"], line["working"]):
        assert rates["times_dis"] == pytest.approx(rates["recogniser"] / rates["dis"])
        assert rates["times_farneback"] == pytest.approx(rates["recogniser"] / rates["farneback"])


def test_it_needs_no_data():
    assert run("bench").stdout.startswith("generated: 5 clips")


def test_frames_too_small_for_opencv_are_refused(model_path, tmp_path):
    write_video(path := tmp_path / "strip.mp4", gesture_clip("wave", 0)[:, :20], 25)
    assert_fails(run("bench", path, "--model", model_path), (path, "too small"))


@pytest.fixture
def one_round(monkeypatch):
    monkeypatch.setattr(timing, "_ROUNDS", 1)


def test_each_interface_has_its_peers(gestures, model_path, one_round):
    chosen = [word for name in INTERFACES for word in ("--interface", name)]
    rows = records("bench", gestures, "--model", model_path, *chosen)
    decoding = ["decoding", "decoding to grey"]
    assert {row["interface"]: list(row["peers"]) for row in rows} == {
        "command": [*decoding, "import numpy, av"],
        "python": decoding,
        "memory": ["DIS ultrafast"],
        "live": ["DIS ultrafast"],
        "train": [*decoding, "DIS and scikit-learn"],
    }
    for row in rows:
        assert row["frames"] == 15 * 32
        assert row["frames_per_second"] == pytest.approx(row["frames"] / row["seconds"])
        for peer in row["peers"].values():
            assert peer["times"] == pytest.approx(row["seconds"] / peer["seconds"])


def test_only_the_default_method_is_timed_on_other_backends(one_round):
    options = "--input short --method eded --method actoms --backend cpu --backend golden"
    heading, *rows = map(str.split, run("bench", *options.split()).stdout.splitlines())
    assert heading[:3] == ["input", "method", "backend"]
    assert [row[1:3] for row in rows] == [["eded", "cpu"], ["eded", "golden"], ["actoms", "cpu"]]
    assert run("bench", "--method", "actoms", "--backend", "golden").exit_code == 2


def test_what_cannot_run_is_named(model_path, gestures):
    assert_fails(run("bench", "--method", "interaction"), ("interaction on cpu", "people"))
    result = run("bench", gestures / "wave", "--model", model_path, "--interface", "train")
    assert_fails(result, ("eded on cpu", "class folders"))


def test_everything_covers_each_choice():
    cases = all_cases([], METHODS, ["cpu", "golden", "sim"], [1])
    assert {case.input for case in cases} == set(GENERATED)
    assert {case.backend for case in cases} == {"cpu", "golden", "sim"}
    assert {(case.method, case.interface) for case in cases} == set(product(METHODS, INTERFACES))


def test_the_long_video_is_as_long_as_it_says(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_HOUR", 40)
    (video,) = GENERATED["hour"](tmp_path).clips
    assert sum(1 for _ in read_frames(video, 25)) == 40 * 25
