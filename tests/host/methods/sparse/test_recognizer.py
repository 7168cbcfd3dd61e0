from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import eded
from eded import EdedError, EdedWarning, SparseRecognizer
from eded.host.archive import read_archive, write_archive
from eded.host.video.gestures import GESTURES, gesture_clip
from tests.host.commands.running import records
from tests.host.methods.sparse.clips import SMALL, clip, fitted, stored, training_set

PINNED = Path(__file__).with_name("format-1.eded")
PINNED_3 = PINNED.with_name("format-3.eded")
UNSEEN = (7, 8)
STILL = np.repeat(clip("wave", 0)[:1], 12, axis=0)


def test_weizmann_with_each_actor_left_out(real_data):
    how = ["--groups", "prefix", "--method", "sparse", "--jobs", 1]
    assert records("evaluate", real_data / "weizmann", *how)[0]["accuracy"] >= 0.97


@pytest.mark.parametrize(
    "parameters",
    [{}, {"rule": "share"}, {"atoms": 2}, {"features": "eded"}, {"features": "trajectories"}],
)
def test_unseen_people_are_recognised_and_left_stays_apart_from_right(parameters, tmp_path):
    names = ["swipe-left", "swipe-right", "swipe-up", "wave"]
    recognizer = fitted(names, **parameters)
    recognizer.save(tmp_path / "model.eded")
    clips, labels = training_set(names, UNSEEN)
    assert recognizer.handed_.tolist() == names
    assert eded.load(tmp_path / "model.eded").predict(clips).tolist() == labels


def test_a_class_is_recognised_in_a_mirror_unless_that_is_turned_off():
    names, image = ["swipe-left", "swipe-up"], [clip("swipe-right", 7)]
    mirrored, plain = (fitted(names, mirror=mirror).scores(image)[0] for mirror in (True, False))
    assert mirrored[0] > 0.9 > plain[0]


@pytest.mark.parametrize("people", [(0,), (0, 1, 2)])
@pytest.mark.parametrize("features", ["bank", "eded", "trajectories"])
def test_a_loaded_model_learns_a_class_and_leaves_the_others_alone(features, people, tmp_path):
    known = ["swipe-left", "swipe-up", "wave"]
    fitted(known, people, features=features, mirror=True).save(tmp_path / "model.eded")
    recognizer = eded.load(tmp_path / "model.eded").set_params(mirror="auto")
    before = stored(recognizer)
    assert not len(recognizer.handed_)
    recognizer.partial_fit(*training_set(["swipe-right"], people))
    assert recognizer.handed_.tolist() == ["swipe-left", "swipe-right"]
    assert before.items() < stored(recognizer).items()
    assert recognizer.classes_.tolist() == sorted([*known, "swipe-right"])
    clips, labels = training_set(recognizer.classes_.tolist(), UNSEEN)
    assert recognizer.predict(clips).tolist() == labels


def test_more_clips_change_only_their_own_class_and_grow_it_up_to_the_limit():
    recognizer = SparseRecognizer(**SMALL, atoms=3).partial_fit(
        *training_set(["circle", "wave"], [0, 1])
    )
    before, unseen = stored(recognizer), [clip("wave", 7)]
    recognizer.partial_fit(*training_set(["wave"], [2, 7, 8]))
    wave = recognizer.dictionaries_["wave"]
    assert stored(recognizer)["circle"] == before["circle"]
    assert (len(wave.atoms), wave.clips) == (3, 5)
    assert recognizer.predict(unseen).tolist() == ["wave"]


def test_integer_labels_and_one_clip_a_class():
    recognizer = SparseRecognizer(**SMALL).fit([clip("swipe-up", 0), clip("swipe-left", 0)], [9, 4])
    recognizer.partial_fit([clip("wave", 0)], np.array([6]))
    clips, _ = training_set(["swipe-left", "wave", "swipe-up"], [0])
    assert recognizer.predict(clips).tolist() == [4, 6, 9]


