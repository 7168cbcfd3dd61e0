import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data

from eded.host.features.people import weights
from eded.host.features.people.detector import detect
from tests.host.commands.running import assert_fails, run


@pytest.fixture
def unverified():
    weights._verified.cache_clear()


def test_the_graph_finds_what_the_transformers_library_does():
    found = detect(cv2.resize(skimage.data.astronaut(), (300, 277)))
    assert found["scores"].argmax() == 71
    assert found["scores"][71] == pytest.approx(0.99623, abs=1e-3)
    assert np.allclose(found["boxes"][71], [14.30, 11.15, 199.51, 265.85], atol=0.3)


def test_a_folder_of_the_users_needs_no_hub(still_model, stills, tmp_path, monkeypatch):
    (tmp_path / weights.FILE).symlink_to(weights.check_detector())
    monkeypatch.setenv("EDED_DETECTOR", str(tmp_path))
    monkeypatch.setattr(weights, "_fetched", None)
    assert run("predict", still_model, stills / "low/p0_low.jpg").stdout.endswith(": low\n")


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot read"), (b"other", "SHA-256")])
def test_missing_or_altered_weights_get_one_line(
    still_model, stills, tmp_path, monkeypatch, content, cause
):
    if content:
        (tmp_path / weights.FILE).write_bytes(content)
    monkeypatch.setenv("EDED_DETECTOR", str(tmp_path))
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
