"""What `eded compare` shows and when, and the work that it shares among methods."""

import pytest

from eded import ForestRecognizer, Recognizer
from eded.host.dataset import scan
from eded.host.evaluation import comparison
from eded.host.features.regions.extractor import Regions
from eded.host.video import write_video
from tests.host.commands.running import run
from tests.host.methods.forest import videos


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for way in "left", "rise":
        (folder / way).mkdir()
        for seed in 0, 1:
            write_video(folder / way / f"{seed}.mp4", videos.clip(way, seed, frames=9), 25)
    return folder


def test_a_row_is_shown_before_the_next_method_starts(data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Recognizer, "fit", interrupt)
    result = run("compare", data, "--methods", "forest,eded")
    heading, row = result.stdout.splitlines()
    assert result.exit_code != 0
    assert row.split()[:2] == ["forest", "100.0%"]
    assert len(row) == len(heading)


def test_shared_features_are_extracted_once_and_count_in_each_training_time(data, monkeypatch):
    extracted, extract = [], Regions.extract

    def counted(self, clip, rate):
        extracted.append(clip)
        return extract(self, clip, rate)

    monkeypatch.setattr(Regions, "extract", counted)
    monkeypatch.setattr(comparison, "perf_counter", lambda: len(extracted))  # a second a clip
    with comparison.comparing(scan(data)) as measure:
        first = measure(ForestRecognizer(trees=1))
        before = len(extracted)
        second = measure(ForestRecognizer(trees=2))
    assert first.training_seconds == second.training_seconds == 4
    assert len(extracted) - before == before - 4
