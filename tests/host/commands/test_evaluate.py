import shutil
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest

from eded import Recognizer
from eded.host.evaluation import GroupScore, accuracy_interval
from eded.host.features.motion import extractor as extractor
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip, write_gestures
from tests.host.commands.running import assert_fails, records, run

pytestmark = pytest.mark.usefixtures("trained_once")


@pytest.fixture
def folds(monkeypatch):
    """For each fold, the clips that it trained on and those that it scored."""
    seen, fit, predict = [], Recognizer.fit, Recognizer.predictions

    def spy_on_fit(self, clips, labels):
        seen.append([{clip.source for clip in clips}])
        return fit(self, clips, labels)

    def spy_on_predict(self, clips):
        seen[-1].append({clip.source for clip in clips})
        return predict(self, clips)

    monkeypatch.setattr(Recognizer, "fit", spy_on_fit)
    monkeypatch.setattr(Recognizer, "predictions", spy_on_predict)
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
    assert result["accuracy"] == np.trace(result["confusion"]) / 15 == 1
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
    reads, read = [], extractor.working_frames
    monkeypatch.setattr(
        extractor,
        "working_frames",
        lambda clip, *rest, **named: reads.append(clip) or read(clip, *rest, **named),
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


@pytest.fixture
def scoring(gestures, tmp_path_factory):
    """Makes the command for groups of (right, clips). A wrong clip is a circle filed as a wave."""

    def command(groups):
        folder = tmp_path_factory.mktemp("scored") / "wave"
        folder.mkdir()
        for group, (right, clips) in groups.items():
            for number in range(clips):
                name = "wave" if number < right else "circle"
                shutil.copy(
                    gestures / name / f"person1_{name}.mp4", folder / f"{group}_{number}.mp4"
                )
        return "evaluate", gestures, "--test", folder.parent, "--prototypes", 64, "--no-augment"

    return command


def interval(command):
    return records(*command, "--groups", "prefix")[0]["confidence_interval"]


def exact(right, clips):
    return list(binomtest(right, clips).proportion_ci())


def test_each_group_has_its_accuracy_and_the_worst_comes_first(scoring):
    command = *scoring({"anna": (4, 4), "bo": (1, 2), "cy": (0, 3)}), "--groups", "prefix"
    (result,) = records(*command)
    assert list(result["groups"].items()) == [
        ("cy", {"accuracy": 0, "right": 0, "clips": 3}),
        ("bo", {"accuracy": 0.5, "right": 1, "clips": 2}),
        ("anna", {"accuracy": 1, "right": 4, "clips": 4}),
    ]
    _, table, summary = run(*command).stdout.split("\n\n")
    assert [line.split() for line in table.splitlines()[1:]] == [
        ["cy", "0", "3", "0.0%"],
        ["bo", "1", "2", "50.0%"],
        ["anna", "4", "4", "100.0%"],
    ]
    low, high = result["confidence_interval"]
    assert summary == (
        f"Accuracy 55.6%: 5 of 9 clips, in 1 fold; 95% interval {low:.1%} to {high:.1%}, "
        "from 3 groups\n"
    )


def test_cross_validation_scores_every_group(gestures):
    (result,) = records("evaluate", gestures, "--groups=prefix", "--folds=2", "--prototypes=8")
    groups = result["groups"]
    assert {group: score["clips"] for group, score in groups.items()} == {
        f"person{number}": 5 for number in (1, 2, 3)
    }
    assert sum(score["right"] for score in groups.values()) == np.trace(result["confusion"])


def test_the_text_lists_only_the_worst_of_many_groups(scoring):
    command = *scoring({f"g{n:02}": (int(n < 24), 1) for n in range(25)}), "--groups", "prefix"
    _, *rows, note = run(*command).stdout.split("\n\n")[1].splitlines()
    assert (len(rows), rows[0].split()[0]) == (20, "g24")
    assert "20 least accurate of 25" in note
    assert len(records(*command)[0]["groups"]) == 25


def test_mistakes_that_gather_in_one_group_widen_the_interval(scoring):
    spread = interval(scoring(dict.fromkeys("abcde", (4, 5))))
    gathered = interval(scoring({**dict.fromkeys("abcd", (5, 5)), "e": (0, 5)}))
    independent = exact(20, 25)
    assert gathered[0] + 0.2 < spread[0] < independent[0]
    assert gathered[1] > spread[1] > independent[1]


def test_two_groups_that_agree_prove_little(scoring):
    low, high = interval(scoring({"anna": (9, 10), "bo": (9, 10)}))
    assert 0 <= low < 0.5 and 0.99 < high <= 1


def test_a_perfect_score_leaves_doubt_that_more_groups_lessen(scoring):
    few = interval(scoring(dict.fromkeys("ab", (6, 6))))
    many = interval(scoring(dict.fromkeys("abcdef", (2, 2))))
    assert 0 <= few[0] < many[0] < exact(12, 12)[0]
    assert few[1] == many[1] == 1
    none_right = interval(scoring(dict.fromkeys("abcdef", (0, 2))))
    assert none_right == pytest.approx([0, 1 - many[0]])


@pytest.mark.parametrize(("right", "clips"), [(3, 5), (5, 5), (0, 1)])
@pytest.mark.parametrize(
    ("options", "scope"),
    [("", "if the clips are independent"), ("--groups prefix", "for this group alone")],
)
def test_with_no_groups_to_compare_the_interval_is_over_clips_and_says_so(
    scoring, right, clips, options, scope
):
    command = *scoring({"anna": (right, clips)}), *options.split()
    (result,) = records(*command)
    assert result["confidence_interval"] == pytest.approx(exact(right, clips))
    assert list(result["groups"]) == (["anna"] if options else [])
    assert run(*command).stdout.endswith(f", {scope}\n")


@pytest.mark.parametrize(("groups", "clips"), [(2, 60), (4, 100), (13, 16)])
def test_the_interval_holds_the_true_accuracy_though_people_differ(groups, clips):
    random, mean = np.random.default_rng(0), 0.85
    skills = random.beta(20 * mean, 20 * (1 - mean), (500, groups))  # give or take 8 points
    bounds = [
        accuracy_interval([GroupScore(right, clips) for right in trial])
        for trial in random.binomial(clips, skills)
    ]
    assert np.mean([low <= mean <= high for low, high in bounds]) >= 0.94


def test_impossible_splits_get_one_line(gestures, tmp_path):
    assert_fails(run("evaluate", gestures, "--folds", 4), (gestures / "wave", "4 clips"))
    assert_fails(run("evaluate", gestures, "--folds=4", "--groups=prefix"), (gestures, "4 groups"))
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        shutil.copy(next(gestures.glob("wave/*")), tmp_path / name / "anna_1.mp4")
    assert_fails(run("evaluate", tmp_path, "--groups=prefix"), (tmp_path, "without group anna"))
    assert_fails(run("evaluate", gestures, "--test", tmp_path), (tmp_path / "one", "no such class"))
