"""The exported file, driven by cocotbext-axi. The benches themselves are in axi_benches.py."""

from dataclasses import replace
from fractions import Fraction

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from eded.host.export import export_verilog
from eded.host.model import Model
from tests.hdl.axi_benches import BAKED, CLIP, CONFIG, HARDWARE


def build(folder, speed, language):
    """Export and compile. Returns a function that runs a bench from power-up."""
    model = Model(CONFIG, BAKED, ("a", "b", "c"), Fraction(25))
    source, *_ = export_verilog(model, folder, replace(HARDWARE, speed=speed), "core", CLIP)
    runner = get_runner("icarus")
    options = {"hdl_toplevel": "core", "build_dir": folder}
    runner.build(sources=[source], build_args=[language], timescale=("1ns", "1ns"), **options)

    def run(bench):
        quiet = {"COCOTB_LOG_LEVEL": "WARNING"}
        results = runner.test(
            "tests.hdl.axi_benches", testcase=bench, seed=1, extra_env=quiet, **options
        )
        assert get_results(results) == (1, 0)

    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return build(tmp_path_factory.mktemp("axi"), HARDWARE.speed, "-g2012")


@pytest.mark.parametrize(("speed", "language"), [(1, "-g2005"), (4, "-g2012")])
def test_the_vectors_pass_out_of_reset_as_verilog_and_as_systemverilog(speed, language, tmp_path):
    build(tmp_path, speed, language)("vectors_pass_after_one_write")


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
