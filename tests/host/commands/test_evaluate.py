import shutil
from collections import Counter

import numpy as np
import pytest

from eded import Recognizer
from eded.host.features.motion import recipe
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip, write_gestures
from tests.host.commands.running import assert_fails, records, run


@pytest.fixture
def folds(monkeypatch):
    """For each fold, the clips that it trained on and those that it scored."""
    seen, fit, predict = [], Recognizer.fit, Recognizer.predict

    def spy_on_fit(self, clips, labels):
        seen.append([{clip.source for clip in clips}])
        return fit(self, clips, labels)

    def spy_on_predict(self, clips):
        seen[-1].append({clip.source for clip in clips})
        return predict(self, clips)

    monkeypatch.setattr(Recognizer, "fit", spy_on_fit)
    monkeypatch.setattr(Recognizer, "predict", spy_on_predict)
    return seen


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Other clips, of two people whose names are also in `gestures`."""
    folder = tmp_path_factory.mktemp("others")
    write_gestures(folder, people=2, seed=1)
    return folder


def people(clips):
    return {clip.name.split("_")[0] for clip in clips}


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 3), ("--folds 2", 2), ("--groups prefix", 3), ("--groups prefix --folds 2", 2)],
)
def test_each_clip_is_scored_once_by_a_model_that_has_not_seen_it(gestures, folds, options, count):
    (result,) = records("evaluate", gestures, *options.split())
    assert result["classes"] == list(GESTURES)
    assert np.sum(result["confusion"], axis=1).tolist() == [3] * 5
    # With two folds, some models have one clip of a class to learn from.
    assert result["accuracy"] == np.trace(result["confusion"]) / 15 > (0.99 if count == 3 else 0.8)
    assert len(folds) == count
    for trained, scored in folds:
        assert len(trained) + len(scored) == len(trained | scored) == 15
        assert "groups" not in options or not people(trained) & people(scored)


def test_the_seed_shuffles_the_folds(gestures, folds):
    for seed in (1, 1, 2):
        records("evaluate", gestures, "--seed", seed, "--prototypes", 8)
    assert folds[:3] == folds[3:6] != folds[6:]


def test_a_test_set_is_scored_by_one_model(gestures, others, folds):
    assert records("evaluate", gestures, "--test", others)[0]["clips"] == 10
    assert folds == [[set(gestures.glob("*/*")), set(others.glob("*/*"))]]


def test_a_test_sets_groups_are_left_out_of_training(gestures, others, folds):
    records("evaluate", gestures, "--test", others, "--groups", "prefix")
    assert [(people(trained), people(scored)) for trained, scored in folds] == [
        ({"person2", "person3"}, {"person1"}),
        ({"person1", "person3"}, {"person2"}),
    ]
    assert all(others in clip.parents for _, scored in folds for clip in scored)


def test_each_clip_is_decoded_once_and_not_by_a_second_evaluation(
    gestures, monkeypatch, empty_cache
):
    reads, read = [], recipe.enough_frames
    monkeypatch.setattr(
        recipe, "enough_frames", lambda clip, *rest: reads.append(clip) or read(clip, *rest)
    )
    assert records("evaluate", gestures) == records("evaluate", gestures)
    assert Counter(reads) == Counter(gestures.glob("*/*"))


def test_mistakes_and_still_clips_count_as_wrong(gestures, tmp_path):
    (tmp_path / "wave").mkdir()
    write_video(still := tmp_path / "wave" / "still.mp4", gesture_clip("wave", 0)[[0] * 20], 25)
    for name in ("wave", "circle"):
        write_video(tmp_path / "wave" / f"{name}.mp4", gesture_clip(name, 11), 25)
    (result,) = records("evaluate", gestures, "--test", tmp_path)
    assert (result["accuracy"], result["no_motion"]) == (1 / 3, [str(still)])
    assert result["confusion"][4] == [1, 0, 0, 0, 1]
    text = run("evaluate", gestures, "--test", tmp_path)
    assert "33.3%" in text.stdout
    assert text.stderr == f"{still}: no motion; counted as wrong\n"


def test_impossible_splits_get_one_line(gestures, tmp_path):
    assert_fails(run("evaluate", gestures, "--folds", 4), (gestures / "wave", "4 clips"))
    assert_fails(run("evaluate", gestures, "--folds=4", "--groups=prefix"), (gestures, "4 groups"))
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        shutil.copy(next(gestures.glob("wave/*")), tmp_path / name / "anna_1.mp4")
    assert_fails(run("evaluate", tmp_path, "--groups=prefix"), (tmp_path, "without group anna"))
    assert_fails(run("evaluate", gestures, "--test", tmp_path), (tmp_path / "one", "no such class"))
