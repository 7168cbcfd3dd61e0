"""What every method owes its users and scikit-learn. Each has further tests of its own."""

import pickle
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import eded
from eded.host.features.patches import PatchFeatures
from eded.host.methods import METHODS, create, estimator_class
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.interaction.made import CLASSES, scene, wall, write_classes
from tests.host.methods.quick import quick

pytestmark = pytest.mark.filterwarnings("ignore:.*no person found")

FLAGS = {
    "actoms": {"words": 128},
    "trajectories": {"words": 8},
    "bayes": {"sweeps": 200},
    "fusion": {"methods": ("actoms", "sparse")},
}
# The rest of scikit-learn's checks feed a matrix of numbers, which is no list of clips.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_estimators_unfitted",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]


@cache
def _case(method, gestures):
    """A model from the command, its clips, and a new clip of each class."""
    if method == "interaction":  # hands are no people
        folder, labels = write_classes(gestures.parent / "people", 16, clips=5), list(CLASSES)
        new = [scene(label, 7, 16).frames for label in labels]
    else:
        folder, labels = gestures, list(GESTURES)
        new = [gesture_clip(label, seed=77) for label in labels]
    path, options = gestures.parent / f"{method}.eded", FLAGS.get(method, {})
    flags = [f"--{k}={','.join(v) if type(v) is tuple else v}" for k, v in options.items()]
    records("train", folder, "-o", path, "--method", method, "--jobs", 2, *flags)
    model = eded.load(path)
    return SimpleNamespace(
        method=method,
        options=options,
        data=eded.scan(folder),
        path=path,
        model=model,
        labels=labels,
        new=new,
        prepared=model.prepare(new),
        still=new[0][[0] * 30],
    )


@pytest.fixture(params=METHODS)
def case(request, gestures):
    return _case(request.param, gestures)


@pytest.mark.parametrize("method", METHODS)
def test_scikit_learns_own_checks_pass_and_each_parameter_is_documented(method):
    estimator = create(method)
    for check in CHECKS:
        getattr(estimator_checks, check)(method, clone(estimator))
    assert getattr(eded, type(estimator).__name__) is estimator_class(method)
    assert all(f"\n{name} : " in estimator.__doc__ for name in estimator.get_params())


def test_the_command_python_threads_and_the_cache_agree(case, tmp_path, empty_cache):
    fitted = clone(create(case.method, jobs=1, **case.options))
    fitted.fit(case.data.clips, case.data.labels).save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == case.path.read_bytes()
    assert str(case.data.root).encode() not in case.path.read_bytes()
    assert case.model.handed_.tolist() == case.labels
    scores = case.model.scores(case.new)
    np.testing.assert_array_equal(scores, pickle.loads(pickle.dumps(fitted)).scores(case.prepared))
    assert np.mean(case.model.classes_[scores.argmax(axis=1)] == case.labels) >= 0.8
    case.model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == case.path.read_bytes()


def test_scikit_learns_metrics_take_its_answers(case):
    probabilities = case.model.predict_proba(case.prepared)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    said = case.model.predict([*case.prepared, case.still])
    assert said.tolist() == [*case.model.classes_[probabilities.argmax(axis=1)], "none"]
    report = classification_report([*case.labels, "none"], said, output_dict=True, zero_division=0)
    assert report["none"]["recall"] == 1
    assert get_scorer("roc_auc_ovr")(case.model, case.prepared, case.labels) > 0.9


@pytest.mark.usefixtures("trained_once")
def test_it_can_be_calibrated_and_feed_a_pipeline(case):
    two = [n for n, label in enumerate(case.data.labels) if label in case.labels[-2:]]
    estimator, labels = quick(case.method), [case.data.labels[n] for n in two]
    clips, new = estimator.prepare([case.data.clips[n] for n in two]), case.prepared[-2:]
    pipeline = make_pipeline(clone(estimator), LogisticRegression()).fit(clips, labels)
    assert pipeline[0].transform(new).shape == (2, 2)
    assert pipeline.predict(new).tolist() == case.labels[-2:]
    calibrated = CalibratedClassifierCV(estimator, cv=3).fit(clips, labels)
    assert calibrated.predict(new).tolist() == case.labels[-2:]


def test_colour_arrays_and_lists_of_frames_are_clips(case):
    grey = case.new[0][:10] if case.new[0].ndim == 3 else case.new[0][:10, ..., 1]
    colour = np.stack([grey] * 3, axis=-1)
    wanted, *others = case.model.scores([grey, colour, list(grey), list(colour)])
    np.testing.assert_array_equal(others, [wanted] * 3)
    with pytest.raises(eded.EdedError, match="pictures of one size"):
        case.model.predict([[grey[0], grey[1, :40]]])
    with pytest.raises(eded.EdedError, match="list of clips"):
        case.model.predict(colour)


def test_a_bad_clip_is_named_and_a_still_one_gets_no_label(case, tmp_path):
    write_video(still := tmp_path / "still.mp4", case.still, 25)
    write_video(short := tmp_path / "short.mp4", case.new[0][:4], 25)
    (text := tmp_path / "text.mp4").write_text("not a video")
    result = run("predict", case.path, short, still, text)
    assert_fails(result, (short, "too few frames"), (text, "not a video"))
    assert result.stdout == f"{still}: no motion\n"
    if case.method != "eded":
        result = run("predict", case.path, still, "--backend", "sim")
        assert_fails(result, (case.path, "only on the CPU"))
    if not case.model.takes_stills:
        with pytest.raises(eded.EdedError, match=r"array image: the method \w+ needs video"):
            create(case.method).fit([eded.Still(case.still[0])] * 2, ["a", "b"])


