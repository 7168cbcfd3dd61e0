import json
import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import eded
from eded.host.archive import read_archive, write_archive
from eded.host.dataset import scan
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.interaction.made import CLASSES, overlap, portrait, scene

PINNED = {version: Path(__file__).with_name(f"format-{version}.eded") for version in (1, 3)}
CUES = ("scene", "pose", "object", "relation", "interaction", "track")
PINNED_VOTES = {1: (0.01, 0.99, 0.04, 0.26, 0.27, -0.06), 3: (-0.11, 1.02, 0.24, 0.55, 0.58, -0.06)}


def detected(model, picture, path, **saving):
    Image.fromarray(picture).save(path, **saving)
    return records("detect", model, path)


@pytest.mark.parametrize("label", CLASSES)
def test_a_new_still_gets_its_label_person_and_object(still_model, tmp_path, label):
    made, copy = scene(label, 7), tmp_path / "copy.png"
    path = made.save(tmp_path)
    (event,) = records("detect", still_model, path, "--annotate", copy)
    assert event["label"] == records("predict", still_model, path)[0]["label"] == label
    assert overlap(event["box"], made.person[0]) > 0.5
    assert overlap(event["object"], made.thing[0]) > 0.5
    x, y, *_ = event["object"]
    assert Image.open(copy).getpixel((x + 5, y)) == (255, 60, 200)


def test_a_rotated_photograph_is_read_upright(still_model, tmp_path):
    picture, exif = scene("high", 7).frames[0], Image.Exif()
    exif[0x0112] = 6
    (upright,) = detected(still_model, picture, tmp_path / "a.jpg", quality=95)
    (turned,) = detected(still_model, np.rot90(picture), tmp_path / "b.jpg", quality=95, exif=exif)
    assert turned["label"] == "high"
    assert (
        overlap([upright["box"], upright["object"]], [turned["box"], turned["object"]]).min() > 0.7
    )


def test_what_lies_under_transparent_pixels_is_not_seen(still_model, tmp_path):
    picture = scene("high", 7).frames[0]
    cover, white = np.full((240, 320), 255, np.uint8), picture.copy()
    cover[:, :50], white[:, :50] = 0, 255
    layered = detected(still_model, np.dstack([picture, cover]), tmp_path / "a.png")
    assert layered == detected(still_model, white, tmp_path / "b.png") != []


def test_grey_levels_are_the_same_in_a_file_of_8_or_16_bits_or_an_array(still_model, tmp_path):
    made = scene("low", 7)
    grey = cv2.cvtColor(made.frames[0], cv2.COLOR_RGB2GRAY)
    (event,) = detected(still_model, grey, tmp_path / "a.png")
    (deep,) = detected(still_model, grey * np.uint16(257), tmp_path / "b.png")
    (own,) = eded.load(still_model).detect(grey)
    assert overlap(event["box"], made.person[0]) > 0.5
    assert (own.label, list(own.box)) == (event["label"], event["box"])
    assert overlap(deep["box"], event["box"]) > 0.9


def test_of_several_people_the_one_with_the_object_is_given(still_model, tmp_path):
    made = scene("high", 7)
    bystander = np.full((240, 180, 3), 180, np.uint8)
    bystander[:, :170] = portrait(170, 240)[:, ::-1]
    (event,) = detected(still_model, np.hstack([bystander, made.frames[0]]), tmp_path / "two.png")
    shift = np.array([180, 0, 0, 0])
    assert overlap(event["object"], made.thing[0] + shift) > 0.5
    assert overlap(event["box"], made.person[0] + shift) > 0.5


def test_a_still_with_no_person_is_labelled_with_a_warning_that_names_it(still_model, tmp_path):
    path = scene("low", 7, person=False).save(tmp_path)
    result = run("predict", still_model, path)
    assert (result.exit_code, result.stdout) == (0, f"{path}: low\n")
    assert result.stderr == f"{path}: no person found; judged by its scene and objects alone\n"


def test_the_detector_from_tubes_finds_its_object_in_stills(video_model, tmp_path):
    for label in CLASSES:
        made = scene(label, 9, person=False)
        result = run("detect", video_model, path := made.save(tmp_path), "--json")
        assert "no person found" in result.stderr
        (event,) = map(json.loads, result.stdout.splitlines())
        assert (event["label"], event["track"][0]["person"]) == (label, None)
        assert overlap(event["object"], made.thing[0]) > 0.5
        best, other = eded.load(video_model).find_objects(path)
        assert (best.label, list(best.box)) == (label, event["object"])
        assert best.score > 0.5 > other.score


