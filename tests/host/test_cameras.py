"""A model of clean clips copes with the cameras that people have, and tells order and speed."""

import cv2
import numpy as np
import pytest

import eded
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.test_model import sliding


def banded(frames):
    time, row = np.ogrid[: len(frames), :120]
    return (frames * (1 + 0.15 * np.sin((row + 5 * time) / 7))[..., None]).clip(0, 255).astype("u1")


def with_clock(frames):
    for number, frame in enumerate(frames := frames.copy()):
        cv2.putText(frame, f"12:00:{number / 25:06.3f}", (4, 14), 0, 0.45, 255)
    return frames


def far_away(frames):
    small = np.array(
        [cv2.resize(frame, (96, 72), interpolation=cv2.INTER_AREA) for frame in frames]
    )
    return np.pad(small, [(0, 0), (24, 24), (32, 32)], "edge")


CAMERAS = {
    "dim": lambda frames: frames // 6,
    "flat": lambda frames: frames // 5 + 100,
    "slow": lambda frames: frames[np.arange(len(frames)) * 2 // 5 * 5 // 2],
    "bands": banded,
    "clock": with_clock,
    "far": far_away,
    "portrait": lambda frames: np.pad(frames, [(0, 0), (82, 82), (0, 0)]),
}


@pytest.mark.parametrize("kind", CAMERAS)
def test_gestures_are_recognised_through(model_path, kind):
    clips = [CAMERAS[kind](gesture_clip(name, seed)) for seed in (20, 21) for name in GESTURES]
    assert eded.load(model_path).predict(clips).tolist() == [*GESTURES] * 2


def test_the_same_strokes_in_another_order_are_another_class():
    def strokes(*moves, speed):
        places = np.repeat(moves, 30 // speed, axis=0).cumsum(axis=0) * speed
        return np.array([np.roll(sliding(0, 0, 1)[0], place, (0, 1)) for place in places])

    right, down, left = (0, 1), (1, 0), (0, -1)
    orders = {"right first": (right, down, left), "left first": (left, down, right)}
    clips = [strokes(*moves, speed=2) for moves in orders.values()]
    recognizer = eded.Recognizer(mirror=False).fit(clips, list(orders))
    unseen = [strokes(*moves, speed=3) for moves in orders.values()]
    assert recognizer.predict(unseen).tolist() == list(orders)


def test_a_quarter_in_speed_is_told_apart_without_altered_copies():
    def clips(seeds):
        return [drifting(seed, speed) for seed in seeds for speed in (1.4, 1.75)]

    def drifting(seed, speed):
        scene = gesture_clip("wave", seed, frames=1)[0]
        hand = cv2.resize(scene, (40, 40)).astype(np.float32) // 2 + 128
        views = (np.float32([[1, 0, 20 + speed * time], [0, 1, 40]]) for time in range(32))
        return np.array([cv2.warpAffine(hand, view, (160, 120)) for view in views]).astype("u1")

    recognizer = eded.Recognizer(augment=False).fit(clips(range(4)), ["slow", "quick"] * 4)
    assert recognizer.score(clips(range(4, 10)), ["slow", "quick"] * 6) == 1


def test_a_faint_action_lowers_the_thresholds_unless_they_are_given():
    def tap(place):
        frames = np.full((24, 120, 160), 20, np.uint8)
        frames[:, :20] = 250  # so that the picture as a whole is not flat
        for time, frame in enumerate(frames):
            frame[30 + 2 * time : 46 + 2 * time, place : place + 16] += 8
        return frames

    clips = [tap(60), tap(90), gesture_clip("wave", 0), gesture_clip("wave", 1)]
    labels = ["tap", "tap", "wave", "wave"]
    recognizer = eded.Recognizer().fit(clips, labels)
    assert recognizer.model_.config.edge_threshold == 16
    assert recognizer.predict([tap(75)]).tolist() == ["tap"]
    with pytest.raises(eded.EdedError, match="class tap: no motion"):
        eded.Recognizer(change_threshold=8).fit(clips, labels)
