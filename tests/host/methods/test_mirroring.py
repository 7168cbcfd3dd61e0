"""Every method that mirrors does so by one rule, and remembers what it decided."""

from functools import cache

import cv2
import numpy as np
import pytest

import eded
from eded.host.dataset import scan
from eded.host.methods import METHODS, create
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import run
from tests.host.methods.quick import quick

MIRRORING = [name for name in METHODS if "mirror" in create(name).get_params()]
every_method = pytest.mark.parametrize("method", MIRRORING)


@cache
def clip(name, person):
    if name == "anticlockwise":
        return clip("circle", person + 100)[..., ::-1].copy()
    return gesture_clip(name, person, frames=24, size=(128, 96))


def fit(method, classes, people=2, **parameters):
    """`classes` gives each label's gestures. Every clip is by another person."""
    shown = [(label, name) for label, names in classes.items() for name in names] * people
    clips = [clip(name, person) for person, (_, name) in enumerate(shown)]
    return quick(method, **parameters).fit(clips, [label for label, _ in shown])


def each_alone(*names):
    return {name: [name] for name in names}


def handed(fitted, folder):
    fitted.save(folder / "model.eded")
    assert eded.load(folder / "model.eded").handed_.tolist() == fitted.handed_.tolist()
    return fitted.handed_.tolist()


@every_method
def test_a_mirrored_copy_does_not_contradict_an_example_of_none(method, tmp_path):
    classes = {"none": ["swipe-left", "swipe-up"], "go": ["swipe-right"]}
    # A class that goes both ways makes mirroring worth while for the rest.
    fitted = fit(method, classes | {"turn": ["circle", "anticlockwise"]}, people=3)
    assert {"go", "none"} <= set(handed(fitted, tmp_path))
    new = [clip(name, person) for name in ("swipe-left", "swipe-right") for person in (50, 51)]
    assert fitted.predict(new).tolist() == ["none", "none", "go", "go"]


@every_method
def test_actions_that_all_do_one_way_are_not_mirrored(method, tmp_path):
    fitted = fit(method, each_alone("swipe-left", "swipe-up"))
    assert handed(fitted, tmp_path) == ["swipe-left", "swipe-up"]


@every_method
def test_actions_that_go_both_ways_are_mirrored(method, tmp_path):
    fitted = fit(method, {"across": ["swipe-left", "swipe-right"], "up": ["swipe-up"]})
    assert handed(fitted, tmp_path) == []


@every_method
def test_with_one_clip_a_class_only_true_pairs_are_kept_apart(method, tmp_path):
    paired = ["anticlockwise", "circle", "swipe-left", "swipe-right"]
    fitted = fit(method, each_alone(*paired, "swipe-up", "wave"), people=1)
    assert handed(fitted, tmp_path) == paired


@every_method
def test_the_user_has_the_last_word(method, tmp_path):
    swipes, unpaired = each_alone("swipe-left", "swipe-right"), each_alone("swipe-left", "swipe-up")
    assert handed(fit(method, swipes, people=1, mirror=True), tmp_path) == []
    assert handed(fit(method, unpaired, people=1, mirror=False), tmp_path) == list(unpaired)


def test_among_mirrored_classes_one_is_spared_whose_image_is_a_part_of_none(tmp_path):
    classes = {"none": ["anticlockwise", "wave", "swipe-up"], "turn": ["circle"]}
    fitted = fit("eded", classes | {"across": ["swipe-left", "swipe-right"]}, people=4)
    assert handed(fitted, tmp_path) == ["none", "turn"]


@pytest.mark.parametrize(("mirror", "wanted"), [("auto", ["left", "right"]), (True, [])])
def test_stills_are_mirrored_only_on_request(mirror, wanted, tmp_path):
    picture = cv2.arrowedLine(np.full((120, 160), 40, np.uint8), (110, 90), (40, 30), 220, 9)
    stills = [picture, picture[:, ::-1].copy()]
    fitted = eded.ForestRecognizer(mirror=mirror).fit(stills, ["left", "right"])
    assert handed(fitted, tmp_path) == wanted


def test_train_says_when_it_mirrored_nothing(gestures, tmp_path):
    result = run("train", gestures, "-o", tmp_path / "model.eded")
    assert "Left and right matter for every class" in result.stdout


def test_no_single_weizmann_actor_gives_a_false_pair(real_data):
    data = scan(real_data / "weizmann")
    for actor in set(data.groups):
        own = [n for n, group in enumerate(data.groups) if group == actor]
        fitted = eded.Recognizer(prototypes=16, augment=False).fit(
            [data.clips[n] for n in own], [data.labels[n] for n in own]
        )
        assert not len(fitted.handed_), actor
