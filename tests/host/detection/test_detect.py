import csv
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eded
from eded.host.dataset.segments import read_segments
from eded.host.detection.exporting import fields
from eded.host.methods.default import detector
from eded.host.model import Model
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run
from tests.host.detection.shows import assert_found, show, write_show
from tests.host.video.media import encode

NAMES = ["wave", "swipe-left", "circle"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "show.mp4"
    return path, write_show(path, NAMES)


@pytest.fixture(scope="module")
def recognizer(model_path):
    return eded.load(model_path)


def test_each_action_is_one_event_at_its_time(model_path, recognizer, video):
    path, truth = video
    events = records("detect", model_path, path)
    assert_found(events, truth)
    best = max(events, key=lambda event: event["score"])
    assert records("detect", model_path, path, "--min-score", best["score"] - 1e-4) == [best]
    assert events == [fields(event) for event in recognizer.detect(path)]
    assert [
        line.split()[2] for line in run("detect", model_path, path).stdout.splitlines()
    ] == NAMES


def test_actions_with_no_pause_between_them_are_told_apart(recognizer):
    clip = np.concatenate([gesture_clip(name, 3, frames=50) for name in ("wave", "swipe-up")])
    events = [fields(event) for event in recognizer.detect(clip)]
    assert_found(events, [("wave", 0, 2), ("swipe-up", 2, 4)], within=0.5)


def test_the_box_stays_on_the_hand_after_a_cut_to_another_scene(recognizer):
    events = list(recognizer.detect(show(["swipe-right", "wave"], 11)[0]))
    _, _, width, height = events[-1].box_at((events[-1].start + events[-1].end) / 2)
    assert events[-1].label == "wave"
    assert max(width, height) < 80  # the hand is under 55 pixels a side, and the frame 160


def test_an_open_action_leaves_the_next_its_steps():
    pinned = eded.load(Path(__file__).parents[1] / "format-3.eded")
    left, down = gesture_clip("swipe-left", 3), gesture_clip("swipe-up", 3)[::-1]
    events = [fields(event) for event in pinned.detect(np.concatenate([left, down]))]
    assert_found(events, [("left", 0, 1.28), ("down", 1.28, 2.56)])


@pytest.mark.parametrize("backend", ["golden", "sim"])
def test_every_backend_finds_the_same_events(model_path, recognizer, backend):
    clip = gesture_clip("swipe-up", 5, frames=18)
    events = list(recognizer.detect(clip))
    assert len(events) == 1
    assert list(eded.load(model_path, backend=backend).detect(clip)) == events


def test_boxes_follow_the_hand_in_the_sources_pixels(recognizer):
    small = gesture_clip("swipe-right", 2)
    (event,) = recognizer.detect(small.repeat(3, axis=1).repeat(3, axis=2))
    for number in (8, 16, 24):
        moved = cv2.absdiff(small[number + 1], small[number - 1]) > 20
        x, y, width, height = 3 * np.array(cv2.boundingRect(moved.astype(np.uint8)))
        left, top, across, down = event.box_at(number / 25)
        assert abs(top - y) < 25
        assert abs(top + down - y - height) < 25
        assert abs(left + across - x - width) < 25
        assert left < x + 25


@settings(max_examples=20, derandomize=True, deadline=None)
@given(level=st.floats(0, 200), blur=st.floats(0.1, 3), seed=st.integers(0, 99))
def test_noise_raises_no_event(recognizer, level, blur, seed):
    white = np.random.default_rng(seed).standard_normal((40, 120, 160), np.float32)
    noise = np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame in white])
    frames = gesture_clip("wave", seed, frames=1) + level * noise / noise.std()
    assert list(recognizer.detect(frames.clip(0, 255).astype(np.uint8))) == []


def test_times_survive_a_long_pause_and_another_rate(model_path, tmp_path):
    frames, ((_, start, end), (_, later, last)) = show(NAMES[:2])
    # 50 frames a second, and the recording pauses for 100 s between the actions.
    millis = [20 * number + 100_000 * (number > 160) for number in range(2 * len(frames))]
    encode(path := tmp_path / "paused.mkv", list(frames.repeat(2, axis=0)), rate=50, millis=millis)
    truth = [(NAMES[0], start, end), (NAMES[1], later + 100, last + 100)]
    assert_found(records("detect", model_path, path), truth)


def test_endless_motion_is_one_event_in_bounded_memory(model_path):
    model, loop = Model.load(model_path), gesture_clip("wave", 1, frames=40)
    both_ways = [*loop, *loop[-2:0:-1]]

    def peak(count):
        frames = ((number / 25, both_ways[number % len(both_ways)]) for number in range(count))
        tracemalloc.start()
        *_, event = detector.watch(model, [frames])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert event.end - event.start > count / 25 - 1
        return most

    assert peak(2400) < peak(800) + 500_000


