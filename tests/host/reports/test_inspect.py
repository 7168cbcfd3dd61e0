from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from eded.golden.pipeline import recognise
from eded.host.model import Model
from eded.host.reports import stages
from eded.host.reports.snapshots import snapshot, snapshots
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import RATE, gesture_clip
from tests.host.commands.running import assert_fails, run

CLIP = gesture_clip("circle", 5, frames=14)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Still, except from frame 9 to frame 10."""
    path = tmp_path_factory.mktemp("inspect") / "jump.mp4"
    write_video(path, CLIP[[0] * 10 + [1] * 3], RATE)
    return path


@pytest.fixture(scope="module")
def traced(model_path):
    model = Model.load(model_path)
    return model, list(snapshots(model, CLIP))


def test_the_default_is_a_picture_of_the_busiest_frame(model_path, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("inspect", model_path, video).stdout == "jump-stages.png: frame 10\n"
    assert run("inspect", model_path, video, "--frame", 1, "-o", "still.PNG").exit_code == 0

    def arrows(name):  # cyan pixels in the panel of the motion field
        red, _, blue = np.moveaxis(np.array(Image.open(name), int)[352:, :416], -1, 0)
        return np.count_nonzero(blue - red > 150)

    assert arrows("jump-stages.png") > 100
    assert arrows("still.PNG") == 0


def test_a_video_has_a_sheet_for_each_frame_but_the_first(model_path, video, tmp_path):
    assert run("inspect", model_path, video, "-o", tmp_path / "all.mp4").exit_code == 0
    assert len(list(read_frames(tmp_path / "all.mp4", RATE))) == 12


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(st.integers(1, len(CLIP) - 1))
def test_skipping_to_a_frame_shows_what_tracing_from_the_start_does(traced, number):
    model, every = traced
    got, wanted = snapshot(model, CLIP, number), every[number - 1]
    np.testing.assert_equal(vars(got), vars(wanted))


def test_the_last_scores_are_the_clips(traced):
    model, every = traced
    result = recognise(model.frames(CLIP), model.config, model.parameters)
    assert result.matches.any()
    np.testing.assert_equal(every[-1].matches, result.matches)


def test_bad_input_gets_one_line_and_writes_nothing(model_path, video, tmp_path):
    picture, film, text = (tmp_path / name for name in ("a.png", "a.mp4", "a.txt"))
    for arguments, fault in [
        ((video, "--frame", 13, "-o", picture), (video, "choose from 1 to 12")),
        ((video, "--frame", 500, "-o", picture), (video, "choose from 1 to 12")),
        ((video, "--frame", 3, "-o", film), (film, ".png")),
        ((video, "-o", text), (text, ".png")),
        ((video, "-o", video), (video, "also an input")),
        ((tmp_path / "gone.mp4", "-o", film), (tmp_path / "gone.mp4", "no such")),
    ]:
        assert_fails(run("inspect", model_path, *arguments), fault)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "scores",
    [(500, 100, -100, -200, -300), (-100, -200, -300, -400, -800), (800, 400, 300, 200, 100)],
)
def test_a_scores_bar_runs_from_zero_towards_its_sign(traced, scores):
    model, every = traced
    weights, bias = model.parameters.weights * 0, np.array(scores, model.parameters.bias.dtype)
    model = replace(model, parameters=replace(model.parameters, weights=weights, bias=bias))
    drawn = stages._scores(model, every[-1].matches)[:, 150:320].any(axis=2)
    (zero,) = np.flatnonzero(drawn[7])  # the axis, above the first bar
    for row, score in enumerate(scores):
        bar = np.flatnonzero(drawn[19 + 29 * row]) - zero
        assert [bar.min(), bar.max()] == pytest.approx(sorted([0, score / 5]), abs=1)
