import re
import subprocess
from fractions import Fraction
from html import unescape

import numpy as np
import pytest

from eded import golden
from eded.errors import EdedError
from eded.hdl.axi.registers import REGISTERS
from eded.hdl.hardware import Hardware
from eded.host.export import bundle, export_verilog
from eded.host.model import Model
from eded.host.video import write_video
from tests import scenes
from tests.host.commands.running import assert_fails, run

CLASSES = ('a"\\0 */ ??/', "| <b>x</b> `y`\n# z", "wave é手1")
CONFIG = golden.Config(48, 32, prototypes=3, stabilise=False)
MODEL = Model(CONFIG, scenes.parameters(scenes.moving(7, 32, 48), CONFIG), CLASSES, Fraction(25))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.eded"
    MODEL.save(path)
    return path


@pytest.fixture(scope="module")
def exported(model):
    folder, video = model.parent / "new folder" / "é", model.parent / "clip.mp4"
    write_video(video, scenes.moving(8, 64, 64), MODEL.rate)
    options = ["--verilog", "--snug", "--speed", 1, "--name", "Mine", "--clip", video]
    result = run("export", model, "-o", folder, *options)
    assert result.exit_code == 0, result.stderr
    assert sorted(result.stdout.splitlines()) == sorted(map(str, folder.iterdir()))
    return folder


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(bundle, "verilog", lambda *_: "new")


def read_hex(path):
    return np.array([int(line, 16) for line in path.read_text().split()], np.uint32)


def test_the_verilog_has_conventional_ports_and_a_module_for_each_stage(exported):
    text = (exported / "Mine.v").read_text(encoding="ascii")
    modules = dict(re.findall(r"^module (\w+) \((.*?)\);", text, re.M | re.S))
    ports = {name: set(re.findall(r"(\w+)(?: = .*)?,?$", modules[name], re.M)) for name in modules}
    others = {port for port in ports.pop("Mine") if not re.match("s_axis?_", port)}
    assert others == {"aclk", "aresetn", "irq"}
    assert all(name.startswith("Mine_") for name in ports)
    for stage in ("aligner", "motion", "max_filter", "patches", "matcher", "classifier"):
        assert {"clk", "rst", "i_valid", "i_ready", "o_valid", "o_ready"} < ports[f"Mine_{stage}"]
    assert "<= ~second_frame;" in text
    assert not re.search(r"\.py|\\|\b_\d+_\b", text)


def test_the_vectors_are_the_clip_at_its_working_size_and_the_golden_result(exported, model):
    frames = np.array([frame.copy() for frame in MODEL.frames(model.parent / "clip.mp4")])
    result = golden.recognise(frames, CONFIG, MODEL.parameters)
    beats = read_hex(exported / "Mine_video.hex").reshape(8, 32, 32)
    assert np.array_equal(beats & 255, frames)
    expected = read_hex(exported / "Mine_expected.hex").view(np.int32)
    assert expected.tolist() == [result.label, *result.scores, *result.matches]
    hop, _ = golden.detect(frames, CONFIG, MODEL.parameters)
    assert read_hex(exported / "Mine_stream.hex").view(np.int32).tolist() == [255, *hop.scores]


def test_the_driver_compiles_and_keeps_class_names_as_text(exported, tmp_path):
    (tmp_path / "main.c").write_text(
        """#include <stdio.h>
        #include "Mine_driver.h"
        int main(void) {
            const char *names[MINE_CLASS_COUNT] = MINE_CLASS_NAMES;
            printf("%s;%s;%s;%u;%x;%x;%d", names[0], names[1], Mine_class_name(2), MINE_LENGTH,
                   MINE_SIZE_RESET, MINE_SIZE_HEIGHT_MASK, MINE_MODEL_WORDS);
            return Mine_class_name(3) != 0;
        }"""
    )
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-I", exported]
    flags.append(exported / "Mine_driver.c")
    subprocess.run(["cc", *flags, "main.c", "-o", "main"], cwd=tmp_path, check=True)
    words = len(read_hex(exported / "Mine_model.hex"))
    wanted = [*CLASSES, str(REGISTERS["length"].offset), "200030", "ffff0000", str(words)]
    assert subprocess.check_output([tmp_path / "main"]).decode().split(";") == wanted


