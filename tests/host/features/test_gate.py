"""Noise and compression are not motion, and faint or fast motion is not noise."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from eded import Config, EdedError, EdedWarning, Recognizer
from eded.host.commands.detect import detect
from eded.host.evaluation import fit_fold
from eded.host.features.gate import MotionCheck
from tests.host.video.media import encode


def square(speed, count=24, contrast=140):
    frames = np.full((count, 120, 160), 60, np.uint8)
    for number, frame in enumerate(frames):
        left = 68 + speed * (number - count // 2)
        frame[48:72, left : left + 24] += contrast
    return frames


def noisy_still(deviation=10):
    random = np.random.default_rng(0)
    scene = random.integers(60, 200, (20, 27)).repeat(6, 0).repeat(6, 1)[:, :160]
    return np.clip(random.normal(scene, deviation, (40, 120, 160)), 0, 255).astype(np.uint8)


def thin_arm():
    """It waves before clutter, too faintly to change a large block and too fast to follow."""
    frames = noisy_still(1.5)
    for number, frame in enumerate(frames):
        tip = 60 + 30 * np.array([np.cos(number / 3), np.sin(number / 3)])
        frame += cv2.line(np.zeros_like(frame), (60, 60), tip.astype(int).tolist(), 20, 2)
    return frames


def relit(frames, gains):
    return (frames * np.resize(gains, (len(frames), 1, 1))).clip(0, 255).astype(np.uint8)


def counter():
    frames = noisy_still(1.5)
    for number, frame in enumerate(frames):
        frame += cv2.putText(np.zeros_like(frame), f"{number * 7919:06}", (8, 20), 0, 0.5, 20, 2)
    return frames


@pytest.fixture(scope="module")
def swipes():
    return Recognizer().fit([square(-2), square(2)], ["left", "right"])


def test_a_still_clip_with_noise_gets_no_label(swipes, tmp_path):
    video = encode(tmp_path / "still.mp4", noisy_still(), options={"crf": "30", "g": "12"})
    clips = [noisy_still(), video, square(2)]
    # The noise does fill patches, so the scores are not those of a blank clip.
    assert (swipes.scores(clips[:2]) != swipes.scores([square(0)])).all()
    assert swipes.predict(clips).tolist() == ["none", "none", "right"]
    assert swipes.predict(swipes.prepare(clips)).tolist() == ["none", "none", "right"]


def test_training_leaves_out_a_still_clip_with_noise(swipes):
    with pytest.warns(EdedWarning, match=r"clips\[2\].*no motion"):
        other = Recognizer().fit([square(-2), square(2), noisy_still()], ["left", "right", "left"])
    assert (other.scores([square(3)]) == swipes.scores([square(3)])).all()


@pytest.mark.parametrize(
    ("frames", "moved"),
    [
        (square(2, contrast=16), True),
        (square(15, count=8), True),
        (np.concatenate([square(0, count=7), square(15, count=2)]), True),
        (thin_arm(), True),
        (square(0), False),
        (noisy_still(20), False),
        (counter(), False),
        (relit(noisy_still(1.5), [1, 0.75]), False),
        (relit(noisy_still(1.5), [1] * 20 + [1.25] * 20), False),
        (relit(square(15, count=8), [1, 0.75]), True),
    ],
    ids=["faint", "fast", "late", "thin", "blank", "noise", "counter", "flicker", "step", "lit"],
)
def test_motion_is_told_from_noise(frames, moved):
    check = MotionCheck(Config())
    assert np.array_equal(list(check.through(frames)), frames)
    assert check.moved is moved


def test_a_fold_with_only_still_clips_of_a_class_is_blamed():
    clips, labels = [square(-2), square(0), square(2)], ["left", "right", "right"]
    with pytest.raises(EdedError, match=r"class right: no motion.*one fold's training clips"):
        fit_fold(Recognizer(), clips, labels, np.array([0, 1]))


def test_detect_takes_a_prepared_clip(swipes):
    (clip,) = swipes.prepare([square(2)])
    assert [event.label for event in swipes.detect(clip)] == ["right"]


def test_a_least_score_of_nan_is_wrong_usage():
    assert CliRunner().invoke(detect, ["model", "video", "--min-score", "nan"]).exit_code == 2
