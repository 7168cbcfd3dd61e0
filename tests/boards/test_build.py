import json
import os
import sys
from pathlib import Path

import pytest
from amaranth.build import DiffPairs, Subsignal

from eded.boards import BOARDS, find_board
from eded.boards.build import write_sources
from eded.boards.fitting import design_for
from eded.golden import DEFAULT, Config
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.deployment.building import plan, sized_for
from eded.host.model import Model
from tests.host.commands.running import run

OWN_BOARD = """
from dataclasses import replace
from eded.boards.ulx3s import ULX3S_25F
from eded.boards.chips.ecp5 import Ecp5

BOARD = replace(ULX3S_25F, name="mine", chip=Ecp5(luts=44000, brams=108), speed=2)
"""


@pytest.fixture(scope="module")
def small_model(gestures, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.eded"
    assert run("train", gestures, "-o", path, "--board", "icebreaker").exit_code == 0
    return path


def one_line(result, *words):
    assert result.exit_code == 1
    (line,) = [line for line in result.stderr.splitlines() if not line.endswith(("...", "RAMs."))]
    assert all(word in line for word in words), line


def test_a_real_bitstream_meets_its_timing_and_its_estimate(small_model, tmp_path):
    folder = tmp_path / "mön tableau" / "构建"
    result = run("build", small_model, "--board", "icebreaker", "-o", folder)
    assert result.exit_code == 0, result.stderr
    report = json.loads((folder / "report.json").read_text())
    assert b"\x7e\xaa\x99\x7e" in Path(report["bitstream"]).read_bytes()[:64]  # iCE40's sync word
    assert report["fmax_mhz"] >= report["clock_mhz"] == 24
    assert report["dsps"] == 0
    assert report["estimate"]["luts"] == pytest.approx(report["luts"], rel=0.15)
    assert report["estimate"]["brams"] == report["brams"]
    assert report["estimate"]["sprams"] == report["sprams"]
    assert not list(folder.glob(".eded-*"))
    kinds = {".bin": Kind.BITSTREAM, ".json": Kind.BUILD_REPORT, ".log": Kind.LOG}
    check_outputs((path, kinds[path.suffix]) for path in folder.iterdir())  # as the next build will


@pytest.mark.parametrize(
    ("mhz", "said", "cause"),
    [
        (23.9, "log", "23.9"),
        (30, "Warning: Hold/min time violation for clock 'posedge c':", "hold time"),
    ],
)
def test_a_build_that_misses_timing_fails_and_spares_the_last(
    mhz, said, cause, small_model, tmp_path, monkeypatch
):
    def tool(command, folder, log):
        (folder / log).write_text(said)
        clocks = {"clock": {"achieved": mhz, "constraint": 24}}
        (folder / "timing.json").write_text(json.dumps({"fmax": clocks, "utilization": {}}))

    monkeypatch.setattr("eded.boards.build.run_tool", tool)
    earlier = {"eded.bin": b"\x7e\xaa\x99\x7e", "report.json": b'{"board": "a", "loader": "a"}'}
    for name, content in earlier.items():
        (tmp_path / name).write_bytes(content)
    result = run("build", small_model, "--board", "icebreaker", "-o", tmp_path)
    one_line(result, "missed timing", cause)
    assert {name: (tmp_path / name).read_bytes() for name in earlier} == earlier
    assert (tmp_path / "failed-place-and-route.log").exists()


def test_a_model_that_does_not_fit_is_told_what_to_change(model_path, tmp_path):
    result = run("build", model_path, "--board", "icebreaker", "-o", tmp_path / "out")
    one_line(result, "does not fit", "block RAMs", "--board icebreaker", "--no-stabilise")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("board", BOARDS)
def test_a_model_trained_for_a_board_fits_it_with_or_without_a_camera(board, gestures, tmp_path):
    assert run("train", gestures, "-o", tmp_path / "m", "--board", board).exit_code == 0
    for mode in ([], ["--camera"]):
        result = run("build", tmp_path / "m", "--board", board, "--estimate", "--json", *mode)
        estimate, chip = json.loads(result.stdout), find_board(board).chip
        assert estimate["luts"] <= chip.luts
        assert estimate["brams"] <= chip.brams


def test_many_classes_leave_room_for_fewer_prototypes():
    few, many = (sized_for("ulx3s-25f", classes, {})["prototypes"] for classes in (10, 60))
    assert few == DEFAULT.prototypes > many


def test_27_classes_keep_all_the_prototypes_on_the_smallest_board():
    assert sized_for("icebreaker", 27, {})["prototypes"] == DEFAULT.prototypes


def test_the_default_model_of_27_classes_fits_the_smaller_ecp5():
    assert Config(**sized_for("ulx3s-25f", 27, {})) == DEFAULT


@pytest.mark.parametrize(
    ("board", "config"),
    [
        ("icebreaker", Config(128, 96, 256, stabilise=False)),
        ("tang-nano-9k", Config(128, 96, 192, stabilise=False)),
        ("ulx3s-25f", Config()),
    ],
)
def test_a_format_1_model_still_fits_the_board_that_it_was_trained_for(board, config):
    assert not design_for(find_board(board), config, 16).hardware.shortfalls(config, 16)


def test_a_size_that_was_asked_for_is_never_changed(gestures, tmp_path):
    options = "--board", "tang-nano-9k", "--prototypes", 1024
    one_line(run("train", gestures, "-o", tmp_path / "m", *options), "does not fit")


@pytest.mark.parametrize(
    ("board", "mode", "pins"),
    [
        # The camera, flash, clock, UART, LEDs, pulses and the ESP32's two.
        ("icebreaker", "camera", 8 + 6 + 6 + 1 + 2 + 3 + 2),
        ("tang-nano-9k", "camera", 8 + 6 + 1 + 2 + 3 + 5),
        ("ulx3s-25f", "camera", 8 + 6 + 1 + 2 + 3 + 5 + 2),
        ("ulx3s-25f", "ft232h", 8 + 6 + 1 + 1 + 2),
    ],
)
def test_every_port_has_a_pin_of_its_own(board, mode, pins, gestures, tmp_path):
    run("train", gestures, "-o", tmp_path / "m", "--board", board)
    platform = write_sources(plan(Model.load(tmp_path / "m"), board, mode), tmp_path)
    sites = [site for _, site, _ in platform.iter_port_constraints_bits()]
    assert len(sites) == len(set(sites)) == pins


@pytest.mark.parametrize("name", BOARDS)
def test_no_pulse_pin_is_wired_to_anything_else(name):
    board = find_board(name)
    platform = board.platform()
    platform.add_resources(board.resources)
    sites = {True: [], False: []}

    def collect(part, resource):
        for io in part.ios:
            if isinstance(io, Subsignal):
                collect(io, resource)
            else:
                for pins in (io.p, io.n) if isinstance(io, DiffPairs) else (io,):
                    sites[resource.name == "pulse"] += pins.map_names(platform._conn_pins, resource)

    for resource in platform.resources.values():
        # The Tang Nano's display connectors are to be left empty.
        if name != "tang-nano-9k" or resource.name not in ("lcd", "hdmi"):
            collect(resource, resource)
    assert len(set(sites[True]) - set(sites[False])) == board.pulse_pins >= 2


def test_a_users_board_is_one_file(model_path, tmp_path):
    (tmp_path / "my board.py").write_text(OWN_BOARD)
    result = run("build", model_path, "--board", tmp_path / "my board.py", "--estimate")
    assert "of 44000 LUTs" in result.stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--board", "ulx4"], ["ulx4", "unknown board", "icebreaker"]),
        (["--board", "absent.py"], ["absent.py", "cannot load"]),
        (["--board", "icebreaker", "--link", "ft232h"], ["icebreaker", "ft232h"]),
        (["--board", "icebreaker", "--baud", 12_000_000], ["clocks a bit"]),
        (["--board", "icebreaker", "--clock", 24.1], ["PLL", "24.1"]),
        (["--board", "icebreaker", "--speed", 3], ["speed"]),
        (["--board", "ulx3s-85f", "--camera", "--speed", 4], ["speed"]),
        (["--board", "icebreaker", "--camera", "--baud", 300], ["outrun", "--baud"]),
    ],
)
def test_an_impossible_build_gets_one_line_before_any_tool_runs(options, words, small_model):
    one_line(run("build", small_model, "--estimate", *options), *words)


