"""`BayesRecognizer`, as users call it."""

import pickle
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import eded
from eded import BayesRecognizer, EdedError
from eded.host.archive import read_archive, write_archive
from eded.host.dataset import scan
from eded.host.evaluation import evaluate
from tests.host.methods.bayes import videos
from tests.host.methods.bayes.videos import QUICK, SIDE, blank, paste, path

PINNED = Path(__file__).with_name("format-1.eded")
PINNED_3 = PINNED.with_name("format-3.eded")


@pytest.fixture(scope="module")
def trained():
    return BayesRecognizer(**QUICK).fit(*videos.clips(range(3), distracted=True))


def saved(recognizer, folder):
    recognizer.save(folder / "model.eded")
    return (folder / "model.eded").read_bytes()


def timed(frames):
    return [((n / 25, frame) for n, frame in enumerate(frames))]


def test_weizmann_reaches_93_percent(real_data):
    result = evaluate(BayesRecognizer(jobs=1), scan(real_data / "weizmann"), by_group=True)
    assert result.accuracy >= 0.93


def test_the_actions_points_are_selected_and_the_distractors_are_not(trained):
    for clip, label in zip(*videos.clips([7], distracted=True), strict=True):
        points = trained.points(clip)
        on_actor = points.places[:, 0] < 100
        assert on_actor.mean() < 0.7
        assert on_actor[points.selected].mean() > 0.95
        assert trained.classes_[points.chances.sum(axis=0).argmax()] == label
        assert trained.predict([clip]) == [label]


@pytest.mark.parametrize(
    ("mirror", "handed"), [("auto", ["left", "right"]), (True, []), (False, list(videos.WAYS))]
)
def test_classes_that_mirror_each_other_are_found(mirror, handed):
    fitted = BayesRecognizer(mirror=mirror, **QUICK).fit(*videos.clips([0]))
    assert fitted.handed_.tolist() == handed


def test_one_short_clip_a_class_with_integer_labels():
    clips = [videos.perform(way, 0)[:7] for way in ("up", "left")]
    recognizer = BayesRecognizer(jobs=1).fit(clips, [5, 2])
    assert recognizer.predict([videos.perform("left", 1), videos.perform("up", 1)]).tolist() == [
        2,
        5,
    ]


def test_one_action_against_a_motionless_none():
    recognizer = BayesRecognizer(**QUICK).fit([videos.perform("up", 0), blank(9)], ["up", "none"])
    assert recognizer.predict([blank(9), videos.perform("up", 1)]).tolist() == ["none", "up"]
    assert [event.label for event in recognizer.detect(videos.perform("up", 1))] == ["up"]


def test_motion_of_the_class_none_is_no_event():
    clips, labels = videos.clips(range(2))
    recognizer = BayesRecognizer(**QUICK).fit(clips, [n.replace("up", "none") for n in labels])
    assert recognizer.predict([videos.perform("up", 5)]) == ["none"]
    assert not list(recognizer.detect(videos.perform("up", 5)))


def test_a_class_with_no_points_is_named():
    ramp = np.linspace(0, 20, 160)  # an even fade would be a change of light, not motion
    fading = blank(9) + (np.arange(9)[:, None, None] * ramp).astype(np.uint8)
    with pytest.raises(EdedError, match=r"^class fade: no interest points"):
        BayesRecognizer(**QUICK).fit([videos.perform("up", 0), fading], ["up", "fade"])


