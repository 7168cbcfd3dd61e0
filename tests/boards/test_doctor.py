"""`eded doctor`, on a desk made of files and pseudo-terminals."""

import errno
import os
from contextlib import closing
from unittest.mock import Mock

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from eded.boards import doctor, ports
from eded.hdl.standalone.state import ENQUIRY, State, answer
from eded.sim.pins.terminal import Terminal
from tests.boards.benches import replaying, uart_board
from tests.host.commands.running import assert_fails, run
from tests.host.video.media import encode


@pytest.fixture(autouse=True)
def bridges(tmp_path, monkeypatch):
    """A loader, and one board on USB."""
    for name, text in {"busnum": "1", "devnum": "7", "001/007": "", "tty": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "openFPGALoader").write_text("#!/bin/sh\necho openFPGALoader v1.0\n")
    (tmp_path / "openFPGALoader").chmod(0o755)
    bridge = ListPortInfo(str(tmp_path / "tty"))
    bridge.vid, bridge.usb_device_path = 0x0403, str(tmp_path)
    found = [bridge]
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("EDED_PORT", raising=False)
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: found)
    monkeypatch.setattr(doctor, "USB_NODES", tmp_path)
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 0.5)
    return found


def test_a_working_desk_gets_a_line_for_each_check(tmp_path, monkeypatch):
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 60)
    encode(clip := tmp_path / "clip.mp4", 10)
    with closing(Terminal(uart_board())) as terminal:
        result = run("doctor", "--port", terminal.port, "--source", clip)
    said = dict(line.split(": ", 1) for line in result.stdout.splitlines())
    assert (result.exit_code, result.stderr) == (0, "")
    assert list(said) == ["compiler", "tools", "loader", "USB", terminal.port, str(clip)]
    assert said["loader"] == "openFPGALoader v1.0"
    assert said[terminal.port].endswith("up to 128×96, 128 prototypes and 16 classes")


def test_one_fault_does_not_hide_the_next(bridges, tmp_path, monkeypatch):
    bridges.clear()
    monkeypatch.setenv("PATH", str(tmp_path / "001"))
    monkeypatch.delenv("CXX", raising=False)
    assert_fails(
        run("doctor", "--port", tmp_path / "absent"),
        ("c++", "apt install g++"),
        ("openFPGALoader", "apt install openfpgaloader"),
        ("USB", "a cable that carries data"),
        (tmp_path / "absent", "no USB serial port was found"),
    )


def test_each_missing_permission_is_named(tmp_path, monkeypatch):
    denied, access = [tmp_path / "tty", tmp_path / "001" / "007"], os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path not in denied and access(path, mode))
    refusal = serial.SerialException(errno.EACCES, "Permission denied")
    monkeypatch.setattr(serial, "Serial", Mock(side_effect=refusal))
    faults = (denied[0], "dialout"), (denied[1], "udev rules"), ("port", "dialout")
    assert_fails(run("doctor", "--port", "port"), *faults)


def test_a_busy_port_and_a_silent_one_are_told_apart():
    with replaying() as port:
        with closing(ports.open_port(port)):
            assert_fails(run("doctor", "--port", port), (port, "another program is using it"))
        assert_fails(run("doctor", "--port", port), (port, "no answer"))


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (State.RUNNING, "stands alone, and is running"),
        (State.STARTING, "starting; it has not finished a frame"),
        (State.NO_CAMERA, "no camera; no OV7670 answers"),
        (State.WRONG_BYTE_ORDER, "wrong byte order; "),
        (State.NO_PICTURE, "no picture; "),
        (State.BAD_MODEL, "bad model; "),
    ],
)
def test_a_stand_alone_board_is_asked_for_its_state(state, words):
    with replaying(answers={ENQUIRY: b"wave\r\n" + answer(state)}) as port:
        result = run("doctor", "--port", port)
    assert f"{port}: {words}" in result.output
    assert result.exit_code == (state is not State.RUNNING)
