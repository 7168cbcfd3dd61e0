import shutil
from dataclasses import replace

import pytest

import eded
from eded import SparseRecognizer
from eded.host.archive import read_archive, write_archive
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.sparse.clips import SMALL, stored, training_set

KNOWN = ["swipe-left", "swipe-up", "wave"]


def folder_of(gestures, names, folder):
    for name in names:
        shutil.copytree(gestures / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def trained(gestures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sparse")
    how = ["--method", "sparse", "--templates", 24, "--atoms", 4, "--rule", "share"]
    records("train", folder_of(gestures, KNOWN, folder / "data"), "-o", folder / "a.eded", *how)
    return folder / "a.eded"


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copyfile(trained, tmp_path / "model.eded")


@pytest.fixture
def more(gestures, tmp_path):
    return folder_of(gestures, ["swipe-right"], tmp_path / "more")


def test_a_new_class_and_more_clips_go_into_a_new_file(trained, model, gestures, more, tmp_path):
    output = tmp_path / "new.eded"
    (record,) = records("extend", model, folder_of(gestures, ["wave"], more), "-o", output)
    assert record == {
        "model": str(output),
        "added": {"swipe-right": 3, "wave": 3},
        "new": ["swipe-right"],
        "classes": ["swipe-left", "swipe-right", "swipe-up", "wave"],
        "handed": ["swipe-left", "swipe-right", "swipe-up", "wave"],
    }
    assert model.read_bytes() == trained.read_bytes()
    extended, before = eded.load(output), stored(eded.load(model))
    assert [name for name in KNOWN if stored(extended)[name] == before[name]] == KNOWN[:2]
    assert (extended.rule, len(extended.dictionaries_["wave"].atoms)) == ("share", 4)
    labels = [line["label"] for line in records("predict", output, more / "swipe-right")]
    assert labels == ["swipe-right"] * 3


def test_in_place_gives_the_same_bytes_with_any_jobs_and_keeps_the_mode(model, more, tmp_path):
    model.chmod(0o600)
    records("extend", model, more, "-o", tmp_path / "new.eded", "--jobs", 2)
    result = run("extend", model, more, "-o", model, "--jobs", 1)
    assert result.stdout.startswith("swipe-right: 3 clips added as a new class\n")
    assert model.read_bytes() == (tmp_path / "new.eded").read_bytes()
    assert model.stat().st_mode & 0o777 == 0o600


def test_a_bad_clip_leaves_the_model_whole(trained, model, more):
    (bad := more / "swipe-right" / "zoe_1.mp4").write_bytes(b"")
    assert_fails(run("extend", model, more, "-o", model), (bad, "empty"))
    assert model.read_bytes() == trained.read_bytes()
    assert sorted(model.parent.iterdir()) == [model, more]


def test_another_command_s_update_is_not_overwritten(model, more, monkeypatch):
    monkeypatch.setattr(SparseRecognizer, "partial_fit", lambda *_: model.write_bytes(b"theirs"))
    assert_fails(run("extend", model, more, "-o", model), (model, "changed while in use"))
    assert model.read_bytes() == b"theirs"


def test_a_model_of_another_method_is_refused(model_path, more, tmp_path):
    result = run("extend", model_path, more, "-o", tmp_path / "new.eded")
    assert_fails(result, (model_path, "the method eded cannot be extended"))
    assert not (tmp_path / "new.eded").exists()


def test_bad_paths_are_refused(model, more, tmp_path):
    missing, clip = tmp_path / "missing" / "a.eded", next((more / "swipe-right").iterdir())
    assert_fails(run("extend", missing, more, "-o", model), (missing, "no such model"))
    assert_fails(run("extend", model, clip.parent, "-o", model), (clip.parent, "no class folders"))
    assert_fails(run("extend", model, more, "-o", missing), (missing, "cannot write"))
    assert_fails(run("extend", model, more, "-o", clip), (clip, "is also an input"))


def test_a_model_with_numbered_classes_is_refused(model, more):
    SparseRecognizer(**SMALL).fit(training_set(["circle", "wave"], [0])[0], [1, 2]).save(model)
    assert_fails(run("extend", model, more, "-o", model), (model, "classes are numbers"))


def test_damaged_parameters_are_refused(model, more):
    archive = read_archive(model)
    settings = {**archive.settings, "parameters": archive.settings["parameters"] | {"atoms": "x"}}
    write_archive(model, replace(archive, settings=settings))
    assert_fails(run("extend", model, more, "-o", model), (model, "damaged (atoms must"))
