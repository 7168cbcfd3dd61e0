"""Damage costs only the frames that it touches, and is named."""

import csv
import re
import warnings
from fractions import Fraction

import av
import numpy as np
import pytest

import eded
from eded.errors import EdedError, EdedWarning
from eded.host.video import Excerpt, enough_frames, timed_frames
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import assert_fails, run
from tests.host.detection.shows import assert_found, show
from tests.host.video.media import encode, number_of, numbered, numbers

RATE = Fraction(25)
KEYS = {"g": "10", "sc_threshold": "0"}
ALL_KEYS = {"g": "1"}
FORMATS = [
    ("a.mp4", {}),
    ("sound.mkv", {"sound": 4}),
    ("a.webm", {"codec": "libvpx", "options": {"g": "10"}}),
    ("a.avi", {"codec": "mpeg4", "options": {"g": "10"}}),
    ("camera.avi", {"codec": "mjpeg", "layout": "yuvj420p", "options": {}}),
    ("a.flv", {}),
    ("a.ts", {}),
]


def film(path, count=100, **how):
    """Numbered frames under a band of noise, which gives each some bytes to lose."""
    frames = np.array([numbered(number) for number in range(count)])
    frames[:, :16] = np.random.default_rng(0).integers(0, 256, frames[:, :16].shape)
    return encode(path, frames, **{"options": KEYS, **how})


def wipe(path, first, end):
    """Zero the bytes from one packet up to another, headers and all."""
    with av.open(str(path)) as container:
        spans = [(p.pos, p.pos + p.size) for p in container.demux(video=0) if p.size]
    start, stop = spans[first][0], spans[end][0] if end < len(spans) else spans[-1][1]
    data = bytearray(path.read_bytes())
    data[start:stop] = bytes(stop - start)
    path.write_bytes(data)
    return path


def read(clip, **how):
    """Each frame by its time in frames, and the one gap that is named."""
    with pytest.warns(EdedWarning, match="the video is damaged") as caught:
        frames = {round(time * 25): frame for time, frame in timed_frames(clip, RATE, **how)}
    (warning,) = caught
    (gap,) = re.findall(r"from (\S+) to (\S+) s", str(warning.message).partition(": ")[2])
    return frames, [round(float(time) * 25) for time in gap]


@pytest.mark.parametrize(("name", "how"), FORMATS)
@pytest.mark.parametrize(("first", "end"), [(43, 47), (13, 77)])
def test_frames_after_a_gap_keep_their_times(tmp_path, name, how, first, end):
    path = film(tmp_path / name, **how)
    with warnings.catch_warnings(action="error"):
        assert numbers(path) == list(range(100))
    frames, gap = read(wipe(path, first, end))
    assert first - 4 <= gap[0] < gap[1] <= end + 4
    assert list(frames) == list(range(100))
    intact = [*range(first - 4), *range(end + 4, 100)]
    assert [number_of(frames[number]) for number in intact] == intact


@pytest.mark.parametrize(
    ("name", "first", "end"),
    [
        ("a.mp4", 0, 20),
        ("a.avi", 0, 20),
        ("a.mp4", 80, 100),
        ("a.mkv", 80, 100),
        ("a.avi", 80, 100),
    ],
)
def test_damage_at_either_end_is_named(tmp_path, name, first, end):
    how = {"codec": "mjpeg", "layout": "yuvj420p", "options": {}} if name == "a.avi" else {}
    frames, gap = read(wipe(film(tmp_path / name, **how), first, end))
    np.testing.assert_allclose(gap, (first, end), atol=1)
    assert number_of(frames[50]) == 50


def test_a_gap_holds_the_last_picture_or_is_black(tmp_path):
    path = wipe(film(tmp_path / "a.mp4", options=ALL_KEYS), 40, 45)
    held, gap = read(path)
    assert gap == [40, 45]
    assert [number_of(held[number]) for number in range(39, 46)] == [39] * 6 + [45]
    blank, _ = read(path, blank=True)
    assert [number for number, frame in blank.items() if not frame.any()] == list(range(40, 45))


def test_a_pause_in_a_good_file_is_not_damage(tmp_path):
    millis = [40 * number + 3000 * (number > 9) for number in range(20)]
    for name in ("a.mkv", "a.flv", "a.mp4"):
        with warnings.catch_warnings(action="error"):
            assert numbers(film(tmp_path / name, 20, millis=millis, sound=5))[-1] == 19


def test_an_excerpt_answers_only_for_its_own_part(tmp_path):
    path = wipe(film(tmp_path / "a.mp4", 200, options=ALL_KEYS), 120, 140)
    with warnings.catch_warnings(action="error"):
        assert numbers(Excerpt(path, 6, 7)) == list(range(150, 175))
    assert read(Excerpt(path, 4, 5))[1] == [120, 125]
    with pytest.raises(EdedError, match="too little is left"):
        list(enough_frames(Excerpt(path, 4.6, 5.7), RATE))


def test_a_clip_is_labelled_unless_most_of_it_is_lost(model_path, tmp_path):
    path = encode(tmp_path / "a.mp4", gesture_clip("wave", 3, frames=50), options=ALL_KEYS)
    result = run("predict", model_path, wipe(path, 20, 25))
    assert (result.exit_code, result.stdout) == (0, f"{path}: wave\n")
    assert result.stderr == (
        f"{path}: the video is damaged from 0.80 to 1.00 s (0.20 of 2.00 s); the rest is used\n"
    )
    assert_fails(run("predict", model_path, wipe(path, 10, 40)), (path, "too little is left"))
    assert_fails(run("predict", model_path, wipe(path, 0, 50)), (path, "damaged throughout"))


@pytest.mark.parametrize("backend", ["cpu", "golden"])
def test_what_moved_during_a_gap_gets_no_label(model_path, tmp_path, backend):
    before, after = gesture_clip("swipe-right", 3)[[12, 14]]
    path = encode(tmp_path / "a.mp4", [before] * 15 + [after] * 15, options=ALL_KEYS)
    command = "predict", model_path, path, "--backend", backend
    assert "no motion" not in run(*command).stdout
    wipe(path, 15, 16)
    # Removing flicker paints rows onto the gap's black frame, so a few patches do match.
    assert run(*command).stdout in (f"{path}: no motion\n", f"{path}: no known action\n")


def test_detect_finds_the_events_after_a_gap(model_path, tmp_path):
    frames, truth = show(["wave", "swipe-left", "circle"])
    path = wipe(encode(tmp_path / "a.mp4", frames, options=KEYS), 75, 95)
    table, copy = tmp_path / "events.csv", tmp_path / "copy.mp4"
    result = run("detect", model_path, path, "--csv", table, "--annotate", copy)
    assert result.exit_code == 0
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"{path}: the video is damaged from ")
    assert len(list(csv.DictReader(table.read_text().splitlines()))) == 3
    with pytest.warns(EdedWarning):
        assert_found([vars(event) for event in eded.load(model_path).detect(path)], truth)
