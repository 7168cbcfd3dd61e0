"""`--method fusion` and `eded compare`."""

import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.special import softmax

import eded
from eded.host.dataset import scan
from eded.host.learning.stacking import stack_any_scale
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.quick import quick


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.01, 100))
def test_weights_are_those_that_made_the_labels_on_any_scale(seed, scale):
    random = np.random.default_rng(seed)
    evidence = random.normal(0, 1, (3, 3000, 4))
    chances = softmax(2 * evidence[0] + evidence[1], axis=1)
    targets = (chances.cumsum(axis=1) < random.random((3000, 1))).sum(axis=1)
    evidence[1] = scale * evidence[1] + 5
    np.testing.assert_allclose(
        stack_any_scale(evidence, targets) * (1, scale, 1), (2, 1, 0), atol=0.2
    )


def test_members_are_weighed_on_clips_that_they_have_not_seen(gestures):
    """Any method is right about its own training clips, even under labels that mean nothing."""
    data = scan(gestures)
    members = [eded.ActomRecognizer(words=64), eded.TrajectoryRecognizer(words=4)]
    shuffled = [GESTURES[(n // 3 + n % 3) % 5] for n in range(15)]

    def certainty(labels):
        fusion = eded.FusionRecognizer(methods=members).fit(data.clips, labels)
        return fusion.predict_proba(data.clips).max(axis=1).mean()

    assert certainty(shuffled) < 0.4 < 0.8 < certainty(data.labels)


@pytest.mark.parametrize("methods", ["eded", "eded,fusion", "eded,magic"])
def test_it_takes_two_other_methods(gestures, methods):
    result = run("evaluate", gestures, "--method", "fusion", "--methods", methods)
    assert result.exit_code == 2 and "two or more of eded, actoms" in result.stderr


def test_a_model_of_format_1_predicts_as_it_did():
    model = eded.load(Path(__file__).with_name("format-1.eded"))
    assert model.methods[1].encoding == "bag"
    scores = model.scores([gesture_clip(name, seed=77) for name in GESTURES])
    np.testing.assert_allclose(scores.diagonal(), [0.985, 0.672, 0.968, 0.984, 0.963], atol=0.02)


def test_a_model_of_format_1_can_be_saved_again(tmp_path):
    model, clips = eded.load(Path(__file__).with_name("format-1.eded")), [gesture_clip("wave", 77)]
    model.save(tmp_path / "again.eded")
    np.testing.assert_equal(eded.load(tmp_path / "again.eded").scores(clips), model.scores(clips))


def test_the_default_method_can_be_a_member(tmp_path):
    names, members = ["swipe-up", "wave"], [eded.Recognizer(prototypes=16), quick("sparse")]
    clips = [gesture_clip(name, seed) for seed in (0, 1) for name in names]
    eded.FusionRecognizer(methods=members).fit(clips, names * 2).save(tmp_path / "m")
    assert eded.load(tmp_path / "m").predict([gesture_clip(n, 9) for n in names]).tolist() == names


def test_a_clip_that_no_member_can_judge_gets_no_label():
    names = ["swipe-up", "wave"]
    members = [quick("trajectories", descriptors=[name]) for name in ("hof", "mbh")]
    fusion = eded.FusionRecognizer(methods=members).fit([gesture_clip(n, 0) for n in names], names)
    short = gesture_clip("wave", 1)[[0] * 10 + [3, 6]]  # moves only after the last trajectory
    assert fusion.prepare([short])[0].moving_view(fusion.frame_rate)
    assert fusion.predict([short]).tolist() == ["none"]


@pytest.mark.usefixtures("trained_once")
def test_compare_agrees_with_evaluate_and_train(gestures, model_path, empty_cache):
    lines = records("compare", gestures, "--methods", "eded, Actoms", "--groups", "prefix")
    assert not list(empty_cache.iterdir())
    assert empty_cache.stat().st_mode & 0o077 == 0
    assert [line["method"] for line in lines] == ["eded", "actoms"]
    assert lines[0]["model_bytes"] == model_path.stat().st_size
    assert (
        lines[0]["accuracy"] == records("evaluate", gestures, "--groups", "prefix")[0]["accuracy"]
    )
    assert min(line[key] for line in lines for key in ("training_seconds", "frames_per_second")) > 0
    heading, row = run("compare", gestures, "--methods", "actoms").stdout.splitlines()
    assert heading.startswith("method  accuracy") and row.startswith("actoms ")


def test_compare_says_which_methods_stills_rule_out(tmp_path):
    for name, seed in product(("wave", "circle"), (0, 1)):
        (tmp_path / name).mkdir(exist_ok=True)
        Image.fromarray(gesture_clip(name, seed)[0]).save(tmp_path / name / f"{seed}.png")
    result = run("compare", tmp_path, "--methods", "sparse,forest,bayes")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["method", "forest"]
    assert result.exit_code == 1 and "0.png: a still, so leaving out sparse, bayes" in result.stderr


def test_compare_names_a_bad_clip_once(gestures, tmp_path):
    data = shutil.copytree(gestures, tmp_path / "data")
    (bad := data / "wave" / "person1_bad.mp4").write_text("text")
    result = run("compare", data)
    assert (result.exit_code, result.stdout, result.stderr.count(str(bad))) == (1, "", 1)
    assert_fails(run("compare", gestures, "--folds", 9), (gestures / "wave", "9 folds need"))
