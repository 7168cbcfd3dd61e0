"""Compiled code is reused only while it is whole and up to date."""

import os
import runpy
import subprocess
import sys

import numpy as np
import pytest

from eded.host.jit import emitting, native

SOURCE = """
import math
from numpy import int32, intp
from eded.host.jit import kernel, writes
from eded.host.jit.native import native

@{kind}(intp, writes(int32, 1))
def fill(step, out):
    for i in range(len(out)):
        out[i] = {formula}
"""
USE = "import numpy, sample; sample.fill(2, out := numpy.zeros(3, 'i4')); print(out)"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("EDED_CACHE", str(tmp_path / "cache"))

    def write(formula="i * step", kind="native"):
        (path := tmp_path / "sample.py").write_text(SOURCE.format(kind=kind, formula=formula))
        return path

    return write


@pytest.fixture
def compiled(monkeypatch):
    """An item for each function that is compiled."""
    seen, usual = [], emitting.machine_code
    monkeypatch.setattr(emitting, "machine_code", lambda *it: seen.append(it) or usual(*it))
    return seen


def filled(path):
    runpy.run_path(path)["fill"](2, out := np.zeros(3, np.int32))
    return out.tolist()


def start(folder):
    command = [sys.executable, "-c", USE]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


def test_code_is_compiled_again_only_when_its_source_changes(write, compiled):
    assert filled(write()) == filled(write()) == [0, 2, 4]
    assert len(compiled) == 1
    assert filled(path := write("i + step")) == [2, 3, 4]
    assert len(list(path.parent.rglob("*.code"))) == 1


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:300] + b"?" + data[301:]]
)
def test_damaged_code_is_replaced(write, compiled, damage):
    filled(path := write())
    (cached,) = path.parent.rglob("*.code")
    cached.write_bytes(damage(cached.read_bytes()))
    assert filled(path) == filled(path) == [0, 2, 4]
    assert len(compiled) == 2


def test_code_for_another_processor_is_kept_apart(write, compiled, monkeypatch):
    filled(path := write())
    monkeypatch.setattr(native, "_machine", lambda: b"another")
    filled(path)
    assert len(compiled) == len(list(path.parent.rglob("*.code"))) == 2


@pytest.mark.parametrize(
    ("blocked", "times"), [(["__pycache__"], 1), (["__pycache__", "cache"], 2)]
)
def test_folders_that_cannot_be_written_are_passed_over(write, compiled, tmp_path, blocked, times):
    for name in blocked:
        (tmp_path / name).touch()  # permissions would not stop root
    assert filled(write()) == filled(write()) == [0, 2, 4]
    assert len(compiled) == times


def test_code_that_needs_numba_runs_but_is_not_cached(write):
    assert filled(path := write("i * step + out.reshape((1, 3))[0, i]")) == [0, 2, 4]
    assert not list(path.parent.rglob("*.code"))


def test_cached_code_finds_its_tables_and_the_c_library(write):
    path = write("(7, 1, 8, 2, 8)[i * step] + math.exp(i)")
    assert filled(path) == filled(path) == [8, 10, 15]


def test_two_commands_can_fill_one_cache(write):
    folder = write().parent
    processes = [start(folder), start(folder)]
    assert [process.communicate(timeout=120)[0] for process in processes] == ["[0 2 4]\n"] * 2
    assert len(list(folder.rglob("*.code"))) == 1


def test_numbas_own_cache_recovers_from_damage(write):
    folder = write(kind="kernel").parent
    start(folder).communicate(timeout=120)
    (index,) = folder.rglob("*.nbi")
    os.truncate(index, 30)
    assert start(folder).communicate(timeout=120)[0] == "[0 2 4]\n"
    assert index.stat().st_size > 30


def test_arguments_are_checked(write):
    fill, good = runpy.run_path(write())["fill"], np.zeros(4, np.int32)
    frozen = np.frombuffer(bytes(16), np.int32)
    for bad in (good[::2], good.astype(">i4"), good.view(np.uint8), good[None], frozen, [0, 0]):
        with pytest.raises(TypeError, match="argument 1"):
            fill.given(2)(bad)
