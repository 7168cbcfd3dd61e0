import shutil
from dataclasses import replace

import pytest

import eded
from eded.golden import DEFAULT
from eded.host.features.motion import extractor as extractor
from eded.host.methods.default import recognizer
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run


@pytest.fixture
def data(gestures, tmp_path):
    return shutil.copytree(gestures, tmp_path / "data")


@pytest.fixture
def no_long_work(monkeypatch, empty_cache):
    monkeypatch.setattr(extractor, "step_runs", lambda *_: pytest.fail("a clip was read in full"))


def test_the_command_makes_the_same_model_as_python(data, model_path, tmp_path):
    (data / "wave" / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (line,) = records("train", data, "-o", tmp_path / "m")
    assert (line["clips"], line["classes"]) == (15, list(GESTURES))
    assert line["handed"] == list(GESTURES)
    assert (tmp_path / "m").read_bytes() == model_path.read_bytes()


def test_clips_of_mixed_shapes_and_names_train_together(data, tmp_path):
    (data / "wave").rename(data / "手を 振る")
    write_video(data / "circle" / "tall é.MOV", gesture_clip("circle", 5, size=(121, 203)), 30)
    write_video(data / "swipe-up" / "wide.avi", gesture_clip("swipe-up", 5, size=(320, 140)), 15)
    assert run("train", data, "-o", tmp_path / "m").exit_code == 0
    labels = eded.load(tmp_path / "m").predict([gesture_clip(name, 11) for name in GESTURES])
    assert labels.tolist() == [*GESTURES[:4], "手を 振る"]


def test_options_reach_the_model(data, tmp_path):
    options = "--prototypes 20 --width 96 --background ded --no-stabilise --rate 12.5 --mirror"
    (line,) = records("train", data, "-o", tmp_path / "m", *options.split())
    model = eded.load(tmp_path / "m").model_
    assert model.config == replace(
        DEFAULT, width=96, prototypes=20, background="ded", stabilise=False
    )
    assert (model.rate, line["handed"]) == (12.5, [])


@pytest.mark.parametrize("option", ["--width=100", "--rate=0", "--rate=nan", "--seed=-1"])
def test_a_bad_option_is_a_usage_error(gestures, tmp_path, option):
    result = run("train", gestures, "-o", tmp_path / "m", option)
    assert result.exit_code == 2
    assert option.split("=")[0] in result.stderr


def test_every_bad_clip_is_named_first(data, tmp_path, no_long_work):
    short, empty = data / "circle" / "short.mp4", data / "wave" / "empty.mp4"
    write_video(short, gesture_clip("circle", 0, frames=5), 25)
    empty.touch()
    assert_fails(run("train", data, "-o", tmp_path / "m"), (short, "too few"), (empty, "empty"))


def test_a_bad_output_path_fails_first(gestures, tmp_path, no_long_work):
    lost = tmp_path / "gone" / "m"
    assert_fails(run("train", gestures, "-o", lost), (lost, "cannot write"))
    assert_fails(run("train", gestures, "-o", tmp_path), (tmp_path, "a folder"))


def test_one_class_fails_first(gestures, tmp_path, no_long_work):
    shutil.copytree(gestures / "wave", tmp_path / "wave")
    assert_fails(run("train", tmp_path, "-o", tmp_path / "m"), (tmp_path, "one class only"))


def test_a_still_clip_is_named_and_left_out(data, model_path, tmp_path):
    write_video(still := data / "wave" / "still.mp4", gesture_clip("wave", 0)[[0] * 20], 25)
    result = run("train", data, "-o", tmp_path / "m")
    assert (result.exit_code, result.stderr) == (0, f"{still}: no motion; left out of training\n")
    assert (tmp_path / "m").read_bytes() == model_path.read_bytes()


def test_ctrl_c_leaves_the_old_model(gestures, model_path, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(recognizer, "learn", interrupt)
    (old := tmp_path / "m").write_bytes(model_path.read_bytes())
    result = run("train", gestures, "-o", old)
    assert (result.exit_code, result.stderr) == (130, "Interrupted\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [model_path.read_bytes()]
