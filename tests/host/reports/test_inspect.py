from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from eded.golden import Result
from eded.golden.background import changed, eded
from eded.golden.edges import edges
from eded.golden.pipeline import describe, detect, recognise
from eded.host.model import Model
from eded.host.reports import stages
from eded.host.reports.snapshots import snapshot, snapshots
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import RATE, gesture_clip
from tests.host.commands.running import assert_fails, run

CLIP = gesture_clip("circle", 5, frames=14)
FORMAT_1 = Path(__file__).parents[1] / "format-1.eded"
# The light fails, the picture freezes for longer than a patch lasts, and the light returns.
FADING = np.concatenate([CLIP[:4], CLIP[[4, 5, 6, *[7] * 10, 8, 9, 10]] // 4, CLIP[11:]])


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Still, except from frame 9 to frame 10."""
    path = tmp_path_factory.mktemp("inspect") / "jump.mp4"
    write_video(path, CLIP[[0] * 10 + [1] * 3], RATE)
    return path


@pytest.fixture(scope="module", params=["current", "format 1"])
def traced(request):
    path = FORMAT_1 if request.param == "format 1" else request.getfixturevalue("model_path")
    model = Model.load(path)
    return model, list(snapshots(model, FADING))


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
@given(st.integers(1, len(FADING) - 1))
@example(17)  # the first change after the freeze
def test_skipping_to_a_frame_shows_what_tracing_from_the_start_does(traced, number):
    model, every = traced
    got, wanted = snapshot(model, FADING, number), every[number - 1]
    np.testing.assert_equal(asdict(got), asdict(wanted))


def test_each_stage_shows_what_the_golden_model_computed(traced):
    model, every = traced
    wanted = [{}]
    for stage, output in describe(model.frames(FADING), model.config):
        if stage == "aligned":
            wanted.append(dict(wanted[-1]))
        wanted[-1][stage] = output
    np.testing.assert_equal([taken.stages for taken in every], wanted[1:])
    for taken in every:
        moving = changed(taken.frame, taken.stages["aligned"], taken.config.change_threshold)
        kept = eded(edges(taken.frame, taken.config.edge_threshold), moving)
        np.testing.assert_equal(taken.stages["kept"], kept)
    assert (len({taken.config.edge_threshold for taken in every}) > 1) == model.config.adapt


@pytest.mark.parametrize("number", [7, 10, len(FADING) - 1])
def test_the_scores_are_those_of_the_clip_so_far(traced, number):
    model, every = traced
    result = recognise(model.frames(FADING[: number + 1]), model.config, model.parameters)
    assert result.matches.any()
    np.testing.assert_equal(vars(every[number - 1].result), vars(result))


def test_the_last_event_is_the_golden_rules(traced):
    model, _ = traced
    swipe = gesture_clip("swipe-left", 5)
    clip = np.concatenate([swipe, swipe[[-1] * 50]])
    *hops, _ = detect(model.frames(clip), model.config, model.parameters)
    frames = 4 + 2 * model.parameters.rule.hop * np.arange(1, len(hops) + 1)
    events = [(hop.label, n) for hop, n in zip(hops, frames, strict=True) if hop.label is not None]
    label, frame = events[0]
    assert snapshot(model, clip, frame - 1).event is None
    assert snapshot(model, clip, frame).event == (label, frame)


def test_a_model_of_format_1_is_drawn(video, tmp_path):
    assert run("inspect", FORMAT_1, video, "-o", tmp_path / "a.png").stdout.endswith("frame 10\n")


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
def test_a_scores_bar_runs_from_zero_towards_its_sign(model_path, scores):
    result = Result(np.ones(1), np.array(scores, np.int32), 0)
    drawn = stages._scores(Model.load(model_path), result)[:, 150:320].any(axis=2)
    (zero,) = np.flatnonzero(drawn[7])  # the axis, above the first bar
    for row, score in enumerate(scores):
        bar = np.flatnonzero(drawn[19 + 29 * row]) - zero
        assert [bar.min(), bar.max()] == pytest.approx(sorted([0, score / 5]), abs=1)
