"""What only a fresh process shows: imports, compiling, signals and pipes."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

EDED = [sys.executable, "-m", "eded"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

PREDICT_AND_LIST_COMPILED = """
import sys
import numpy as np
from numba.core.event import install_recorder

with install_recorder("numba:compile") as compiled:
    import eded
    from eded.host.commands import main

    main(["predict", *sys.argv[1:]], standalone_mode=False)
    clip = np.random.default_rng(0).integers(0, 256, (9, 240, 320), np.uint8)
    clip.flags.writeable = False
    eded.load(sys.argv[1]).predict([clip, clip[:, ::2, ::-2], np.asfortranarray(clip)])
print("compiled", [str(event.data["dispatcher"]) for _, event in compiled.buffer])
"""


def output(*command):
    return subprocess.run(command, check=True, timeout=120, **PIPES)


def imported(*arguments):
    log = output(sys.executable, "-X", "importtime", "-m", "eded", *arguments).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}


def test_version():
    assert version("eded") in output(*EDED, "--version").stdout


def test_help_imports_nothing_heavy():
    packages = imported("--help")
    assert "click" in packages
    assert not packages & {"numpy", "av", "numba", "sklearn", "cv2", "amaranth"}


@pytest.mark.parametrize("command", ["predict", "detect", "watch --duration 0.5"])
def test_a_model_is_used_with_few_imports(model_path, gestures, command):
    words = *command.split(), model_path, gestures / "wave/person1_wave.mp4"
    output(*EDED, *words)  # compiles, unless another test has
    packages = imported(*words)
    assert "av" in packages
    assert not packages & {"numba", "scipy", "sklearn", "cv2", "amaranth", "tqdm"}


def test_a_second_predict_compiles_nothing(model_path, gestures):
    # Making the model has filled the cache.
    script = sys.executable, "-c", PREDICT_AND_LIST_COMPILED
    assert output(*script, model_path, gestures / "wave").stdout.endswith("wave\ncompiled []\n")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("stop", "expected"),
    [
        (lambda process: process.send_signal(signal.SIGINT), (130, "Interrupted\n")),
        (lambda process: process.stdout.close(), (1, "")),
    ],
    ids=["ctrl-c", "closed pipe"],
)
def test_stopping_prints_no_traceback(model_path, gestures, stop, expected):
    # Ctrl-C is ignored if the tests were started in the background.
    start = "import signal, runpy; signal.signal(2, signal.default_int_handler); "
    command = [sys.executable, "-c", start + "runpy.run_module('eded')"]
    with subprocess.Popen([*command, "predict", model_path, *[gestures] * 200], **PIPES) as process:
        assert process.stdout.readline()
        stop(process)
        assert (process.wait(60), process.stderr.read()) == expected
