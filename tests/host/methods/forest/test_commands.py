import pytest
from PIL import Image

import eded
from eded.host.video import write_video
from eded.host.video.gestures import RATE
from tests.host.commands.running import records, run
from tests.host.methods.forest import videos


def test_detect_prints_both_of_two_simultaneous_actions(tmp_path):
    for number, (clip, label) in enumerate(zip(*videos.clips(), strict=True)):
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        write_video(tmp_path / "data" / label / f"{number}.mp4", clip, RATE)
    model, video = tmp_path / "model.eded", tmp_path / "two.mp4"
    options = "--trees 3 --vocabulary 2000 --detectors hessian,edges --no-stabilise"
    records("train", tmp_path / "data", "-o", model, "--method", "forest", *options.split())
    learned = eded.load(model).model_
    assert (learned.extractor.detectors, learned.extractor.stabilise) == (
        ("hessian", "edges"),
        False,
    )
    assert len(learned.moves.vocabulary.forest.leaves) == 3

    actors = [(30, 20, ["left"] * 15), (90, 40, ["rise"] * 15)]
    write_video(video, videos.perform(actors, seed=5, size=(140, 80))[0], RATE)
    events = sorted(records("detect", model, video), key=lambda event: event["box"])
    assert [event["label"] for event in events] == ["left", "rise"]


def test_folders_of_images_are_trained_on_evaluated_and_labelled(tmp_path):
    data, model = tmp_path / "data", tmp_path / "model.eded"
    for shape in videos.SHAPES:
        (data / shape).mkdir(parents=True)
        for seed in range(4):
            Image.fromarray(videos.picture(shape, seed)).save(data / shape / f"p{seed}_1.png")
    (result,) = records("evaluate", data, "--method", "forest", "--groups", "prefix")
    assert result["accuracy"] == 1
    records("train", data, "-o", model, "--method", "forest", "--decision", "svm", "--words", "32")
    assert [line["label"] for line in records("predict", model, data / "ring")] == ["ring"] * 4


@pytest.mark.parametrize("option", [("--detectors", "sift"), ("--trees", "99")])
def test_a_bad_option_is_refused_before_training(gestures, tmp_path, option):
    result = run("train", gestures, "-o", tmp_path / "model.eded", "--method", "forest", *option)
    assert result.exit_code == 2
    assert f"{option[0][2:]} must be" in result.stderr
    assert not list(tmp_path.iterdir())
