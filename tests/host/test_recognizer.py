"""The estimator, as Python's users meet it."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

import eded
from eded.host.video import write_video
from eded.host.video.gestures import GESTURES, gesture_clip

SWIPES = ("swipe-left", "swipe-right")
STILL = np.full((10, 120, 160), 90, np.uint8)
clip_of = cache(gesture_clip)


def examples(seeds, names=GESTURES):
    return [clip_of(name, seed) for seed in seeds for name in names], [*names] * len(seeds)


def saved(recognizer, path):
    recognizer.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("names", [GESTURES, SWIPES])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_mirroring_leaves_handed_classes_apart(names, count):
    recognizer = eded.Recognizer().fit(*examples(range(count), names))
    assert tuple(recognizer.handed_) == (SWIPES if count == 1 else names)
    assert recognizer.score(*examples(range(3, 7), names)) == 1


def test_a_mirrored_class_seen_one_way_is_recognised_the_other_way():
    names = ("swipe-left", "swipe-up", "wave")
    recognizer = eded.Recognizer(mirror=True).fit(*examples(range(3), names))
    assert set(recognizer.predict(examples(range(3, 7), ["swipe-right"])[0])) == {"swipe-left"}


def test_a_grid_search_takes_numpys_scalars():
    clips, labels = examples(range(4), SWIPES)
    recognizer = eded.Recognizer(prototypes=32, seed=3)
    search = GridSearchCV(recognizer, {"edge_threshold": np.array([255, 32])}, cv=2, refit=False)
    assert search.fit(recognizer.prepare(clips), labels).best_score_ == 1


@pytest.mark.parametrize("labels", [[7, -2], np.array([7, -2]), ["7", "é 2"]])
def test_labels_and_settings_survive_saving(tmp_path, labels):
    clips, _ = examples([0], SWIPES)
    recognizer = eded.Recognizer(width=96, background="ded", stabilise=False, rate=12.5)
    recognizer.fit(clips, labels).save(tmp_path / "m")
    loaded = eded.load(tmp_path / "m")
    assert loaded.predict(clips).tolist() == list(labels)
    chosen = {"edge_threshold": 32, "change_threshold": 8, "min_patch_bits": 24}
    assert loaded.get_params() == recognizer.get_params() | chosen
    assert loaded.scores(clips).shape == (2, 2)
    assert (loaded.scores(clips) == recognizer.scores(recognizer.prepare(clips))).all()


def test_the_seed_decides_the_model_and_threads_do_not(tmp_path):
    one, three, other = (
        saved(eded.Recognizer(**how).fit(*examples(range(2))), tmp_path / "m")
        for how in ({"jobs": 1}, {"jobs": 3}, {"seed": 1})
    )
    assert one == three != other


@pytest.mark.parametrize("prototypes", [1, 3])
def test_fewer_prototypes_than_classes(prototypes):
    recognizer = eded.Recognizer(prototypes=prototypes).fit(*examples(range(2)))
    assert recognizer.model_.parameters.weights.shape == (5, 3, prototypes)


def test_a_class_with_only_slight_motion_is_learned():
    speck = STILL.copy()
    for time, frame in enumerate(speck):
        frame[60:62, 60 + time : 62 + time] = 255
    clips, labels = [speck, clip_of("wave", 0)], ["speck", "wave"]
    assert eded.Recognizer(min_patch_bits=4).fit(clips, labels).score(clips, labels) == 1


@pytest.mark.parametrize(
    ("rates", "expected"),
    [((15, 24, 60), 24), ((50, 50, 30), 25), ((Fraction(60000, 1001),) * 3, Fraction(30000, 1001))],
)
def test_the_rate_follows_the_clips(tmp_path, rates, expected):
    paths = [tmp_path / f"{name}.mp4" for name in GESTURES[:3]]
    for path, rate in zip(paths, rates, strict=True):
        write_video(path, clip_of(path.stem, 0), rate)
    assert eded.Recognizer(prototypes=8).fit(paths, GESTURES[:3]).model_.rate == expected


def test_a_still_clip_has_no_label(model_path):
    recognizer, clips = eded.load(model_path), [STILL, clip_of("wave", 5)]
    assert recognizer.predict(clips).tolist() == ["none", "wave"]
    assert recognizer.score(clips, ["wave", "wave"]) == 0.5


def test_a_still_training_clip_is_left_out_with_a_warning(tmp_path):
    clips, labels = examples([0])
    with pytest.warns(eded.EdedWarning, match=r"clips\[5\].*no motion"):
        with_still = eded.Recognizer().fit([*clips, STILL], [*labels, "wave"])
    without = eded.Recognizer().fit(clips, labels)
    assert saved(with_still, tmp_path / "a") == saved(without, tmp_path / "b")


@pytest.mark.parametrize(
    ("clips", "labels", "message"),
    [
        ([STILL, STILL], ["a", "a"], "one class only"),
        ([STILL, STILL], ["a"], "2 clips and 1 labels"),
        ([STILL, STILL], ["a", 1], "all integers or all strings"),
        ([STILL, STILL], ["a", "b"], "class a: no motion.*\nclass b: no motion"),
        ([STILL[:6], STILL / 2], [0, 1], r"clips\[0\].*too few frames.*\nclips\[1\].*uint8"),
        (STILL, [0, 1], "list of clips"),
    ],
)
def test_bad_training_input_is_explained(clips, labels, message):
    with pytest.raises(eded.EdedError, match=message):
        eded.Recognizer().fit(clips, labels)
