from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import eded
from eded import ForestRecognizer, Still
from eded.errors import EdedError
from eded.host.archive import write_archive
from tests.host.methods.forest import videos
from tests.host.methods.forest.videos import SHAPES, WAYS, picture


def pictures(seeds):
    return [Still(picture(shape, s)) for s in seeds for shape in SHAPES], list(SHAPES) * len(seeds)


@pytest.mark.parametrize("decision", ["votes", "svm"])
def test_either_decision_labels_new_clips_and_survives_saving(decision, tmp_path):
    model = ForestRecognizer(decision=decision, words=32).fit(*videos.clips())
    model.save(tmp_path / "model.eded")
    loaded, (clips, labels) = eded.load(tmp_path / "model.eded"), videos.clips([7])
    assert loaded.predict(clips).tolist() == labels
    assert loaded.handed_.tolist() == list(WAYS)
    np.testing.assert_array_equal(loaded.scores(clips), model.scores(clips))
    assert [event.label for event in loaded.detect(clips[2])] == ["rise"]


def test_each_source_of_motion_alone_tells_the_ways_apart(model):
    (clips, labels), scores = videos.clips([7]), [model.scores(videos.in_between()[:1])]
    for motion in "flow", "matches":
        alone = ForestRecognizer(motion=motion).fit(*videos.clips())
        assert alone.predict(clips).tolist() == labels
        scores.append(alone.scores(videos.in_between()[:1]))
    assert len(np.unique(scores, axis=0)) == 3


def test_an_action_seen_one_way_is_known_the_other_way_unless_mirroring_is_off():
    clips, labels = [videos.clip("left", 0), videos.clip("rise", 0)], [4, 9]
    on, off = (ForestRecognizer(mirror=m).fit(clips, labels) for m in ("auto", False))
    other_way = [videos.clip("right", 5)]
    assert on.predict(other_way).tolist() == [4]
    assert on.scores(other_way)[0, 0] > 0.95 > off.scores(other_way)[0, 0]


@pytest.mark.parametrize("decision", ["votes", "svm"])
def test_stills_alone_teach_it_to_label_stills_and_to_find_actors_in_video(decision):
    model = ForestRecognizer(decision=decision, words=32).fit(*pictures(range(4)))
    assert model.from_stills
    assert model.score(*pictures(range(10, 14))) == 1
    for shape in SHAPES:
        assert [event.label for event in model.detect(videos.sliding(shape, 20))] == [shape]


@pytest.mark.parametrize("decision", ["votes", "svm"])
def test_some_classes_may_have_only_stills_and_others_only_videos(decision):
    (stills, shapes), (clips, ways) = pictures(range(4)), videos.clips()
    model = ForestRecognizer(decision=decision, words=64).fit(stills + clips, shapes + ways)
    new = [videos.sliding("ring", 20), picture("cross", 20), *videos.clips([7])[0]]
    assert model.predict(new).tolist() == ["ring", "cross", *WAYS]
    np.testing.assert_allclose(model.scores(new).sum(axis=1), 1)


def test_videos_alone_teach_it_to_label_stills():
    model = ForestRecognizer().fit([videos.sliding(shape, 0) for shape in SHAPES], SHAPES)
    assert model.score(*pictures(range(10, 13))) == 1
    assert model.predict([np.zeros((40, 40), np.uint8)]).tolist() == ["none"]


def test_detect_gives_a_still_its_label_and_the_box_of_its_figure():
    stills, shapes = pictures(range(3))
    model = ForestRecognizer().fit(stills, [s.replace("cross", "none") for s in shapes])
    ring = cv2.resize(picture("ring", 20, x=60), None, fx=4, fy=4)
    (event,) = model.detect(ring)
    assert (event.label, event.start, event.end) == ("ring", 0, 0)
    np.testing.assert_allclose(event.box, cv2.boundingRect((ring < 110).view(np.uint8)), atol=8)
    assert not list(model.detect(picture("cross", 20)))


