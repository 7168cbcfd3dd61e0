"""The build that sends its camera's picture, at its pins, and the commands that read it."""

from functools import cache

import numpy as np
import pytest

from eded.boards import camera, doctor, ports
from eded.errors import EdedError
from eded.golden.scaler import Scaling, scale
from eded.host.deployment.building import plan
from eded.host.video import probe, read_frames
from eded.sim.pins.camera import CameraBench
from tests.boards.benches import replaying
from tests.host.commands.running import assert_fails, run

RATE, SET_UP, WHOLE = 23, 2, 10
SCALING = Scaling(factor=5, width=128, height=96)
# Flat halves, which survive H.264. Half of each frame is at a level that a packet would escape.
PICTURES = np.full((SET_UP + WHOLE + 5, 480, 640), 0xC0, np.uint8)
PICTURES[:, :240] = 12 * np.arange(len(PICTURES))[:, None, None]
PICTURES[:, :40] = np.random.default_rng(0).integers(0, 256, (len(PICTURES), 40, 640))


@cache
def compiled():
    design = plan(None, "icebreaker")
    return CameraBench.compile(design.top()), design.clock_mhz, design.uart_baud


@cache
def filmed():
    """All that the board sends. One frame is torn, and it takes two more to start again."""
    bench = CameraBench(*compiled(), drift=0.05)
    for number, picture in enumerate(PICTURES):
        lines = bench.sensor.frame()
        bench.film(picture, lines[:300] + lines[301:] if number == SET_UP + WHOLE else lines)
    return bench.get()


class Recording:
    def __init__(self, data):
        self.read = iter([data, b""]).__next__


def sent(pictures):
    frames = np.array([scale(picture, SCALING) for picture in pictures])
    return frames - np.isin(frames, (0xC0, 0xDB))


def test_frames_are_golden_and_keep_pace_until_one_tears():
    received = camera.packets(Recording(filmed()))
    for pictures in PICTURES[SET_UP : SET_UP + WHOLE], PICTURES[-2:-1]:
        rate, frames = camera.unbroken_run("board", received)
        assert rate == RATE
        np.testing.assert_array_equal(list(frames), sent(pictures))


def test_a_damaged_frame_ends_a_run():
    data = bytearray(filmed())
    data[len(data) // 3] ^= 1
    received = camera.packets(Recording(bytes(data)))
    runs = [list(camera.unbroken_run("board", received)[1]) for _ in range(2)]
    wanted = sent(PICTURES[SET_UP : SET_UP + WHOLE])
    np.testing.assert_array_equal(runs[0], wanted[: len(runs[0])])
    assert runs[0] and (runs[1][0] == wanted[len(runs[0]) + 2]).all()


def test_record_saves_the_boards_own_frames_at_its_own_rate(tmp_path):
    with replaying(filmed()) as port:
        options = "--clips", 1, "--seconds", 0.3, "--countdown", 0
        result = run("record", tmp_path, "wave", "--source", f"board:{port}", *options)
    (path,) = result.stdout.splitlines()
    clip = np.array(list(read_frames(path, RATE)))
    assert (probe(path).rate, clip.shape) == (RATE, (7, 96, 128))
    np.testing.assert_allclose(np.diff(clip[:, 16:40].mean(axis=(1, 2))), 12, atol=2)


def test_doctor_describes_the_picture():
    with replaying(filmed()) as port:
        assert doctor.board(port).startswith(f"{port}: sends pictures of 128×96, 23 a second")


def test_a_board_with_no_camera_says_so_and_nothing_is_recorded(tmp_path):
    bench = CameraBench(*compiled())
    bench.sensor.wired = False
    bench.film(PICTURES[0])
    with replaying(bench.get()) as port:
        result = run("record", tmp_path, "wave", "--source", f"board:{port}")
    assert_fails(result, (port, "no camera; no OV7670 answers"))
    assert (bench.leds, list(tmp_path.iterdir())) == (2, [])


def test_another_bitstream_is_told_from_this_one(monkeypatch):
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 0.1)
    with replaying(b"wave\r\n") as address, pytest.raises(EdedError, match="build --picture"):
        camera.unbroken_run(address, camera.packets(ports.open_port(address)))