@pytest.mark.parametrize("board", BOARDS)
def test_a_picture_build_needs_no_model(board):
    assert "It fits" in run("build", "--board", board, "--picture", "--estimate").stdout


def test_a_picture_build_refuses_a_model_and_a_slow_line(small_model):
    options = "build", "--board", "icebreaker", "--estimate"
    assert "drop MODEL" in run(*options, "--picture", small_model).stderr
    assert "give a MODEL" in run(*options).stderr
    one_line(run(*options, "--picture", "--baud", 115200), "less than a frame", "--baud")


@pytest.mark.parametrize(
    ("config", "window"),
    [(find_board("icebreaker").config, 2048), (Config(128, 96, 512, stabilise=False), 512)],
)
def test_the_uart_has_the_largest_window_that_fits(config, window):
    assert design_for(find_board("icebreaker"), config, 16).top().device.buffer == window


def test_pll_settings_are_those_of_the_chips_own_tools():
    ice40, ecp5 = find_board("icebreaker").chip, find_board("ulx3s-85f").chip
    assert ice40.dividers(12, 24) == (0, 63, 5)  # from icepll -i 12 -o 24
    assert ecp5.dividers(25, 75) == (1, 3, 8)  # from ecppll -i 25 -o 75
    assert ecp5.dividers(25, 62.5) == (2, 5, 10)


