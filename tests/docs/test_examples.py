"""Each page's Python examples run, in order, as one program in a folder of generated files.

An example may use `eded`, `clips` and `labels` without defining them, and may name any video,
image, CSV of segments, model or folder of clips: a file is made for each such name.
"""

import ast
import re
import shutil
from functools import partial
from pathlib import Path
from textwrap import dedent

import cv2
import pytest

import eded
from eded.host.methods import METHODS
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import RATE, gesture_clip
from tests.docs.pages import PAGES, blocks_of, for_each
from tests.docs.shortcuts import hurry, play
from tests.host.detection.shows import write_show
from tests.host.methods.interaction.made import write_classes
from tests.host.methods.quick import quick

pytestmark = pytest.mark.filterwarnings("ignore:.* created but never used")

CLASSES = ("swipe-left", "wave")


@pytest.fixture(scope="module")
def hands(tmp_path_factory):
    """Class folders, as small as will do."""
    folder = tmp_path_factory.mktemp("hands")
    for label in CLASSES:
        (folder / label).mkdir()
        for person in range(3):
            clip = gesture_clip(label, person, frames=20, size=(96, 72))
            write_video(folder / label / f"person{person}_1.mp4", clip, RATE)
    return folder


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """A video, and its segments."""
    path = tmp_path_factory.mktemp("long") / "long.mp4"
    return path, write_show(path, CLASSES)


def program_of(page):
    """With the page's own line numbers."""
    program = ast.Module([], [])
    for block, above in blocks_of(page, "python"):
        program.body += ast.increment_lineno(ast.parse(dedent(block)), above).body
    return program


def strings_in(program):
    constants = (node.value for node in ast.walk(program) if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


@for_each([page for page in PAGES if blocks_of(page, "python")])
def test_python_examples_run(page, hands, long_video, model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hurry(monkeypatch)
    folder = write_classes(Path("people"), 8, clips=2) if page.stem == "interaction" else hands
    data, program, (video, segments) = eded.scan(folder), program_of(page), long_video
    pixels = next(read_frames(data.clips[0], RATE, colour=True))

    for name in strings_in(program):
        if re.fullmatch(r"[\w-]*clips", name):
            shutil.copytree(folder, name)
        elif name.endswith(".mp4"):
            shutil.copy(video if name.startswith("long") else data.clips[0], name)
        elif name.endswith((".jpg", ".png")):
            cv2.imwrite(name, pixels[..., ::-1])
        elif name.endswith(".csv"):
            rows = [f"{video},{label},{start},{end}" for label, start, end in segments]
            Path(name).write_text("\n".join(["video,label,start,end", *rows]))
        elif name.endswith(".eded") and page.stem in METHODS:
            quick(page.stem).fit(data.clips, data.labels).save(name)
        elif name.endswith(".eded"):
            shutil.copy(model_path, name)
    play(monkeypatch, partial(read_frames, video))
    monkeypatch.setattr(cv2, "VideoCapture", lambda _, real=cv2.VideoCapture: real(str(video)))

    given = {"clips": data.clips, "labels": data.labels, "claps": data.clips[:2], "pixels": pixels}
    exec(compile(program, page, "exec"), {"__name__": "__main__", "eded": eded, **given})
