"""A control character in a name never breaks a line or reaches the terminal."""

import shutil

import pytest

from eded.host.video import write_video
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import assert_fails, records, run

pytestmark = pytest.mark.usefixtures("trained_once")

ODD, SHOWN = "é\n\r\t\x1b[2J\x85\u2028z", r"é\n\r\t\x1b[2J\x85\u2028z"


@pytest.fixture
def data(gestures, tmp_path):
    shutil.copytree(gestures / "wave", tmp_path / "data" / ODD)
    shutil.copytree(gestures / "circle", tmp_path / "data" / "circle")
    return tmp_path / "data"


def test_results_and_warnings_keep_to_their_lines(data, tmp_path):
    model, clip = tmp_path / "model", data / ODD / "person1_wave.mp4"
    write_video(data / ODD / "still.mp4", gesture_clip("wave", 0)[[0] * 20], 25)
    trained = run("train", data, "-o", model, "--no-mirror")
    assert trained.stdout.startswith(
        f"{model}: 2 classes from 7 clips: circle, {SHOWN}\nFalse alarms"
    )
    assert trained.stderr == f"{data}/{SHOWN}/still.mp4: no motion; left out of training\n"
    assert run("predict", model, clip).stdout == f"{data}/{SHOWN}/{clip.name}: {SHOWN}\n"
    (exact,) = records("predict", model, clip)
    assert (exact["video"], exact["label"]) == (str(clip), ODD)
    (event,) = run("detect", model, clip).stdout.splitlines()
    assert SHOWN in event
    *table, _ = run("evaluate", data, "--folds", 2, "--prototypes", 8).stdout.splitlines()
    assert len(table) == 3 and len(set(map(len, table))) == 1


def test_each_fault_has_one_line(data, model_path, tmp_path):
    for name in "ab":
        (data / ODD / f"{name}.mp4").touch()
    faults = [(f"{data}/{SHOWN}/{name}.mp4", "empty") for name in "ab"]
    assert_fails(run("train", data, "-o", tmp_path / "model"), *faults)
    assert_fails(run("predict", model_path, data), *faults)
