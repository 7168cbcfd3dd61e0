import re
from pathlib import Path

import numpy as np
import pytest

from eded.host.video import read_frames
from eded.host.video.gestures import GESTURES, RATE
from tests.host.commands.running import run


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_labels_verifies_and_leaves_something_to_look_at():
    result = run("demo")
    assert result.exit_code == 0, result.stderr
    for name in GESTURES:
        assert f"person1_{name}.mp4: {name}\n" in result.stdout
    assert "5 of 5 clips equal" in result.stdout
    assert "\n\n2. Training\n" in result.stdout
    assert set(re.findall(r"  (\S+)  score", result.stdout)) == set(GESTURES)

    video, report = map(Path, re.findall(r"Play (.*), and open (.*) in", result.stdout)[0])
    assert "False alarms an hour" in report.read_text(encoding="utf-8")
    frames = read_frames(video, RATE / 25, colour=True)
    boxed = [(frame[..., 0].astype(int) - frame[..., 2] > 150).any() for frame in frames]
    # At these seconds a gesture is under way, and at these only something else moves.
    assert np.all(np.take(boxed, [2, 11, 20])) and not np.any(np.take(boxed, [0, 8, 13]))