def test_the_scenery_of_a_still_does_not_outvote_its_figure():
    scenery = videos.texture(0, (80, 300), 160, 183)
    model = ForestRecognizer().fit([picture("ring", 0), scenery], ["ring", "wall"])
    assert model.predict([np.hstack([picture("ring", 5), scenery])]).tolist() == ["ring"]


def test_a_class_without_features_is_named():
    with pytest.raises(EdedError, match=r"^class blank: no features"):
        ForestRecognizer().fit([picture("ring", 0), np.zeros((40, 40), np.uint8)], ["o", "blank"])


@pytest.mark.parametrize("decision", ["votes", "svm"])
def test_the_class_none_gives_no_event_whether_it_moves_or_not(decision):
    left, rise = videos.clip("left", 0), videos.clip("rise", 0)
    model = ForestRecognizer(decision=decision, words=32).fit([left, rise], ["left", "none"])
    assert model.predict([videos.clip("rise", 5)]).tolist() == ["none"]
    assert not list(model.detect(videos.clip("rise", 5)))
    model.fit([left, videos.clip(None, 0)], ["left", "none"])
    assert model.predict([videos.clip("left", 5), videos.clip(None, 5)]).tolist() == [
        "left",
        "none",
    ]


def test_the_model_does_not_grow_with_the_clips():
    def size(copies):
        clips, labels = videos.clips()
        model = ForestRecognizer(vocabulary=1000)
        model.fit(model.prepare(clips) * copies, labels * copies)
        return sum(array.nbytes for array in model.model_.to_archive().arrays.values())

    assert size(10) <= size(1) < 150_000


@pytest.mark.parametrize("size", [(32, 32), (33, 47), (300, 32), (801, 601)])
def test_seven_frames_of_any_size_can_be_learned_from(size):
    source = [videos.clip(way, 0, frames=7) for way in ("left", "rise")]
    clips = [np.array([cv2.resize(frame, size) for frame in clip]) for clip in source]
    model = ForestRecognizer().fit([*clips, *source], ["left", "rise"] * 2)
    assert model.predict(source).tolist() == ["left", "rise"]


@pytest.mark.parametrize(
    "parameters",
    [
        {"decision": "knn"},
        {"vocabulary": 10},
        {"trees": 0},
        {"words": 1},
        {"detectors": ["harris", "sift"]},
        {"detectors": []},
        {"detectors": "harris"},
        {"motion": "sift"},
        {"stabilise": "yes"},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=f"^{next(iter(parameters))} must"):
        ForestRecognizer(**parameters).check_parameters()


def test_any_array_of_the_wrong_shape_or_range_makes_a_damaged_file(tmp_path):
    archive = ForestRecognizer(decision="svm", words=8, vocabulary=1000).fit(*videos.clips())
    archive, path = archive.model_.to_archive(), tmp_path / "damaged.eded"
    for name, array in archive.arrays.items():
        spoiled = [array[:-1], array[None]]
        if array.dtype == np.int32 or (array.dtype == np.uint8 and array.ndim != 2):
            spoiled.append(np.full_like(array, np.iinfo(array.dtype).max))
        for bad in spoiled:
            write_archive(path, replace(archive, arrays={**archive.arrays, name: bad}))
            with pytest.raises(EdedError, match="damaged"):
                eded.load(path)


def test_a_model_of_format_1_predicts_as_it_did():
    model = eded.load(Path(__file__).with_name("format-1.eded"))
    scores = [[0, 0.17, 0, 0, 0.83], [0.368, 0, 0, 0.631, 0]]
    np.testing.assert_allclose(model.scores(videos.in_between()), scores, atol=0.05)
    (event,) = model.detect(videos.clip("left", 7))
    np.testing.assert_allclose(event.box, (14, 36, 43, 25), atol=2)
    assert model.motion == "flow"


def test_a_model_of_format_3_predicts_as_it_did():
    model = eded.load(Path(__file__).with_name("format-3.eded"))
    scores = [[0, 0.282, 0, 0, 0.718], [0.337, 0, 0, 0.663, 0]]
    np.testing.assert_allclose(model.scores(videos.in_between()), scores, atol=0.05)
    assert model.motion == "both"