class TestFlash:
    @pytest.fixture
    def built(self, tmp_path):
        (tmp_path / "eded.bit").write_bytes(b"bits")
        report = {"bitstream": "/where/it/was/built/eded.bit", "loader": "ulx3s"}
        (tmp_path / "report.json").write_text(json.dumps(report))
        return tmp_path

    @staticmethod
    def loader(folder, monkeypatch, body):
        tool = folder / "openFPGALoader"
        tool.write_text(f"#!{sys.executable}\nimport sys\n{body}\n")
        tool.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    @pytest.mark.parametrize(("option", "flag"), [([], []), (["--persist"], ["--write-flash"])])
    def test_the_loader_gets_the_board_and_the_bitstream(self, option, flag, built, monkeypatch):
        self.loader(
            built, monkeypatch, "open(sys.argv[0] + '.args', 'w').write(repr(sys.argv[1:]))"
        )
        assert run("flash", built, *option).exit_code == 0
        wanted = ["--board=ulx3s", *flag, str(built.resolve() / "eded.bit")]
        assert (built / "openFPGALoader.args").read_text() == repr(wanted)

    def test_a_failure_is_passed_on(self, built, monkeypatch):
        self.loader(built, monkeypatch, "sys.exit('unable to open\\nftdi device')")
        one_line(run("flash", built), "unable to open ftdi device")

    @pytest.mark.parametrize(
        ("said", "status", "words"),
        [
            ("Wait for CDONE \x1b[31mFAIL\x1b[0m", 0, ["(Wait for CDONE FAIL)"]),
            ("Load SRAM DONE\nCRC check : FAIL\nRead: 0x0", 0, ["(CRC check : FAIL)"]),
            ("Either GOWIN_VLD or POR should be set, aborting: 0", 0, ["GOWIN_VLD"]),
            ("unable to open ftdi device: -3 (device not found)", 1, ["cable"]),
            ("unable to open ftdi device: -4 (usb_open() failed)", 1, ["udev rules"]),
        ],
    )
    def test_a_failed_load_is_never_done(self, said, status, words, built, monkeypatch):
        self.loader(built, monkeypatch, f"print({said!r}); sys.exit({status})")
        result = run("flash", built)
        one_line(result, *words)
        assert not result.stdout

    def test_a_missing_loader_names_its_package(self, built, monkeypatch):
        monkeypatch.setenv("PATH", str(built))
        one_line(run("flash", built), "apt install openfpgaloader")

    def test_a_folder_with_no_build_is_refused(self, tmp_path):
        one_line(run("flash", tmp_path), "report.json")
