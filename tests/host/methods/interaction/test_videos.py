from fractions import Fraction

import numpy as np
import pytest

import eded
from benchmarks.interaction import chosen_overlap
from eded.host.dataset import scan
from eded.host.video import read_frames, write_video
from tests.host.commands.running import records, run
from tests.host.methods.interaction.made import overlap, scene

RATE = Fraction(25)


@pytest.mark.parametrize("candidates", ["regions", "tubes"])
def test_training_chooses_the_track_of_each_videos_object(videos, candidates):
    data = scan(videos)
    model = eded.InteractionRecognizer(candidates=candidates).fit(data.clips, data.labels)
    for chosen in model.chosen_:
        truth = scene(chosen.label, int(chosen.clip.name[1]), 16).thing
        assert chosen.pair.is_tube == (candidates == "tubes")
        assert chosen_overlap(chosen, truth) > 0.5


def test_detect_follows_both_boxes_through_a_long_video(videos, tmp_path):
    model, cues = tmp_path / "m.eded", "object,relation,interaction"  # the portrait never moves
    records("train", videos, "-o", model, "--method", "interaction", "--cues", cues)
    first, second = scene("high", 5, 76), scene("low", 6, 38)
    pause = np.repeat(second.frames[:1], 38, axis=0)
    write_video(video := tmp_path / "long.mp4", [*first.frames, *pause, *second.frames], RATE)
    copy, table = tmp_path / "copy.mp4", tmp_path / "events.csv"
    events = records("detect", model, video, "--annotate", copy, "--csv", table)
    assert [event["label"] for event in events] == ["high", "low"]
    assert len(table.read_text().splitlines()) == 3
    for event, made, start in zip(events, (first, second), (0, 114), strict=True):
        span = start / 25, (start + len(made.frames)) / 25
        assert (event["start"], event["end"]) == pytest.approx(span, abs=0.3)
        frames = [round(25 * point["time"]) - start for point in event["track"]]
        assert len(frames) > len(made.frames) / 3
        assert (
            overlap([point["object"] for point in event["track"]], made.thing[frames]).min() > 0.5
        )
        assert overlap([point["person"] for point in event["track"]], made.person).min() > 0.5
    x, y, _, height = events[0]["track"][5]["object"]
    drawn = list(read_frames(copy, RATE, colour=True))[round(25 * events[0]["track"][5]["time"])]
    assert np.allclose(drawn[y : y + height, x].mean(axis=0), (255, 60, 200), atol=60)


def test_text_lists_both_boxes_over_time(video_model, videos):
    head, *lines = run("detect", video_model, videos / "low/p0_low.mp4").stdout.splitlines()
    assert " low " in head and len(lines) == 2
    assert all(line.split()[1::4] == ["person", "object"] for line in lines)


def test_live_frames_give_an_event_early_and_again_whole(video_model):
    frames = scene("low", 6, 20).frames[..., 1]
    early, whole = eded.load(video_model).watch([[(n / 25, f) for n, f in enumerate(frames)]])
    assert early.ongoing and not whole.ongoing and whole.object_track


def test_stillness_noise_and_motion_without_a_person_give_no_event(video_model):
    still = np.repeat(scene("low", 6).frames[..., 1], 30, axis=0)
    noisy = np.random.default_rng(0).normal(still, 10).clip(0, 255).astype(np.uint8)
    for clip in (still, noisy, scene("low", 6, 16, person=False).frames[..., 1]):
        assert not list(eded.load(video_model).detect(clip))


@pytest.mark.filterwarnings("ignore:.*no person found")
@pytest.mark.parametrize("shape", [(32, 32), (33, 1501)])
def test_seven_tiny_or_thin_frames_are_scored(video_model, shape):
    clip = np.random.default_rng(0).integers(256, size=(7, *shape), dtype=np.uint8)
    votes = eded.load(video_model).cue_scores(clip)
    assert "object" in votes and np.isfinite(list(votes.values())).all()


def test_stills_and_videos_mix(stills, videos):
    photos, films = scan(stills, stills=True), scan(videos)
    clips, labels = photos.clips + films.clips, photos.labels + films.labels
    model = eded.InteractionRecognizer().fit(clips, labels)
    assert [len(model.cue_scores(clips[n])) for n in (0, -1)] == [4, 6]
    # A class of stills alone leaves nothing to set another's motion against.
    model.fit(clips[:9], labels[:9])
    assert len(model.cue_scores(clips[-1])) == 4
    assert model.predict(clips[-1:]).tolist() == ["low"]


def test_a_model_of_motion_alone_refuses_a_still(stills, videos):
    data = scan(videos)
    model = eded.InteractionRecognizer(cues=["interaction"]).fit(data.clips, data.labels)
    assert model.score(model.prepare(data.clips), data.labels) == 1
    with pytest.raises(eded.EdedError, match="need video"):
        model.predict([stills / "low/p0_low.jpg"])
