"""The cache's key follows what can change features, and nothing else."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from eded.golden import Config
from eded.host.features.motion.extractor import Steps
from eded.host.runtime import fingerprints


def forget():
    for remembering in (fingerprints._of_code, fingerprints._parsed, fingerprints._versions):
        remembering.cache_clear()


def key():
    forget()
    return fingerprints.of_extractor(Steps(Config()))


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of the code, which the key is then made from."""
    ignore = shutil.ignore_patterns("__pycache__")
    copies = {
        name: shutil.copytree(folder, tmp_path / folder.name, ignore=ignore)
        for name, folder in fingerprints._PACKAGES.items()
    }
    monkeypatch.setattr(fingerprints, "_PACKAGES", copies)
    yield tmp_path
    forget()


def test_comments_docstrings_and_other_code_do_not_count(source):
    before = key()
    for path in source.rglob("*.py"):
        text = path.read_text(encoding="utf-8").replace('    """', '    """Reworded. ', 1)
        path.write_text(f'# A comment\n\n"""More."""\n{text}', encoding="utf-8")
    for name in (
        "learning/svm",
        "commands/train",
        "features/cache",
        "features/trajectories/tracking",
    ):
        (source / f"host/{name}.py").write_text("CHANGED = 1")
    assert key() == before


@pytest.mark.parametrize(
    "name",
    [
        *("golden/config", "host/features/motion/extractor", "host/video/decoding"),
        *("host/cpu/motion", "host/jit/intrinsics", "host/features/coherence"),
    ],
)
def test_code_that_extraction_reaches_counts(source, name):
    before = key()
    with (source / f"{name}.py").open("a") as file:
        file.write("CHANGED = 1\n")
    assert key() != before


@pytest.mark.parametrize("library", ["av", "numpy", "scipy", "pillow", "onnxruntime"])
def test_a_librarys_version_counts(source, monkeypatch, library):
    before, real = key(), fingerprints.metadata.distributions
    monkeypatch.setattr(
        fingerprints.metadata,
        "distributions",
        lambda name: [SimpleNamespace(version="0")] if name == library else real(name=name),
    )
    assert key() != before


def test_no_library_is_imported_for_its_version():
    code = (
        "import sys; from eded.host.runtime import fingerprints; "
        "fingerprints.of_extractor(None); "
        "assert not {'scipy', 'onnxruntime', 'cv2', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