def test_clips_of_any_shape_are_scored(case):
    for frames, height, width in (7, 32, 32), (9, 33, 301), (8, 700, 45), (7, 3, 5):
        rows = np.arange(height) * case.new[0].shape[1] // height
        columns = np.arange(width) * case.new[0].shape[2] // width
        clip = case.new[0][:frames, rows[:, None], columns]
        assert case.model.predict_proba([clip]).sum() == pytest.approx(1)


def test_an_action_is_found_between_still_stretches(case, tmp_path):
    label, action = "swipe-up", gesture_clip("swipe-up", seed=5)
    if case.method == "interaction":
        label, action = "low", scene("low", 6, 32).frames[..., 1]
    noise = np.random.default_rng(0).integers(0, 3, (50, *action.shape[1:]), np.uint8)
    before, after = action[0].clip(0, 250) + noise, action[-1].clip(0, 250) + noise
    write_video(video := tmp_path / "v.mp4", [*before, *action, *after], 25)
    events = records("detect", case.path, video)
    assert max(events, key=lambda event: event["end"] - event["start"])["label"] == label
    assert all(1.5 < event["start"] < event["end"] < 2.5 + len(action) / 25 for event in events)
    assert not list(case.model.detect(before))
    watched = case.model.watch([((n / 25, frame) for n, frame in enumerate(action))])
    assert label in {event.label for event in watched}


def test_one_clip_a_class_integer_labels_groups_and_none(case):
    parameters = quick(case.method).get_params()
    whole = {name: np.int64(value) for name, value in parameters.items() if type(value) is int}
    one, other = case.prepared[0], case.prepared[-2 if case.method != "interaction" else 1]
    fitted = quick(case.method, **whole).fit([one, other], [7, 3], groups=["anna", "bo"])
    fitted.model_.to_archive()
    assert fitted.predict([other, one, case.still]).tolist() == [3, 7, -1]
    with pytest.raises(eded.EdedError, match="2 clips and 1 groups"):
        fitted.fit([one, other], [7, 3], groups=["anna"])
    fitted.fit([one, case.still], ["go", "none"])
    assert fitted.predict([case.still, one]).tolist() == ["none", "go"]


def test_a_motionless_class_none_takes_no_actions_clips(case):
    still, random = case.still.clip(0, 250), np.random.default_rng(0)
    if case.method == "interaction":  # it goes by looks, so a frozen action is that action
        still = wall(random).astype(np.uint8)[None].repeat(30, axis=0)
    idle = [still, still // 2, still + random.integers(0, 4, still.shape, np.uint8)]
    fitted = create(case.method, **case.options)
    found = fitted.fit([*case.data.clips, *idle], [*case.data.labels, *["none"] * 3]).predict(
        case.prepared
    )
    assert np.mean(found == case.labels) >= 0.8 and "none" not in found


def test_watch_says_what_it_takes(case):
    frames = gesture_clip("wave", 0)
    pairs = [(n / 25, frame) for n, frame in enumerate(frames)]
    for wrong in (frames, [frames], [list(frames)], [frames[:, :2]], pairs):
        with pytest.raises(eded.EdedError, match=r"\(seconds, frame\) pairs"):
            list(case.model.watch(wrong))
    for odd in (frames[0] / 255, frames[0, :40], np.dstack([frames[0]] * 3)):
        with pytest.raises(eded.EdedError, match="expected uint8 arrays"):
            list(case.model.watch([[*pairs[:3], (0.12, odd)]]))


def test_groups_say_whose_habits_are_not_to_be_trusted():
    """Two people each swipe one way only, and opposite ways."""
    names = ["swipe-left"] * 5 + ["swipe-right", "swipe-up"]
    clips = [
        gesture_clip(name, seed, size=(128, 96)) for seed, name in enumerate(names + names[:4])
    ]
    labels = ["up" if name == "swipe-up" else "across" for name in names + names[:4]]
    people = ["bo" if name == "swipe-right" else "anna" for name in names + names[:4]]
    assert quick("actoms").fit(clips, labels).handed_.tolist() == ["across", "up"]
    assert quick("actoms").fit(clips, labels, groups=people).handed_.tolist() == []


def test_clips_may_come_from_an_iterator_and_an_extractor_need_not_be_hashable():
    patches, labels = PatchFeatures(), ["wave", "swipe-up"]
    features = SimpleNamespace(extract=patches.extract, mirror=patches.mirror)
    clips = (gesture_clip(label, 0, size=(96, 72)) for label in labels)
    scores = quick("actoms", features=features).fit_transform(clips, labels)
    assert scores.argmax(axis=1).tolist() == [1, 0]


def test_a_bad_number_of_words_is_told_the_range_of_its_encoding(gestures, tmp_path):
    result = run("train", gestures, "-o", tmp_path / "m", "--method", "trajectories", "--words", 3)
    assert "'--words': words must be a multiple of 2 from 2 to 512" in result.stderr
