"""The feature cache: what it saves, and that it never changes a result."""

import os
import shutil
import time
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eded
from eded.host.dataset import scan
from eded.host.features.cache import Entry
from eded.host.features.motion.extractor import Steps
from eded.host.runtime import cache
from eded.host.video import Excerpt, read_frames, write_video
from eded.host.video.gestures import gesture_clip

RATE = Fraction(25)
extracted = []


@dataclass(frozen=True)
class Means:
    """A run for each frame."""

    gain: int = 1

    def extract(self, clip, rate):
        extracted.append(clip)
        for frame in read_frames(clip, rate):
            yield {"rows": self.gain * frame.mean(axis=1), "corner": frame[:2, :2]}


def rows(folder, clip, extractor=Means(), rate=RATE):
    return [run["rows"].tolist() for run in Entry.find(folder, clip, extractor, rate).runs()]


@pytest.fixture
def video(tmp_path):
    extracted.clear()
    write_video(path := tmp_path / "a.mp4", gesture_clip("wave", 0)[:12], 25)
    return path


def test_a_copy_under_another_name_is_not_extracted_again(video, tmp_path, empty_cache):
    copy = shutil.copy(video, tmp_path / "b.mp4")
    assert rows(empty_cache, video) == rows(empty_cache, copy) == rows(empty_cache, video)
    assert extracted == [video]
    assert empty_cache.stat().st_mode & 0o077 == 0


def test_other_content_settings_rates_and_excerpts_are_kept_apart(video, empty_cache):
    found = [
        rows(empty_cache, video),
        rows(empty_cache, video, Means(2)),
        rows(empty_cache, video, rate=RATE / 2),
        rows(empty_cache, Excerpt(video, 0, 0.2)),
        rows(empty_cache, Excerpt(video, 0.2, 0.4)),
        rows(empty_cache, gesture_clip("wave", 1)),
        rows(empty_cache, gesture_clip("wave", 2)),
    ]
    before = video.stat()
    write_video(video, gesture_clip("circle", 0)[:12], 25)
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns))
    found.append(rows(empty_cache, video))
    assert len(set(map(str, found))) == len(found)


def test_a_file_that_changes_while_it_is_read_leaves_no_entry(video, empty_cache):
    entry = Entry.find(empty_cache, video, Means(), RATE)
    write_video(video, gesture_clip("circle", 0), 25)
    with pytest.raises(eded.EdedError, match=r"a\.mp4: changed while in use"):
        entry.fill()
    assert not list(empty_cache.iterdir())


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_damaged_entry_gives_the_same_features(tmp_path_factory, place, change):
    clip = np.arange(4 * 32 * 32, dtype=np.uint8).reshape(4, 32, 32) // 3 * 5
    folder = tmp_path_factory.getbasetemp() / "damaged"
    shutil.rmtree(folder, ignore_errors=True)
    wanted = rows(folder, clip)
    (path,) = folder.iterdir()
    data = bytearray(path.read_bytes())
    at = int(place * len(data))
    data[at] ^= change
    path.write_bytes(data if change % 8 else data[:at])
    assert rows(folder, clip) == wanted


def test_an_interrupted_run_keeps_what_it_finished(gestures, empty_cache, monkeypatch):
    data, extract, done = scan(gestures), Steps.extract, []

    def until_the_sixth(self, clip, rate):
        done.append(clip)
        yield from extract(self, clip, rate)
        if len(done) == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(Steps, "extract", until_the_sixth)
    with pytest.raises(KeyboardInterrupt):
        eded.Recognizer(jobs=1).fit(data.clips, data.labels)
    assert len(list(empty_cache.iterdir())) == 5
    eded.Recognizer(jobs=1).fit(data.clips, data.labels)
    assert done[6:] == data.clips[5:]


def test_without_a_writable_cache_the_model_is_the_same(
    gestures, model_path, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EDED_CACHE", str(tmp_path / "file"))
    data = scan(gestures)
    with pytest.warns(eded.EdedWarning, match="cannot keep features") as caught:
        eded.Recognizer().fit(data.clips, data.labels).save(tmp_path / "m")
    assert len(caught) == 1
    assert (tmp_path / "m").read_bytes() == model_path.read_bytes()


def test_pruning_takes_the_longest_unused_and_spares_todays(tmp_path):
    for days in (0, 0.5, 2, 3, 4):
        (path := tmp_path / f"{days}.zip").write_bytes(bytes(100))
        os.utime(path, (time.time() - days * 86400,) * 2)
    cache.prune(tmp_path, 300)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["0", "0.5", "2"]
    cache.prune(tmp_path, 0)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["0", "0.5"]


def test_what_killed_runs_left_is_deleted_after_a_day(video, empty_cache):
    file, folder, busy = (empty_cache / f".eded-{digit * 16}" for digit in "012")
    (folder / "inner").mkdir(parents=True)
    file, foreign = file.with_suffix(".zip"), empty_cache / ".eded-notes"
    for path, hours in ((file, 25), (folder, 25), (foreign, 25), (busy, 23)):
        path.touch()
        os.utime(path, (time.time() - hours * 3600,) * 2)
    rows(empty_cache, video)
    assert set(empty_cache.glob(".*")) == {busy, foreign}
