"""`tests/environment.sh`, on a machine made of stand-ins."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("environment.sh")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it installs from Debian")


def need_test_tools(folder, present, user):
    """What the script did, and the packages that it asked apt for."""
    (folder / "bash").symlink_to(shutil.which("bash"))
    (asked := folder / "asked").touch()
    stand_ins = {
        "id": f"echo {user}",
        "apt-get": '[[ $2 != install ]] || echo "${@:4}" >asked',
        **dict.fromkeys(["python", "iverilog", "verilator", "make", *present.split()], ""),
    }
    for name, text in stand_ins.items():
        (folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / name).chmod(0o755)
    done = subprocess.run(
        ["bash", "-c", 'set -euo pipefail; source "$0"; need_test_tools', SCRIPT],
        cwd=folder,
        env={"PATH": str(folder), "EDED_PYTHON": "python"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    return done, asked.read_text().split()


@pytest.mark.parametrize("present", ["", "chromium", "chromedriver", "chromium chromedriver"])
def test_the_browser_and_its_driver_come_as_a_pair(tmp_path, present):
    done, asked = need_test_tools(tmp_path, present, user=0)
    assert done.returncode == 0, done.stderr
    assert asked == ([] if " " in present else ["chromium", "chromium-driver"])


def test_anyone_but_root_is_told_the_command(tmp_path):
    done, asked = need_test_tools(tmp_path, "", user=1000)
    assert (done.returncode, asked) == (1, [])
    assert "`sudo apt-get install chromium chromium-driver`" in done.stderr


def installs(folder, *commands):
    """What each call of pip was asked for, when these commands ran in a copy of the checkout."""
    for name in ("run", "tests/environment.sh", "requirements.lock", "pyproject.toml"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(SCRIPT.parents[1] / name, folder / name)
    (python := folder / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text('#!/bin/bash\n[[ $3 != install ]] || echo "$6 ${@: -1}" >>asked\n')
    python.chmod(0o755)
    script = "; ".join(["set -e", "unset EDED_PYTHON", *commands])
    subprocess.run(["bash", "-c", script], cwd=folder, check=True, timeout=60)
    return (folder / "asked").read_text().splitlines()


def test_run_installs_only_what_a_command_needs_and_only_once(tmp_path):
    commands = "demo", "demo", "build m --board icebreaker", "train d --method interaction"
    asked = installs(tmp_path, *(f"./run {command}" for command in commands))
    assert asked == ["--constraint .", "--constraint .[fpga]", "--constraint .[interaction]"]


def test_the_tests_install_the_whole_lock_which_serves_every_command(tmp_path):
    asked = installs(tmp_path, "./run demo", "source tests/environment.sh", "./run doctor")
    assert asked == ["--constraint .", "--requirement ."]