@pytest.mark.parametrize("shape", [(32, 32), (33, 901, 3), (1201, 35)])
def test_a_blank_picture_of_any_shape_has_no_person_and_no_object(still_model, shape):
    with pytest.warns(eded.EdedWarning, match="no person found"):
        assert not list(eded.load(still_model).detect(eded.Still(np.full(shape, 90, np.uint8))))


def test_the_copy_of_a_still_must_be_an_image(still_model, stills, tmp_path):
    result = run("detect", still_model, stills / "low/p0_low.jpg", "--annotate", tmp_path / "a.mp4")
    assert_fails(result, (tmp_path / "a.mp4", "is an image"))


def test_the_report_shows_each_object_and_where_it_lies(stills, tmp_path):
    records("evaluate", stills, "--method", "interaction", "--report", tmp_path / "r.html")
    _, *parts = (tmp_path / "r.html").read_text().split('<section id="objects">')[1].split("<h3>")
    for label, part in zip(CLASSES, parts, strict=True):
        places = np.array(re.findall(r'<circle cx="(.*?)" cy="(.*?)"', part), float)
        assert part.startswith(f"<bdi>{label}<") and part.count("<img") == 2 * len(places) == 4
        assert (np.sign(places) == (1, np.sign(CLASSES[label][1]))).all()
        assert f"lies {label}, to the side" in part


def test_one_still_a_class_with_integer_labels_is_enough(stills):
    clips = [stills / "high/p0_high.jpg", stills / "low/p1_low.jpg"]
    assert eded.InteractionRecognizer().fit(clips, [5, 2]).predict(clips).tolist() == [5, 2]


def test_the_class_none_gives_no_event(stills):
    clips = scan(stills, stills=True).clips
    model = eded.InteractionRecognizer().fit(clips, ["high"] * 3 + ["none"] * 3)
    assert [len(list(model.detect(clip))) for clip in clips[2:4]] == [1, 0]
    assert [found.label for found in model.find_objects(clips[0])] == ["high"]


@pytest.mark.parametrize(
    "option", [("--cues", "smell"), ("--key-rate", "0"), ("--key-rate", "nan")]
)
def test_a_bad_option_is_refused(stills, tmp_path, option):
    result = run("train", stills, "-o", tmp_path / "m", "--method", "interaction", *option)
    assert result.exit_code == 2 and option[0][2:].replace("-", "_") in result.stderr


def test_cues_of_video_cannot_be_learned_from_stills(stills, tmp_path):
    result = run(
        "train", stills, "-o", tmp_path / "m", "--method", "interaction", "--cues", "track"
    )
    assert_fails(result, ("cues", "video of every class"))


@pytest.mark.parametrize("version", PINNED)
def test_a_pinned_model_predicts_as_it_did(version):
    model, clip = eded.load(PINNED[version]), scene("high", 9, 16).frames[..., 1]
    votes = {cue: own[0] - own[1] for cue, own in model.cue_scores(clip).items()}
    assert votes == pytest.approx(dict(zip(CUES, PINNED_VOTES[version], strict=True)), abs=0.15)
    (event,) = model.detect(eded.Still(scene("low", 9).frames[0]))
    assert event.label == "low"
    assert overlap(event.object_box, scene("low", 9).thing[0]) > 0.5


def test_a_model_cannot_claim_the_other_kind_of_candidate(tmp_path):
    whole = read_archive(PINNED[3])
    whole.settings["learned"]["regions"] = False
    write_archive(path := tmp_path / "m.eded", whole)
    with pytest.raises(eded.EdedError, match="damaged"):
        eded.load(path)


@pytest.mark.parametrize("version", PINNED)
def test_any_array_of_the_wrong_shape_is_refused(tmp_path, version):
    whole = read_archive(PINNED[version])
    for name, array in whole.arrays.items():
        arrays = {**whole.arrays, name: array[..., 1:]}
        write_archive(path := tmp_path / "m.eded", replace(whole, arrays=arrays))
        with pytest.raises(eded.EdedError, match="damaged"):
            eded.load(path)