def test_a_none_folder_teaches_what_to_ignore(gestures, video, tmp_path):
    data, model = shutil.copytree(gestures, tmp_path / "data"), tmp_path / "m.eded"
    (data / "circle").rename(data / "None")
    write_video(still := data / "None" / "person1_still.mp4", np.zeros((12, 120, 160), "u1"), 25)
    assert run("train", data, "-o", model).stderr == ""
    path, truth = video
    assert_found(records("detect", model, path), truth[:2])
    ignored = [still, data / "None" / "person2_circle.mp4"]
    assert [line["label"] for line in records("predict", model, *ignored)] == [None, None]
    (result,) = records("evaluate", data, "--groups", "prefix")
    assert (result["no_motion"], sum(result["confusion"][0])) == ([], 4)


def test_motion_unlike_any_class_is_rejected_without_a_none_folder():
    names = ["swipe-left", "swipe-right"] * 4
    clips = [gesture_clip(name, seed) for seed, name in enumerate(names)]
    recognizer = eded.Recognizer().fit(clips, names)
    for seed in range(10, 13):
        assert [e.label for e in recognizer.detect(gesture_clip(names[0], seed))] == names[:1]
        assert list(recognizer.detect(gesture_clip("swipe-up", seed))) == []


def test_labels_stay_text_in_the_files(video, tmp_path):
    names = {name: name for name in GESTURES} | {"wave": "=1+1", "circle": '<b>a & "b"\n--> c'}
    clips = [gesture_clip(name, seed) for name in GESTURES for seed in range(3)]
    eded.Recognizer().fit(clips, np.repeat(list(names.values()), 3)).save(model := tmp_path / "m")
    table, subtitles = tmp_path / "events.csv", tmp_path / "events.vtt"
    events = records("detect", model, video[0], "--csv", table, "--vtt", subtitles)

    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == ["'=1+1", "swipe-left", names["circle"]]
    first = read_segments(table).segments[0]
    assert (first.video, first.label, first.end) == (video[0], "=1+1", events[0]["end"])
    header, *cues = subtitles.read_text(encoding="utf-8").strip().split("\n\n")
    assert (header, len(cues)) == ("WEBVTT", 3)
    assert cues[2].splitlines() == [
        f"00:00:{events[2]['start']:06.3f} --> 00:00:{events[2]['end']:06.3f}",
        '&lt;b&gt;a &amp; "b" --&gt; c',
    ]


def test_the_annotated_copy_has_boxes_and_arrows_only_during_actions(model_path, video, tmp_path):
    path, truth = video
    records("detect", model_path, path, "--annotate", tmp_path / "seen.mp4")
    frames = np.array(list(read_frames(tmp_path / "seen.mp4", Fraction(25), colour=True)), int)
    assert frames.shape == (*show(NAMES)[0].shape, 3)
    warmth = frames[..., 0] - frames[..., 2]
    during = round(25 * truth[0][1]) + 16
    assert (warmth[during] > 100).sum() > 200
    assert (warmth[during] < -60).sum() > 20
    assert abs(warmth[:15]).max() < 20


def test_bad_input_leaves_nothing_written(model_path, video, tmp_path):
    (bad := tmp_path / "bad.mp4").write_bytes(video[0].read_bytes()[:5000])
    out, gone = tmp_path / "out.csv", tmp_path / "gone" / "out.vtt"
    assert_fails(run("detect", model_path, bad, "--csv", out), (bad, "cut off"))
    assert_fails(run("detect", model_path, video[0], "--csv", out, "--vtt", gone), (gone, "write"))
    assert_fails(run("detect", model_path, video[0], "--annotate", out), (out, "format"))
    assert_fails(run("detect", model_path, bad, "--annotate", bad), (bad, "input"))
    assert list(tmp_path.iterdir()) == [bad]


def test_detecting_does_not_import_scikit_learn(model_path, video):
    command = [sys.executable, "-X", "importtime", "-m", "eded", "detect", model_path, video[0]]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert "numpy" in done.stderr
    assert "sklearn" not in done.stderr


def test_a_video_may_end_anywhere_in_an_action(model_path):
    model = Model.load(model_path)
    rule = replace(model.parameters.rule, event_threshold=-(1 << 20), rest=1)
    model = replace(model, parameters=replace(model.parameters, rule=rule))
    for name in ("wave", "circle"):
        clip = gesture_clip(name, 7, frames=60)
        for count in range(7, 60, 2):
            events = list(detector.detect(model, clip[:count]))
            assert events
            assert all(0 <= event.start <= event.end <= event.at + count / 25 for event in events)