@pytest.mark.parametrize("features", ["bank", "eded"])
def test_motionless_clips_of_none_can_come_first_or_later(features):
    clips, labels = training_set(["swipe-up", "wave"])
    first = SparseRecognizer(**SMALL, features=features).fit([*clips, STILL], [*labels, "none"])
    later = fitted(["swipe-up", "wave"], features=features).partial_fit([STILL] * 2, ["none"] * 2)
    for recognizer in (first, later):
        assert recognizer.predict([STILL, clip("wave", 7)]).tolist() == ["none", "wave"]


def test_a_refused_addition_leaves_the_model_as_it_was():
    recognizer = fitted(["circle", "wave"])
    model, moving = recognizer.model_, clip("swipe-up", 0)
    for clips, labels, fault in [
        ([], [], "0 clips"),
        ([moving], ["a", "b"], "1 clips and 2 labels"),
        ([moving], [3], "all integers or all strings"),
        ([STILL], ["rest"], "class rest: no motion"),
        ([moving[:3]], ["up"], "too few frames"),
    ]:
        with pytest.raises(EdedError, match=fault):
            recognizer.partial_fit(clips, labels)
    with pytest.raises(ValueError, match="features cannot change"):
        recognizer.set_params(features="eded").partial_fit([moving], ["up"])
    assert recognizer.model_ is model


def test_a_motionless_clip_is_left_out_of_an_addition():
    recognizer = fitted(["circle", "wave"])
    with pytest.warns(EdedWarning, match="no motion"):
        recognizer.partial_fit([STILL, clip("swipe-up", 0)], ["up", "up"])
    assert recognizer.dictionaries_["up"].clips == 1


@pytest.mark.parametrize(
    ("size", "frames"), [((32, 32), 7), ((33, 47), 8), ((641, 359), 9), ((240, 48), 12)]
)
def test_any_size_and_length_of_clip(size, frames):
    names = ["swipe-left", "swipe-up"]
    clips = [gesture_clip(name, 0, frames=frames, size=size) for name in names]
    assert SparseRecognizer(**SMALL).fit(clips, names).predict(clips).tolist() == names


def test_an_action_is_found_between_still_stretches():
    action = clip("swipe-up", 7)
    video = np.concatenate([action[:1].repeat(25, 0), action, action[-1:].repeat(25, 0)])
    (event,) = fitted(["swipe-left", "swipe-up", "wave"]).detect(video)
    assert event.label == "swipe-up"
    assert (event.start, event.end) == pytest.approx((1.0, 1.8), abs=0.25)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("features", "hog"), ("rule", "vote"), ("templates", 1), ("prototypes", 10**6)],
        *[("words", 3), ("atoms", 0), ("atoms", 2.5), ("sparsity", 0.0), ("sparsity", np.nan)],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        SparseRecognizer(**{name: value}).fit(*training_set(["circle", "wave"]))


@pytest.mark.parametrize("pinned", [PINNED, PINNED_3])
def test_each_damaged_array_is_refused(pinned, tmp_path):
    archive, path = read_archive(pinned), tmp_path / "model.eded"
    for name, array in archive.arrays.items():
        for damaged in (array[..., 1:], array.astype(float), np.full(array.shape, 1e30, "f4")):
            write_archive(path, replace(archive, arrays={**archive.arrays, name: damaged}))
            with pytest.raises(EdedError, match="the model file is damaged"):
                eded.load(path)


def test_a_model_of_format_1_predicts_as_it_did_and_can_be_extended():
    recognizer = eded.load(PINNED)
    clips, labels = training_set(GESTURES[1:], [7])
    assert recognizer.predict(clips).tolist() == labels
    logs = np.log(recognizer.scores([clip("wave", 7), clip("circle", 7)]))
    assert logs == pytest.approx(
        np.array([[-9.59, -11.78, -11.51, -0.0], [-4.94, -0.19, -1.84, -4.72]]), abs=0.1
    )
    circles, names = training_set(["circle"])
    recognizer.partial_fit(circles, names)
    assert recognizer.predict(circles + clips).tolist() == names + labels


def test_a_model_of_format_3_gives_its_scores():
    logs = np.log(eded.load(PINNED_3).scores([clip("wave", 7), clip("circle", 7)]))
    assert logs == pytest.approx(np.array([[-12.34, -12.73, -0.0], [-1.15, -0.48, -2.73]]), abs=0.1)