def test_the_manual_keeps_class_names_as_text(exported):
    text = (exported / "Mine.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| \d \| ([^|<`*\\\n]*) \|$", text, re.M)
    assert tuple(map(unescape, cells)) == CLASSES


def test_a_generated_clip_has_the_size_that_the_core_starts_with(tmp_path, quick):
    export_verilog(MODEL, tmp_path, name="core")
    beats = read_hex(tmp_path / "core_video.hex").reshape(-1, CONFIG.height, CONFIG.width)
    assert (beats[:, 0, 0] >> 8 == 2).all()
    assert (beats[:, :, -1] >> 8 == 1).all()
    assert read_hex(tmp_path / "core_expected.hex")[0] < len(CLASSES)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "not a module name") for name in ["", "1a", "../a", "a\n", "a; b", "é", "a" * 65]),
        *((name, "keyword") for name in ["wire", "logic"]),
    ],
)
def test_a_bad_module_name_is_refused(model, tmp_path, name, cause):
    assert_fails(run("export", model, "-o", tmp_path / "out", "--name", name), (ascii(name), cause))
    assert not list(tmp_path.iterdir())


def test_a_bad_clip_leaves_nothing(model, tmp_path):
    clip = tmp_path / "missing.mp4"
    assert_fails(run("export", model, "-o", tmp_path / "out", "--clip", clip), (clip, ""))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("below", "cause"), [("", "not a folder"), ("out", "cannot make")])
def test_a_file_in_the_folders_place_is_refused(model, quick, below, cause):
    assert_fails(run("export", model, "-o", model / below), (model / below, cause))


def test_one_unwritable_file_leaves_the_old_export_as_it_was(model, tmp_path, quick):
    old, blocked = tmp_path / "eded_core.v", tmp_path / "eded_core_model.hex"
    old.write_text(text := "// Made by `eded export`, earlier")
    blocked.mkdir()
    assert_fails(run("export", model, "-o", tmp_path), (blocked, "is a folder"))
    assert (set(tmp_path.iterdir()), old.read_text()) == ({old, blocked}, text)


def test_a_build_that_is_too_small_is_refused(tmp_path):
    with pytest.raises(EdedError, match="its width is 48 but the build holds 32"):
        export_verilog(MODEL, tmp_path, Hardware(32, 32))


@pytest.mark.parametrize("size", ["31x32", "769x512", "768x513", "0x0"])
def test_a_camera_that_the_scaler_cannot_take_is_refused(model, tmp_path, size):
    result = run("export", model, "-o", tmp_path / "out", "--camera", size)
    assert_fails(result, (f"camera {size}", "from 32x32 to 768x512"))
    assert not list(tmp_path.iterdir())


def test_a_camera_sets_the_size_of_the_vectors_and_a_beat_to_one_pixel(model, tmp_path, quick):
    assert run("export", model, "-o", tmp_path, "--camera", "VGA").exit_code == 2
    assert run("export", model, "-o", tmp_path, "--camera", "81x70", "--speed", 4).exit_code == 0
    beats = read_hex(tmp_path / "eded_core_video.hex").reshape(-1, 70, 81)
    assert (beats[:, :, -1] >> 8 == 1).all()
    header = (tmp_path / "eded_core.h").read_text()
    for macro, word in [("CAMERA_RESET", 70 << 16 | 81), ("TEST_SIZE", 32 << 16 | 40)]:
        assert f"#define EDED_CORE_{macro} {word:#010x}u" in header


def test_two_cores_share_a_folders_makefile(tmp_path, quick):
    for name in ("one", "test"):
        export_verilog(MODEL, tmp_path, name=name)
    planned = subprocess.check_output(["make", "-n", "test"], cwd=tmp_path, text=True)
    assert re.findall(r"vvp -N (\w+)", planned) == ["one_tb", "test_tb"]


def test_a_users_makefile_is_left_alone(tmp_path, quick):
    (mine := tmp_path / "Makefile").write_text("mine:")
    assert mine not in export_verilog(MODEL, tmp_path)
    assert mine.read_text() == "mine:"
