"""Ctrl-C, a full disk and two commands at once lose nothing and print no traceback."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from eded.host.video import write_video
from tests.host.commands.running import run
from tests.host.commands.test_process import EDED, PIPES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs its signals and limits")
LAST_MODEL = (Path(__file__).parents[1] / "format-1.eded").read_bytes()


def start(*arguments, limit=None, **how):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # tests in the background have it ignored
        if limit:
            resource.setrlimit(*limit)

    return subprocess.Popen([*EDED, *map(str, arguments)], preexec_fn=prepare, **PIPES | how)


def ended(process):
    _, errors = process.communicate(timeout=300)
    return process.returncode, errors.splitlines()


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "model.eded").write_bytes(LAST_MODEL)
    return path


def assert_untouched(old):
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], LAST_MODEL)


def test_ctrl_c_in_training(gestures, old, empty_cache):
    process = start("train", gestures, "-o", old, "--method", "trajectories", "--jobs", 2)
    while len(list(empty_cache.glob("[!.]*"))) < 4 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert ended(process) == (130, ["Interrupted"])
    assert_untouched(old)
    assert not list(empty_cache.glob(".*"))


def test_a_full_disk(gestures, model_path, old, empty_cache):
    limit = resource.RLIMIT_FSIZE, (2000, 2000)
    status, (warning, error) = ended(start("train", gestures, "-o", old, limit=limit))
    assert status == 1
    assert warning.startswith(f"{empty_cache}: cannot keep features")
    assert error.startswith(f"{old}: cannot write")
    assert_untouched(old)
    assert not list(empty_cache.iterdir())
    with Path("/dev/full").open("w") as full:
        status, (error,) = ended(start("predict", model_path, gestures / "wave", stdout=full))
    assert status == 1 and "No space left" in error


def test_two_commands_share_a_cache_and_an_output(gestures, model_path, old, empty_cache):
    both = [start("train", gestures, "-o", old) for _ in range(2)]
    assert list(map(ended, both)) == [(0, [])] * 2
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], model_path.read_bytes())
    assert len(list(empty_cache.iterdir())) == 15


def test_input_past_the_limits_is_refused_in_little_memory(gestures, tmp_path):
    def refusal(*arguments):
        limit = resource.RLIMIT_DATA, (1 << 30, 1 << 30)
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each reserves memory
        status, (line,) = ended(start(*arguments, limit=limit, env=one_thread))
        assert status == 1
        return line

    data, model = shutil.copytree(gestures, tmp_path / "data"), tmp_path / "model.eded"
    write_video(long := data / "wave" / "long.mkv", np.zeros((5000, 16, 16), np.uint8), 1)
    assert refusal("train", data, "-o", model).startswith(f"{long}: over 100,000 frames")
    long.unlink()
    (huge := data / "wave" / "huge.y4m").write_bytes(
        b"YUV4MPEG2 W16000 H16000 F25:1 Cmono\nFRAME\n"
    )
    assert refusal("train", data, "-o", model).startswith(f"{huge}: ")
    for number in range(251):
        (data / str(number)).symlink_to(gestures / "wave")
    assert "256 classes are too many" in refusal("train", data, "-o", model)
    with model.open("wb") as file:
        file.write(b"PK".ljust(30) + b"eded.json")
        file.truncate(4 << 30)
    assert "exceeds 256 MiB" in refusal("predict", model, huge)


def test_running_out_of_memory_is_one_line(gestures, old, monkeypatch):
    monkeypatch.setattr(
        "eded.host.methods.default.recognizer.learn", lambda *_, **__: bytes(1 << 60)
    )
    result = run("train", gestures, "-o", old)
    assert result.exit_code == 1 and result.stderr.startswith("Out of memory;")
    assert_untouched(old)
