"""The tutorial's commands, in order, with generated video in place of each camera.

To be quick, fewer and shorter clips are recorded, the folds of `evaluate` learn only briefly, and a
build stops at its estimate. The commands that need a real board are only parsed.
"""

import os
import re
import shlex
import subprocess
from fractions import Fraction
from itertools import count
from pathlib import Path

import pytest

import eded
from eded.host.commands import main, record
from eded.host.video.gestures import gesture_clip
from tests.docs.pages import blocks_of
from tests.docs.shortcuts import hurry, play
from tests.host.commands.running import run
from tests.package import ROOT

PAGE = ROOT / "docs" / "tutorial.md"
MOVEMENTS = {"lamp-on": "swipe-right", "lamp-off": "swipe-left", "none": "circle"}
CLIPS, SECONDS, REST_SECONDS = 3, 2, 3
BOARD_RATE = Fraction(23)
SHOWN = ["lamp-on", "lamp-off"]  # to `watch`


def commands():
    """Each command's arguments, and the shell code that reads its output."""
    code = "".join(block for block, _ in blocks_of(PAGE, "sh"))
    before, *rest = re.split(r"^eded ", code, flags=re.MULTILINE)
    assert not before
    for command in rest:
        words, _, reader = command.partition("|")
        yield shlex.split(words), reader


def acting(labels, seeds):
    """A film of somebody who waits out a countdown before each movement."""

    def film(rate):
        for label in labels:
            clip = gesture_clip(MOVEMENTS[label], next(seeds))
            yield from [clip[0]] * int(REST_SECONDS * rate + 1)
            yield from clip
            yield from [clip[-1]] * int(SECONDS * rate - len(clip))

    return film


@pytest.fixture
def lamp(tmp_path, monkeypatch):
    """The file in which a stand-in for mosquitto_pub notes its arguments."""
    (tool := tmp_path / "mosquitto_pub").write_text('#!/bin/sh\necho "$@" >>"$0.log"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tool.with_suffix(".log")


def test_the_tutorial_switches_a_lamp_and_fits_a_board(lamp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(record, "fixed_rate", lambda source: BOARD_RATE if ":" in source else None)
    seeds, said = count(), {}
    for (name, *arguments), reader in commands():
        if name in ("flash", "doctor"):
            main.get_command(None, name).make_context(name, arguments)
            continue
        with monkeypatch.context() as patch:
            if name == "record":
                play(patch, acting([arguments[1]] * CLIPS, seeds))
                arguments += ["--clips", CLIPS, "--seconds", SECONDS]
            elif name == "watch":
                play(patch, acting(SHOWN, seeds))
            elif name == "evaluate":
                hurry(patch)
            elif name == "build":
                arguments.append("--estimate")
            result = run(name, *arguments)
        assert result.exit_code == 0, result.stderr
        said.setdefault(name, []).append(result.stdout)
        if reader:
            subprocess.run(["sh", "-ec", reader], input=result.stdout, text=True, check=True)

    assert said["record"][0].splitlines()[0] == str(Path("clips/lamp-on/anna_1.mp4"))
    assert "Left and right matter" in said["train"][0]
    assert "too little footage" in said["train"][0]
    assert "in 2 folds" in said["evaluate"][0]
    assert Path("report.html").exists()
    for lines in said["watch"]:
        assert [line.split()[2] for line in lines.splitlines()] == SHOWN
    assert lamp.read_text().splitlines() == ["-t lamp -m on", "-t lamp -m off"]
    assert eded.load("board.eded").classes_.tolist() == ["lamp-off", "lamp-on", "none"]
    assert [line.startswith("It fits") for line in said["build"]] == [True, True]
