import json
import re
import signal
import subprocess
import sys
import time
from fractions import Fraction

import cv2
import numpy as np
import pytest

from eded.host.detection.events import Event
from eded.host.live.feed import Feed
from eded.host.methods.default.runner import Runner
from eded.host.video import write_video
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import assert_fails, records, run
from tests.host.live.serving import serve
from tests.host.video.media import encode, number_of


def test_a_file_gives_detects_event_and_an_early_report_of_it(model_path, tmp_path):
    write_video(path := tmp_path / "wave.mp4", gesture_clip("wave", 7, frames=40), 25)
    early, whole = records("watch", model_path, path, "--ends")
    assert (early["label"], early["ongoing"], whole["ongoing"]) == ("wave", True, False)
    assert early["end"] < whole["end"] - 0.2
    (detected,) = records("detect", model_path, path)
    assert detected.items() <= whole.items()


def test_events_at_the_same_time_are_each_printed_once(model_path, gestures, monkeypatch):
    seen = [("wave", True), ("wave", True), ("jump", True), ("wave", False), ("jump", False)]
    seen += [("wave", False), ("bend", False)]
    events = [Event(label, 0, 1, 0.9, (0, 0, 9, 9), ongoing=ongoing) for label, ongoing in seen]
    monkeypatch.setattr(Runner, "watch", lambda *_: iter(events))
    lines = records("watch", model_path, gestures / "wave" / "person1_wave.mp4")
    assert [line["label"] for line in lines] == ["wave", "wave", "jump", "bend"]


def test_a_lost_stream_is_picked_up_again(model_path):
    with serve([gesture_clip("wave", 7), gesture_clip("swipe-up", 7)], rate=200) as url:
        result = run("watch", model_path, url, "--json", "--patience", 0.6)
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["label"], second["label"]) == ("wave", "swipe-up")
    assert second["start"] > 32 / 25
    *_, summary, fault = result.stderr.splitlines()
    assert re.fullmatch(rf"{url}: 6\d frames, 0 dropped, 1 reconnections", summary)
    assert (result.exit_code, fault) == (1, f"{url}: no frames for 0.6 s; giving up")


def test_ctrl_c_ends_cleanly(model_path):
    with serve([gesture_clip("wave", 7, frames=500)], "mjpeg") as url:
        command = [sys.executable, "-m", "eded", "watch", model_path, url]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--duration", "20"], **pipes) as process:
            line = process.stdout.readline()
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=30)
    assert line.split()[1:3] == ["ongoing", "wave"]
    assert (process.returncode, len(errors.splitlines())) == (0, 1), errors
    assert int(errors.split()[1]) < 400


def test_a_slow_reader_loses_old_frames_and_they_are_counted(tmp_path):
    encode(path := tmp_path / "numbers.mp4", 30)
    with Feed(path, Fraction(25)) as feed:
        frames = next(feed.connections())
        got = [next(frames)]
        while feed.frames < 30:
            time.sleep(0.01)
        got += frames
    numbers = [number_of(frame) for _, frame in got]
    assert feed.dropped == 30 - len(got) > 0
    assert numbers[-1] == 29
    assert [round(25 * seconds) for seconds, _ in got] == numbers


class Webcam:
    """Stands in for cv2.VideoCapture. Only camera 0 exists."""

    def __init__(self, index):
        self._open, self._frames = index == 0, iter(gesture_clip("circle", 7, frames=60))

    def isOpened(self):
        return self._open

    def get(self, _):
        return 25.0

    def read(self):
        time.sleep(1 / 25)
        frame = next(self._frames, None)
        return (False, None) if frame is None else (True, np.dstack([frame] * 3))

    def release(self):
        self._open = False


def test_a_camera_is_opened_by_its_number(model_path, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    assert records("watch", model_path, 0, "--duration", 2.2)[-1]["label"] == "circle"
    assert_fails(run("watch", model_path, 3), ("camera 3", "cannot open"))


@pytest.mark.parametrize("kind", ["refusing", "scheme", "file"])
def test_a_source_that_never_works_gets_one_line_with_no_password(model_path, tmp_path, kind):
    with serve([]) as url:
        source, name, cause = {
            "refusing": (url.replace("//", "//me:secret@") + "?key=1", url, "cannot read"),
            "scheme": (url.replace("http", "odd"), url.replace("http", "odd"), "unknown kind"),
            "file": (tmp_path / "gone.mp4", tmp_path / "gone.mp4", "no such"),
        }[kind]
        assert_fails(run("watch", model_path, source), (name, cause))
