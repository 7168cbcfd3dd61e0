"""`--method bayes` on the command line."""

import shutil

import pytest

from eded.host.methods.bayes.learning import Learner
from eded.host.video import write_video
from eded.host.video.gestures import RATE
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.bayes import videos

BAYES = ("--method", "bayes", "--words", 32, "--kernels", 32, "--sweeps", 64, "--jobs", 1)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return videos.write_clips(tmp_path_factory.mktemp("labelled"), [0, 1])


@pytest.fixture
def joined(monkeypatch):
    """The names of the unlabelled clips that each fit learned from."""
    fits, start = [], Learner.__init__

    def spy(self, training, options):
        fits.append({clip.source.stem for clip in training.unlabelled})
        start(self, training, options)

    monkeypatch.setattr(Learner, "__init__", spy)
    return fits


def test_train_with_unlabelled_clips_then_predict_and_detect(data, tmp_path, joined):
    others, model = (
        videos.write_clips(tmp_path / "others", [2], labelled=False),
        tmp_path / "m.eded",
    )
    (trained,) = records("train", data, "-o", model, *BAYES, "--unlabelled", others)
    assert trained["handed"] == ["left", "right", "up"]
    assert joined == [{"p2_left", "p2_right", "p2_up"}]
    assert str(tmp_path).encode() not in model.read_bytes()

    large = videos.perform("up", 5).repeat(3, 1).repeat(3, 2)
    write_video(video := tmp_path / "large.mp4", large, RATE)
    assert records("predict", model, video)[0]["label"] == "up"
    (event,) = records("detect", model, video)
    assert event["label"] == "up"
    assert event["box"] == pytest.approx([3 * 40, 3 * 30, 3 * 18, 3 * 46], abs=18)


def test_no_fold_learns_from_a_scored_clip_or_group(data, tmp_path, joined):
    others = tmp_path / "others"
    others.mkdir()
    shutil.copy(data / "up" / "p0_up.mp4", others / "renamed.mp4")
    write_video(others / "p1_more.mp4", videos.perform("up", 8), RATE)
    write_video(others / "stranger.mp4", videos.perform("up", 9), RATE)
    (result,) = records("evaluate", data, "--groups", "prefix", *BAYES, "--unlabelled", others)
    assert joined == [{"p1_more", "stranger"}, {"stranger"}]
    assert result["accuracy"] == 1


def test_a_test_set_is_kept_out_too(data, tmp_path, joined):
    test = videos.write_clips(tmp_path / "test", [2])
    records("evaluate", data, "--test", test, *BAYES, "--unlabelled", test)
    assert joined == [set()]


def test_a_long_video_that_was_learned_from_is_not_scored(data, tmp_path):
    others = videos.write_clips(tmp_path / "others", [2], labelled=False)
    (table := tmp_path / "test.csv").write_text("video,label,start,end\nothers/p2_up.mp4,up,0,0.5")
    result = run("evaluate", data, "--test", table, *BAYES, "--unlabelled", others)
    assert_fails(result, (others / "p2_up.mp4", "cannot be scored"))


@pytest.mark.parametrize(
    ("folder", "blamed", "cause"),
    [
        ("missing", "missing", "no such folder"),
        ("empty", "empty", "no clips"),
        ("bad", "bad/a.mp4", ""),
    ],
)
def test_a_bad_unlabelled_folder_gets_one_line(data, tmp_path, folder, blamed, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "a.mp4").write_text("not a video")
    result = run(
        "train", data, "-o", tmp_path / "m.eded", *BAYES, "--unlabelled", tmp_path / folder
    )
    assert_fails(result, (tmp_path / blamed, cause))
    assert not (tmp_path / "m.eded").exists()
