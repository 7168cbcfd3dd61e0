import cv2
import numpy as np
import pytest

from eded.host.detection import builder
from eded.host.features.boxes import box_iou
from tests.host.methods.forest import videos
from tests.host.methods.forest.videos import perform


def spans(events):
    return [(event.label, round(event.start * 25), round(event.end * 25)) for event in events]


def assert_spans(events, wanted, within=3):
    assert [event.label for event in events] == [label for label, *_ in wanted]
    got = [span for _, *span in spans(events)]
    np.testing.assert_allclose(got, [span for _, *span in wanted], atol=within)


@pytest.mark.parametrize("zoom", [1, 1.5, 5])
def test_three_actors_in_seven_frames_each_get_a_label_and_a_box_at_any_scale(model, zoom):
    actors = [(20, 20, ["left"] * 7), (70, 40, ["rise"] * 7), (115, 15, ["right"] * 7)]
    frames, boxes = perform(actors, seed=5, size=(160, 80))
    frames = np.array([cv2.resize(frame, None, fx=zoom, fy=zoom) for frame in frames])
    events = sorted(model.detect(frames), key=lambda event: event.box)
    assert [event.label for event in events] == ["left", "rise", "right"]
    for event, own in zip(events, boxes, strict=True):
        assert box_iou(np.array(event.box_at(4 / 25)), own[4] * zoom) > 0.5


def test_events_come_in_order_of_their_start_though_a_later_one_ends_first(model):
    brief = [None] * 10 + ["rise"] * 12 + [None] * 39
    frames, _ = perform([(100, 50, ["left"] * 61), (140, 40, brief)], seed=5, size=(180, 80))
    assert_spans(list(model.detect(frames)), [("left", 0, 60), ("rise", 10, 22)])


def test_a_change_of_action_without_a_pause_starts_a_new_event(model):
    frames, _ = perform([(5, 66, ["right"] * 36 + ["rise"] * 39)], seed=5, size=(96, 96))
    assert_spans(list(model.detect(frames)), [("right", 0, 36), ("rise", 36, 74)], within=6)


def test_a_cut_soon_after_an_action_does_not_lengthen_it(model):
    frames = perform([(50, 30, ["left"] * 15 + [None] * 10)], seed=5)[0]
    other = perform([(30, 34, [None] * 10)], seed=6)[0]
    assert_spans(list(model.detect(np.concatenate([frames, other]))), [("left", 0, 14)])


def test_an_endless_action_comes_in_pieces(model, monkeypatch):
    monkeypatch.setattr(builder, "LONGEST", 0.8)
    frames, _ = perform([(66, 30, ["left"] * 41)], seed=5)
    assert spans(model.detect(frames)) == [("left", 0, 20), ("left", 20, 40)]


def test_a_panning_camera_makes_no_event_and_hides_none(model):
    frames, _ = perform([(70, 50, [None] * 12 + ["rise"] * 15)], seed=5, size=(170, 90))
    frames = np.where(frames > 140, videos.texture(9, (90, 170), 130, 250), frames)
    panned = np.array([frame[:, 2 * n : 2 * n + 110] for n, frame in enumerate(frames)])
    assert_spans(list(model.detect(panned)), [("rise", 12, 26)])


@pytest.mark.parametrize("level", [0, 5, 60])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[:, 20:50, 30:60]])
def test_noise_in_all_or_part_of_the_frame_makes_no_event(model, level, part):
    frames = videos.clip(None, 5, frames=31).astype(float)
    frames[part] += np.random.default_rng(0).normal(0, level, frames[part].shape)
    assert not list(model.detect(frames.clip(0, 255).astype(np.uint8)))


def test_watching_reports_each_actor_early_and_again_when_it_has_ended(model):
    ways = [[way] * 25 + [None] * 30 for way in ("left", "rise")]
    frames, _ = perform([(45, 20, ways[0]), (100, 45, ways[1])], seed=5, size=(140, 80))
    shown = []

    def live():
        for number, frame in enumerate(frames):
            shown.append(number)
            yield number / 25, frame

    reports = [(event.ongoing, event.label, shown[-1]) for event in model.watch([live(), []])]
    assert sorted(report[:2] for report in reports) == [
        (ongoing, label) for ongoing in (False, True) for label in ("left", "rise")
    ]
    assert all(at < (16 if ongoing else 50) for ongoing, _, at in reports)
