"""The benchmark against MediaPipe, with a stand-in for MediaPipe."""

import shutil
import sys

import numpy as np
import pytest

from benchmarks import mediapipe_peer as peer
from tests.host.commands.running import records

STAND_IN = '''
from types import SimpleNamespace as Has

import numpy as np

__version__ = "0.10.14"


class Hands:
    """Finds a hand in the middle of whatever changed."""

    def __init__(self, **options):
        self.last = np.zeros(0)

    def process(self, frame):
        last, self.last = self.last, frame[..., 0].astype(int)
        y, x = np.nonzero(abs(self.last - last) > 30) if last.shape == self.last.shape else ([], [])
        if not len(x):
            return Has(multi_hand_landmarks=None)
        point = Has(x=x.mean() / last.shape[1], y=y.mean() / last.shape[0], z=0.0)
        return Has(multi_hand_landmarks=[Has(landmark=[point] * 21)])


solutions = Has(hands=Has(Hands=Hands))
'''


@pytest.fixture
def benchmark(gestures, tmp_path, monkeypatch, capsys, empty_cache):
    (tmp_path / "mediapipe.py").write_text(STAND_IN)
    shutil.copytree(gestures, tmp_path / "webcam-gestures")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(peer, "SEEDS", (0,))

    def run(*options):
        words = [tmp_path, "--python", sys.executable, "--sets", "webcam-gestures", "--sample", 2]
        monkeypatch.setattr(sys, "argv", ["peer", *map(str, words), *options])
        peer.main()
        return capsys.readouterr().out

    return run


def test_both_sides_are_scored_and_timed_in_one_run(benchmark, gestures):
    heading, theirs, _, ours, _, speeds = benchmark().splitlines()
    (expected,) = records("evaluate", gestures, "--groups", "prefix")
    assert f"{expected['folds']} folds" in heading and "in 15 of 15 clips" in heading
    assert float(theirs.split()[1].rstrip("%")) > 80
    assert ours.split() == ["eded", f"{expected['accuracy']:.1%}"]
    assert "times as many" in speeds


def test_a_second_run_tracks_only_the_clips_that_it_times(benchmark, monkeypatch):
    first = benchmark("--skip-eded")
    tracked, reply = [], peer.Tracker._reply
    monkeypatch.setattr(
        peer.Tracker, "_reply", lambda self, clip: tracked.append(clip) or reply(self, clip)
    )
    assert benchmark("--skip-eded").splitlines()[:-1] == first.splitlines()[:-1]
    assert len(tracked) == 2 * peer.ROUNDS
    assert "eded" not in first


def test_another_version_is_refused(benchmark, tmp_path):
    (tmp_path / "mediapipe.py").write_text("__version__ = '1.0'")
    with pytest.raises(SystemExit, match=r"install mediapipe==0\.10\.14"):
        benchmark()


@pytest.mark.parametrize("hands", [[], [0, 0], [1], [0, 2, 1], [2, 2]])
def test_a_clip_with_few_hands_or_still_ones_is_described_like_any_other(hands):
    clip = peer.Landmarks([np.ones((count, 21, 3)) for count in hands], 0)
    usual = peer.Landmarks(list(np.random.default_rng(0).random((30, 1, 21, 3))), 0)
    for setting in peer.SETTINGS:
        assert np.isfinite(setting.rows([clip, usual])).all()
