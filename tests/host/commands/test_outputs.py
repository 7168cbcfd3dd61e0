"""No command writes over an input, or over a file of another kind than its output."""

import shutil
from pathlib import Path

import click
import pytest
from PIL import Image

from eded.host.commands import main
from eded.host.dataset.outputs import Kind
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import assert_fails, run

pytestmark = pytest.mark.usefixtures("trained_once")

CLIP = "clips/wave/person1_wave.mp4"
INPUT, OTHER_OUTPUT, OTHER_KIND = "is also an input", "is also another output", "exists and is not"


@pytest.fixture
def here(gestures, model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(gestures, "clips")
    shutil.copy(model_path, "model")
    shutil.copy(Path(__file__).parents[1] / "methods/sparse" / "format-1.eded", "sparse")
    shutil.copy(CLIP, "idle.mp4")
    Path("link.mp4").symlink_to(CLIP)
    Path("link.html").symlink_to(CLIP)
    Path("hard.mp4").hardlink_to(CLIP)
    Path("dangling").symlink_to("new")
    Path("marks.csv").write_text(f"video,label,start,end\n{CLIP},wave,0,1\nidle.mp4,none,,\n")
    (frames := Path("clips/wave/frames")).mkdir()
    for number, frame in enumerate(gesture_clip("wave", 0, frames=10)):
        Image.fromarray(frame).save(frames / f"{number}.png")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(folder, command, name, cause):
    before, result = contents(folder), run(*command.split())
    result.stderr_bytes = result.stderr_bytes.rpartition(b"block RAMs.\n")[2]  # build's estimate
    assert_fails(result, (name, cause))
    assert (result.stdout, contents(folder)) == ("", before)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"train clips -o {CLIP}", INPUT),
        (f"train clips -o gone/../{CLIP}", INPUT),
        ("train clips -o link.mp4", INPUT),
        ("train clips -o hard.mp4", INPUT),
        ("train clips -o clips/wave/frames/3.png", INPUT),
        ("train clips --method actoms --actoms marks.csv -o marks.csv", INPUT),
        ("train marks.csv -o marks.csv", INPUT),
        ("train marks.csv -o idle.mp4", INPUT),
        ("extend sparse marks.csv -o idle.mp4", INPUT),
        ("evaluate clips --report link.html", INPUT),
        (f"detect model {CLIP} --annotate hard.mp4", INPUT),
        (f"detect model {CLIP} --csv model", INPUT),
        (f"inspect model link.mp4 -o {CLIP}", INPUT),
        ("inspect model clips/wave/frames -o clips/wave/frames/3.png", INPUT),
        (f"detect model {CLIP} --csv new --vtt new", OTHER_OUTPUT),
        (f"detect model {CLIP} --csv new --vtt dangling", OTHER_OUTPUT),
        (f"detect model {CLIP} --csv marks.csv", OTHER_KIND),
        ("train clips -o idle.mp4", OTHER_KIND),
    ],
)
def test_what_a_command_reads_or_did_not_make_is_spared(here, command, cause):
    assert_refused(here, command, command.split()[-1], cause)


WRITERS = [
    ("train clips -o {}", "a.eded"),
    ("extend sparse clips -o {}", "a.eded"),
    ("evaluate clips --report {}", "a.html"),
    ("detect model idle.mp4 --annotate {}", "a.mp4"),
    ("detect model idle.mp4 --csv {}", "a.csv"),
    ("detect model idle.mp4 --vtt {}", "a.vtt"),
    ("inspect model idle.mp4 -o {}", "a.png"),
    ("inspect model idle.mp4 -o {}", "a.webm"),
    *(("export model --name a -o out", f"out/a{end}") for end in (".v", ".h", ".md", "_model.hex")),
    *(("export model --name a -o out", f"out/a{end}") for end in ("_driver.c", ".core", ".xdc")),
    ("build model --board ulx3s-85f -o out", "out/report.json"),
    ("build model --board ulx3s-85f -o out", "out/eded.bit"),
    ("demo --keep out", "out/gestures.eded"),
    ("demo --keep out", "out/unseen/wave/person1_wave.mp4"),
]


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_a_file_of_another_kind_is_spared_whatever_its_name(here, command, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("My notes\n")
    assert_refused(here, command.format(name), name, OTHER_KIND)


def test_every_option_that_writes_is_tried_above():
    tried = {(command.split()[0], command.split()[-2]) for command, _ in WRITERS}
    for name in main.list_commands(None):
        for option in main.get_command(None, name).params:
            if isinstance(option, click.Option) and isinstance(option.type, click.Path):
                only_read = option.name in ("actoms", "unlabelled", "test", "clip", "model_path")
                assert only_read or (name, option.opts[-1]) in tried


@pytest.mark.parametrize(
    "command",
    [
        "train marks.csv --prototypes 8 -o empty",
        "evaluate clips --prototypes 8 --no-augment --folds 2 --report a.html",
        "detect model idle.mp4 --annotate a.mkv --csv a.csv --vtt a.vtt",
        "inspect model idle.mp4",
        "export model --snug",
    ],
)
def test_a_command_may_replace_its_earlier_output(here, command):
    Path("empty").touch()
    with Path("marks.csv").open("a") as file:
        file.write("clips/circle/person1_circle.mp4,circle,0,1\n")
    for _ in range(2):
        result = run(*command.split())
        assert result.exit_code == 0, result.stderr


def test_a_picture_is_not_a_video(here):
    picture, video = Path("clips/wave/frames/0.png").read_bytes(), Path(CLIP).read_bytes()
    assert not Kind.VIDEO.starts(picture) and not Kind.PICTURE.starts(video)
