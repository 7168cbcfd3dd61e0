import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data

from eded.host.encoding.norms import l2_normalised
from eded.host.features.people import weights
from eded.host.features.people.detector import detect
from eded.host.features.people.encoder import encode
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.interaction.made import overlap

releases = pytest.mark.parametrize(
    "release", [weights.DETECTOR, weights.ENCODER], ids=lambda r: r.variable
)


@pytest.fixture
def unverified():
    weights._verified.cache_clear()


def test_the_graph_finds_what_the_transformers_library_does():
    found = detect(cv2.resize(skimage.data.astronaut(), (300, 277)))
    assert found["scores"].argmax() == 71
    assert found["scores"][71] == pytest.approx(0.99623, abs=1e-3)
    assert np.allclose(found["boxes"][71], [14.30, 11.15, 199.51, 265.85], atol=0.3)


def test_the_detector_boxes_a_thing_without_taking_it_for_a_person():
    found = detect(cv2.resize(skimage.data.coffee(), (300, 200), interpolation=cv2.INTER_AREA))
    cup = overlap(found["boxes"], [85, 8, 121, 145]) > 0.7
    assert found["objectness"][cup].max() > 0.9 and found["scores"].max() < 0.5


def test_the_encoder_knows_a_face_again_when_it_is_mirrored_and_moved():
    picture = cv2.resize(skimage.data.astronaut(), (224, 224), interpolation=cv2.INTER_AREA)
    here, there = encode(picture), encode(np.roll(picture[:, ::-1], 56, axis=1))
    likeness = l2_normalised(there.patches) @ l2_normalised(here.patches[3, 7])
    assert np.allclose(np.unravel_index(likeness.argmax(), likeness.shape), (3, 12), atol=1)
    assert here.attention[5:9, 4:9].mean() > 3 * here.attention[:4, 8:11].mean()  # suit and wall


def test_the_papers_candidates_need_no_encoder(stills, tmp_path, monkeypatch):
    monkeypatch.setenv("EDED_ENCODER", str(tmp_path))
    model = tmp_path / "m.eded"
    records("train", stills, "-o", model, "--method", "interaction", "--candidates", "windows")
    assert run("predict", model, stills / "low/p0_low.jpg").stdout.endswith(": low\n")


def test_folders_of_the_users_need_no_hub(still_model, stills, tmp_path, monkeypatch):
    for release in (weights.DETECTOR, weights.ENCODER):
        (folder := tmp_path / release.variable).mkdir()
        (folder / weights.FILE).symlink_to(release.check())
        monkeypatch.setenv(release.variable, str(folder))
    monkeypatch.setattr(weights, "_fetched", None)
    assert run("predict", still_model, stills / "low/p0_low.jpg").stdout.endswith(": low\n")


@releases
@pytest.mark.parametrize(("content", "cause"), [(None, "cannot read"), (b"other", "SHA-256")])
def test_missing_or_altered_weights_get_one_line(
    still_model, stills, tmp_path, monkeypatch, release, content, cause
):
    if content:
        (tmp_path / weights.FILE).write_bytes(content)
    monkeypatch.setenv(release.variable, str(tmp_path))
    assert_fails(run("predict", still_model, stills), (tmp_path / weights.FILE, cause))


def test_a_missing_extra_gets_one_line(stills, tmp_path, monkeypatch, unverified):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    result = run("train", stills, "-o", tmp_path / "m.eded", "--method", "interaction")
    assert_fails(result, ("onnxruntime", "run `pip install 'huggingface-hub>="))
    assert not list(tmp_path.iterdir())


def test_being_offline_gets_one_line(still_model, stills, tmp_path):
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "EDED_DETECTOR": ""}
    command = [sys.executable, "-m", "eded", "predict", still_model, stills]
    result = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "cannot fetch the person detector (offline" in line and "EDED_DETECTOR" in line
