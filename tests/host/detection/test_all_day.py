"""One event a gesture, and silence otherwise."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest

import eded
from eded.host.methods.default.stream import Stream
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import records, run
from tests.host.detection.shows import show

FRAMES = 75


@pytest.fixture(scope="module")
def recognizer(model_path):
    return eded.load(model_path)


def among_stillness(frames):
    return np.pad(frames, [(25, 25), (0, 0), (0, 0)], "edge")


def labels(recognizer, frames):
    return [event.label for event in recognizer.detect(among_stillness(frames))]


def with_clock(scene):
    frames = np.tile(scene, (FRAMES, 1, 1))
    for number, frame in enumerate(frames):
        for ink, thickness in [(0, 3), (255, 1)]:
            cv2.putText(frame, f"12:00:{number / 25:06.3f}", (4, 14), 0, 0.45, ink, thickness)
    return frames


def lit(gain):
    time, row = np.ogrid[:FRAMES, :120]
    return lambda scene: scene * (gain(time, row) + 0 * row)[..., None]


def jolted(scene):
    moves = [0] * 30 + [6, -3, 4, 1, 2] + [2] * 40
    return np.array([np.roll(scene, (move, -move), (0, 1)) for move in moves])


DISTURBANCES = {
    "clock": with_clock,
    "exposure step": lit(lambda time, _: 1 + 0.4 * (time > 30)),
    "exposure hunting": lit(lambda time, _: 1 + 0.3 * np.sin(time / 3)),
    "flicker": lit(lambda time, _: 1 + 0.2 * (time % 2)),
    "bands": lit(lambda time, row: 1 + 0.15 * np.sin((row + 5 * time) / 7)),
    "jolt": jolted,
    "noise": lambda scene: np.random.default_rng(0).normal(scene, 12, (FRAMES, *scene.shape)),
}


@pytest.mark.parametrize("kind", DISTURBANCES)
def test_a_disturbed_still_scene_gets_no_label_and_no_event(recognizer, kind):
    for seed in (20, 21, 22):
        scene = gesture_clip("wave", seed, frames=1)[0]
        frames = DISTURBANCES[kind](scene).clip(0, 255).astype(np.uint8)
        assert recognizer.predict([frames]).tolist() == ["none"]
        assert list(recognizer.detect(frames)) == []


def test_predict_says_when_motion_is_like_no_action(model_path, tmp_path):
    write_video(path := tmp_path / "clock.mp4", with_clock(gesture_clip("wave", 20)[0]), 25)
    assert run("predict", model_path, path).stdout == f"{path}: no known action\n"
    assert records("predict", model_path, path)[0]["label"] is None


@pytest.mark.parametrize("held", [0, 5, 25])
@pytest.mark.parametrize("name", ["swipe-left", "swipe-right"])
def test_bringing_the_hand_back_is_not_the_opposite_command(recognizer, name, held):
    for seed in (20, 21, 22):
        swipe = gesture_clip(name, seed)
        frames = np.concatenate([swipe, swipe[-1:].repeat(held, axis=0), swipe[::-1]])
        assert labels(recognizer, frames) == [name]


def test_the_opposite_command_counts_after_a_second_and_a_half_of_stillness(recognizer):
    swipe = gesture_clip("swipe-left", 20)
    frames = np.concatenate([swipe, swipe[-1:].repeat(38, axis=0), swipe[::-1]])
    assert labels(recognizer, frames) == ["swipe-left", "swipe-right"]


@pytest.mark.parametrize("name", ["swipe-left", "swipe-right", "swipe-up"])
def test_a_quick_swipe_is_found_once(recognizer, name):
    for seed in (20, 21, 22):
        assert labels(recognizer, gesture_clip(name, seed, frames=15)) == [name]


def test_an_event_comes_soon_after_its_gesture_ends(recognizer):
    frames, truth = show(GESTURES)
    events = list(recognizer.detect(frames))
    assert [event.label for event in events] == list(GESTURES)
    assert all(event.at <= end + 0.3 for event, (_, _, end) in zip(events, truth, strict=True))


def pushed(stream, frames, rate=25, origin=0.0):
    return [
        (event.label, round(event.at - origin, 3))
        for number, frame in enumerate(frames)
        for event in stream.push(frame, origin + number / rate)
    ]


def test_a_stream_gives_the_events_of_detect_in_grey_or_colour_at_any_rate(recognizer):
    frames, _ = show(GESTURES[:3])
    wanted = [(event.label, round(event.at, 3)) for event in recognizer.detect(frames)]
    assert len(wanted) == 3
    assert pushed(recognizer.stream(), frames) == wanted
    assert pushed(recognizer.stream(), frames[..., None].repeat(3, axis=3), origin=1e6) == wanted
    assert pushed(recognizer.stream(), frames.repeat(2, axis=0), rate=50) == wanted
    slow = pushed(recognizer.stream(), frames[::2], rate=12.5)
    assert [label for label, _ in slow] == list(GESTURES[:3])


def test_a_stream_survives_a_reused_array_a_new_size_and_a_clock_that_restarts(recognizer):
    stream, frames = recognizer.stream(), among_stillness(gesture_clip("swipe-up", 20))
    reused = np.empty_like(frames[0])
    larger = frames.repeat(2, axis=1).repeat(2, axis=2)
    for video in [(np.copyto(reused, frame) or reused for frame in frames), frames, larger]:
        assert [label for label, _ in pushed(stream, video)] == ["swipe-up"]


def test_a_slow_models_stream_is_not_broken_by_its_own_pace(recognizer):
    rate, frames = Fraction(1, 4), among_stillness(gesture_clip("swipe-up", 20))
    stream = Stream(replace(recognizer.model_, rate=rate))
    assert [label for label, _ in pushed(stream, frames, rate=float(rate))] == ["swipe-up"]


def test_closing_a_stream_gives_the_gesture_under_way(recognizer):
    stream, swipe = recognizer.stream(), gesture_clip("swipe-up", 20)
    found = [label for label, _ in pushed(stream, swipe)] + [e.label for e in stream.close()]
    assert found == ["swipe-up"]


@pytest.mark.parametrize(
    ("frame", "seconds"),
    [
        (None, 0),
        (np.zeros((40, 40)), 0),
        (np.zeros((40, 40, 2), "u1"), 0),
        (np.zeros((40, 40), "u1"), np.nan),
    ],
)
def test_a_bad_frame_or_time_is_explained(recognizer, frame, seconds):
    with pytest.raises(eded.EdedError, match="push: got"):
        recognizer.stream().push(frame, seconds)


def test_fewer_false_alarms_cost_more_misses_and_train_says_so(gestures, model_path, tmp_path):
    lines = run("train", gestures, "-o", tmp_path / "m", "--false-alarms-per-hour", "0.001").stdout
    assert "0.001 an hour" in lines
    assert "too little footage" in lines
    assert "misses 0%" not in lines
    strict, usual = (
        eded.load(path).model_.parameters.rule for path in (tmp_path / "m", model_path)
    )
    assert strict.event_threshold > usual.event_threshold


@pytest.mark.parametrize("rate", ["0", "-1", "nan", "inf"])
def test_a_rate_of_false_alarms_must_be_a_positive_number(gestures, tmp_path, rate):
    assert (
        run("train", gestures, "-o", tmp_path / "m", f"--false-alarms-per-hour={rate}").exit_code
        == 2
    )


def test_a_long_recording_of_the_room_is_mined_and_measures_the_rate():
    def room(seeds):
        clips = (gesture_clip("circle", seed, size=(80, 64)) for seed in seeds)
        return np.concatenate([np.pad(clip, [(0, 70), (0, 0), (0, 0)], "edge") for clip in clips])

    names = ["swipe-left", "swipe-right"] * 3
    clips = [gesture_clip(name, seed, size=(80, 64)) for seed, name in enumerate(names)]
    recognizer = eded.Recognizer(width=80, height=64, false_alarms_per_hour=400)
    calibration = recognizer.fit([*clips, room(range(32))], [*names, "none"]).calibration_
    assert calibration.is_measured
    assert calibration.hours == pytest.approx(32 / 3600, rel=0.1)
    assert calibration.false_alarms <= 400 * calibration.hours
    assert len(list(recognizer.detect(room(range(40, 50))))) <= 4
    assert labels(recognizer, gesture_clip("swipe-left", 50, size=(80, 64))) == ["swipe-left"]
