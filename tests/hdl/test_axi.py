"""The exported files in simulation: under their own testbench, and driven by cocotbext-axi."""

import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from eded.host.export import export_verilog
from eded.host.model import Model
from tests import scenes
from tests.hdl.axi_benches import BAKED, CLIP, CONFIG, HARDWARE

MODEL = Model(CONFIG, BAKED, ("a", "b", "c"), Fraction(25))


def export(folder, speed, clip=CLIP, camera=None):
    return export_verilog(MODEL, folder, replace(HARDWARE, speed=speed), "core", clip, camera)


def make(folder, *arguments):
    """Its exit status and all that it printed."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(["make", "-s", *arguments], cwd=folder, timeout=900, **options)
    return done.returncode, done.stdout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A function that runs a bench from power-up, with the core read as SystemVerilog."""
    folder = tmp_path_factory.mktemp("axi")
    source, *_ = export(folder, HARDWARE.speed)
    runner = get_runner("icarus")
    options = {"hdl_toplevel": "core", "build_dir": folder}
    runner.build(sources=[source], build_args=["-g2012"], **options)

    def run(bench, module="axi_benches"):
        quiet = {"COCOTB_LOG_LEVEL": "WARNING"}
        results = runner.test(
            f"tests.hdl.{module}", testcase=bench, seed=1, extra_env=quiet, **options
        )
        assert get_results(results) == (1, 0)

    return run


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Its clip is narrower than the model's frame, and its stream has an event."""
    folder = tmp_path_factory.mktemp("exported")
    model = replace(MODEL, config=replace(CONFIG, width=40))
    export_verilog(model, folder, replace(HARDWARE, speed=2), "core", scenes.moving(9, 32, 32, 1))
    return folder


def test_make_passes_the_lint_and_the_vectors(exported):
    assert (exported / "core_stream.hex").read_text().split()[4] != "000000ff"
    status, printed = make(exported, "lint", "test")
    assert (status, "all 2 hops.\nPASS" in printed) == (0, True), printed


@pytest.mark.parametrize(("speed", "camera"), [(1, None), (5, None), (4, (66, 65))])
def test_the_smallest_core_the_fastest_and_one_behind_a_scaler_pass_too(speed, camera, tmp_path):
    export(tmp_path, speed, camera=camera)
    status, printed = make(tmp_path, "lint", "test", "ARGS=+clip")
    assert (status, "PASS" in printed) == (0, True), printed


@pytest.mark.parametrize(
    ("file", "last_line", "complaint"),
    [
        ("expected", "00001234", "MATCHES[4] is"),
        ("stream", "00001234", "SCORES[2] is"),
        ("expected", "", "missing or too short"),
    ],
)
def test_make_fails_on_a_wrong_vector(exported, tmp_path, file, last_line, complaint):
    path = shutil.copytree(exported, tmp_path / "copy") / f"core_{file}.hex"
    path.write_text("\n".join([*path.read_text().split()[:-1], last_line]))
    status, printed = make(path.parent, "test")
    assert status and complaint in printed and "PASS" not in printed, printed


@pytest.mark.parametrize(
    "bench",
    [
        "registers_follow_the_map",
        "bad_settings_are_refused",
        "malformed_frames_stop_the_clip",
        "video_that_is_under_way_at_reset_is_joined_at_its_next_frame",
        "a_clip_ends_only_where_asked",
        "a_result_cut_short_does_not_spoil_the_next",
        "live_video_recovers_and_raises_events",
        "another_model_loads",
    ],
)
def test_control(run, bench):
    run(bench)


def test_the_c_driver(run):
    run("the_driver_labels_a_clip_loads_a_model_and_takes_an_event", "driver_bench")
