"""Only the command line forks. Each script has a process to itself, as a command has."""

import os
import subprocess
import sys

import pytest

import eded
from tests.host.commands.running import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

START = """
import os, sys, time
from eded.host.runtime import processes as workers
from eded.host.commands import main
from eded.host.runtime.processes import in_processes
workers._LEAST_SECONDS = workers._TASK_SECONDS = 0
parent = os.getpid()
"""


def script(code, *arguments):
    """It returns once every process that holds its output has ended."""
    command = [sys.executable, "-c", START + code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_caller_is_never_forked(model_path, gestures, monkeypatch):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("forked"))
    clips = sorted(gestures.rglob("*.mp4")) * 10
    assert len(eded.load(model_path, jobs=2).predict(clips)) == len(clips)
    assert run("predict", model_path, *clips, "-j", 2).exit_code == 0


def test_workers_predict_as_one_thread_does(model_path, gestures, tmp_path):
    clips = [*sorted(gestures.rglob("*.mp4")), tmp_path / "gone.mp4"] * 2
    arguments = "predict", model_path, *clips, "--json", "-j"
    telling = "os.register_at_fork(before=lambda: os.write(2, b'fork ')); main()"
    one, two = run(*arguments, 1), script(telling, *arguments, 2)
    assert len(one.stdout.splitlines()) == 30
    assert (two.returncode, two.stdout, two.stderr) == (1, one.stdout, "fork fork " + one.stderr)


@pytest.mark.parametrize(
    "mishap",
    [
        "work = lambda n: os._exit(1) if n > 6 and os.getpid() != parent else n",
        "work, os.fork = int, lambda: os.close(-1)",
    ],
    ids=["a worker dies", "no more processes are allowed"],
)
def test_what_workers_leave_is_still_done(mishap):
    done = script(f"{mishap}\nprint(list(in_processes(work, range(40), 2)))")
    assert (done.stdout, done.stderr) == (f"{list(range(40))}\n", "")


def test_a_fault_is_raised_in_its_place():
    done = script("for n in in_processes(lambda n: 6 // (n - 3), range(40), 2): print(n)")
    assert done.stdout.split() == ["-2", "-3", "-6"]
    assert "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize("leave", ["results.close()", "os.kill(parent, 9)"])
def test_no_worker_outlives_the_command(leave):
    done = script(
        "results = in_processes(lambda n: os.getpid() if n < 3 else time.sleep(150), range(9), 2)\n"
        f"print([next(results) == parent for _ in range(3)], flush=True); {leave}"
    )
    assert (done.stdout, done.stderr) == ("[True, True, False]\n", "")
