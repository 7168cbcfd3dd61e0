"""Long videos of gestures, with known times."""

import numpy as np

from eded.host.video import write_video
from eded.host.video.gestures import RATE, gesture_clip

PAUSE, LENGTH = 44, 32  # frames; a pause outlasts the wait for a return stroke


def show(names, seed=7):
    """Frames of gestures with still pauses around them, and each one's (label, start, end)."""
    frames, truth = [], []
    for name in names:
        clip = gesture_clip(name, seed, frames=LENGTH)
        last = frames[-1] if frames else clip[0]
        # A cut in mid-pause, which is not an action.
        frames += [last] * (PAUSE // 2) + [clip[0]] * (PAUSE // 2)
        truth.append((name, float(len(frames) / RATE), float((len(frames) + LENGTH) / RATE)))
        frames += list(clip)
    return np.array(frames + [frames[-1]] * PAUSE), truth


def write_show(path, names, seed=7):
    frames, truth = show(names, seed)
    write_video(path, frames, RATE)
    return truth


def assert_found(events, truth, within=0.25):
    assert [event["label"] for event in events] == [label for label, *_ in truth]
    times = [(event["start"], event["end"]) for event in events]
    np.testing.assert_allclose(times, [span for _, *span in truth], atol=within)