@pytest.mark.parametrize(
    "bad", [{"words": 3}, {"kernels": 0}, {"sweeps": 5}, {"action_share": 1.0}, {"unlabelled": 3}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        BayesRecognizer(**bad).check_parameters()


def test_unlabelled_clips_join_and_survive_cloning(tmp_path):
    labelled, (others, truth) = videos.clips([0]), videos.clips([1, 2])
    recognizer = BayesRecognizer(unlabelled=[*others, blank(9)], **QUICK)
    joined = saved(clone(recognizer).set_params(jobs=2).fit(*labelled), tmp_path)
    assert joined == saved(recognizer.fit(*labelled), tmp_path)
    assert eded.load(tmp_path / "model.eded").unlabelled is None
    assert joined != saved(BayesRecognizer(**QUICK).fit(*labelled), tmp_path)
    assert recognizer.predict(others).tolist() == truth


def test_a_fold_leaves_out_the_unlabelled_copies_of_its_scored_clips(tmp_path):
    clips, labels = videos.clips([0, 1])
    leaky = BayesRecognizer(unlabelled=[clip.copy() for clip in clips[3:]], **QUICK)
    with pytest.warns(eded.EdedWarning, match="left out whenever"):
        prepared = [pickle.loads(pickle.dumps(clip)) for clip in leaky.prepare(clips)]
    alone = saved(BayesRecognizer(**QUICK).fit(clips[:3], labels[:3]), tmp_path)
    assert saved(leaky.fit(prepared[:3], labels[:3]), tmp_path) == alone
    assert saved(leaky.fit(clips[:3], labels[:3]), tmp_path) != alone


def test_a_bad_unlabelled_array_is_named():
    with pytest.raises(EdedError, match=r"^unlabelled\[1\]: .*too few frames"):
        BayesRecognizer(unlabelled=[blank(9), blank(2)], **QUICK).fit(*videos.clips([0]))


def test_two_actions_at_once_get_a_block_each_and_the_distractor_none(trained):
    frames = paste(blank(42), path((4, 98), [(None, 4), ("right", 32), (None, 6)]), 5)
    paste(frames, path((136, 50), [(None, 12), ("up", 18), (None, 12)]), 6)
    paste(frames, [(2, 2 * min(n, 12)) for n in range(42)], 7)
    first, second = trained.detect(frames)
    assert (first.label, second.label) == ("right", "up")
    assert (first.start, first.end) == pytest.approx((0.16, 1.44), abs=0.25)
    assert (second.start, second.end) == pytest.approx((0.48, 1.2), abs=0.25)
    for event, corner in (first, (38, 98)), (second, (136, 32)):
        x, y, width, height = event.box_at(0.8)
        assert (x + width / 2, y + height / 2) == pytest.approx(np.add(corner, SIDE / 2), abs=5)
        assert max(width, height) < 2 * SIDE


def test_unbroken_motion_is_cut_where_its_action_changes(trained):
    frames = paste(blank(72), path((10, 95), [("right", 36), ("up", 36)]), 5)
    events = list(trained.detect(frames))
    assert [event.label for event in events] == ["right", "up"]
    assert events[0].end == events[1].start == pytest.approx(36 / 25, abs=0.3)
    live = list(trained.watch(timed(frames)))
    assert [event for event in live if not event.ongoing] == events
    assert [(e.label, e.start) for e in live if e.ongoing] == [(e.label, e.start) for e in events]


def test_a_long_action_comes_in_pieces_while_the_video_is_read(trained, monkeypatch):
    monkeypatch.setattr("eded.host.detection.builder.LONGEST", 0.9)
    frames = iter(paste(blank(66), path((2, 50), [("right", 66)]), 5))
    one, two = islice((event for event in trained.watch(timed(frames)) if not event.ongoing), 2)
    assert (one.label, two.label, one.end) == ("right", "right", two.start)
    assert next(frames, None) is not None


@pytest.mark.parametrize("level", [0, 8, 60])
def test_noise_is_no_event(trained, level):
    noise = np.random.default_rng(0).normal(128, level, (30, 30, 40)).clip(0, 255)
    assert not list(trained.detect(noise.astype(np.uint8).repeat(4, 1).repeat(4, 2)))


def test_the_pinned_model_predicts_as_it_did():
    pinned, clip = eded.load(PINNED), videos.perform("left", 7, distracted=True)
    assert np.log(pinned.scores([clip])[0]) == pytest.approx([-0.0, -7.77, -7.76], abs=0.3)
    assert pinned.points(clip).chances.mean(axis=0) == pytest.approx(
        [0.314, 0.014, 0.011], abs=0.02
    )


def test_the_pinned_model_of_format_3_predicts_as_it_did():
    pinned, clip = eded.load(PINNED_3), videos.perform("left", 7, distracted=True)
    assert np.log(pinned.scores([clip])[0]) == pytest.approx([-0.01, -5.5, -5.83], abs=0.3)
    assert pinned.points(clip).chances.mean(axis=0) == pytest.approx([0.251, 0.012, 0.01], abs=0.02)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("recipe", "sees_backdrop", "no"),
        ("selector", "counts_unselected", 7),
        ("recipe", "pixels", 10**9),
        ("selector", "counts", [1, 1, 1]),
        ("selector", "handed", [True]),
        ("selector", "bias", "000"),
        ("codebook", "centres", "000"),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(tmp_path, part, name, value):
    archive = read_archive(PINNED_3)
    archive.settings["learned"][part][name] = value
    write_archive(tmp_path / "bad.eded", archive)
    with pytest.raises(EdedError, match="damaged"):
        eded.load(tmp_path / "bad.eded")
