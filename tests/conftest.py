"""Clips and a model that many tests share. None of them may be changed."""

import os
from pathlib import Path

import joblib
import pytest

import eded
from eded.host.dataset import scan
from eded.host.video.gestures import write_gestures

_LEARNED = {}


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests' features out of the user's cache, unless a cache was asked for."""
    with pytest.MonkeyPatch.context() as patch:
        if "EDED_CACHE" not in os.environ:
            shared = tmp_path_factory.getbasetemp().parent  # by the workers of one run
            patch.setenv("EDED_CACHE", str(shared / "eded-cache"))
        yield


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """The folder that features will go to."""
    monkeypatch.setenv("EDED_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder / "features"


@pytest.fixture(scope="session")
def real_data():
    if "EDED_DATA" not in os.environ:
        pytest.skip("EDED_DATA is not set")
    return Path(os.environ["EDED_DATA"])


@pytest.fixture(scope="session")
def gestures(tmp_path_factory):
    """Class folders of five gestures by three people."""
    folder = tmp_path_factory.mktemp("gestures")
    write_gestures(folder, people=3, seed=0)
    return folder


@pytest.fixture(scope="session")
def model_path(gestures, tmp_path_factory):
    data, path = scan(gestures), tmp_path_factory.mktemp("model") / "gestures.eded"
    eded.Recognizer().fit(data.clips, data.labels).save(path)
    return path


@pytest.fixture
def trained_once(monkeypatch):
    """For tests of what surrounds training: the default method learns from equal inputs once."""
    from eded.host.methods.default import recognizer

    learn = recognizer.learn

    def remembered(*inputs, jobs, progress, **settings):
        key = joblib.hash((inputs, settings))
        if key not in _LEARNED:
            _LEARNED[key] = learn(*inputs, jobs=jobs, progress=progress, **settings)
        return _LEARNED[key]

    monkeypatch.setattr(recognizer, "learn", remembered)
