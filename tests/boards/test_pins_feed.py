"""The camera's path up to the pipeline, which is quick enough to meet every fault."""

from fractions import Fraction
from functools import cache
from itertools import groupby

import numpy as np
import pytest
from amaranth import Cat, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.boards.tops import Top
from eded.golden.scaler import Scaling, scale
from eded.hdl.standalone.feed import Feed
from eded.hdl.standalone.state import State
from eded.sim.pins.camera import CameraBench
from eded.sim.pins.ov7670 import Line

CLOCK_MHZ, RATE = 24, Fraction(28)
FRAME_CLOCKS = int(CLOCK_MHZ * 1e6 / RATE)
# It leaves a margin, so damage can show after the last pixel that is used.
SCALING = Scaling(factor=7, width=88, height=64)
PICTURES = np.random.default_rng(0).integers(0, 256, (16, 480, 640), np.uint8)
PICTURES[:, :60], PICTURES[:, 60:120] = 255, 0


class FeedTop(Top):
    """The LEDs show `running`, a bit that flips with each pixel, and the pixel.

    The pulse pins show the state.
    """

    def __init__(self, stalls):
        self.feed, self.stalls = Feed(SCALING, CLOCK_MHZ, RATE), stalls
        camera, uart = self.feed.signature.members["camera"], {"rx": In(1), "tx": Out(1, init=1)}
        outputs = {"uart": Out(wiring.Signature(uart)), "leds": Out(10), "pulses": Out(3)}
        super().__init__(CLOCK_MHZ, camera=camera, **outputs)

    def elaborate(self, platform):
        m = self.start()
        m.submodules.feed = feed = self.feed
        wiring.connect(m, feed.camera, wiring.flipped(self.camera))
        pixel, flips, time = Signal(8), Signal(), Signal(24)
        m.d.sync += time.eq(time + 1)
        with m.If(feed.o.valid & feed.o.ready):
            m.d.sync += [pixel.eq(feed.o.p.pixels), flips.eq(~flips)]
        m.d.comb += [
            feed.enable.eq(1),
            feed.o.ready.eq((time[:3] == 0) & (time[16:] != self.stalls)),
            self.leds.eq(Cat(feed.running, flips, pixel)),
            self.pulses.eq(feed.state),
        ]
        return m


@cache
def compiled(stalls):
    return CameraBench.compile(FeedTop(stalls))


class Studio(CameraBench):
    """Films the pictures in turn."""

    def __init__(self, stalls=-1):
        super().__init__(compiled(stalls), CLOCK_MHZ, 115_200, drift=0.3)
        self.pictures = iter(PICTURES)

    def frames(self, count, edit=lambda lines: lines):
        for _ in range(count):
            self.film(next(self.pictures), edit(self.sensor.frame()))

    @property
    def states(self):
        return [State(pattern) for _, pattern in self.pulses]

    def runs(self):
        """For each time that the feed ran, the pictures that came out whole; None for others."""
        self.film(PICTURES[0], self.sensor.frame()[:4])
        known = {scale(picture, SCALING).tobytes(): n for n, picture in enumerate(PICTURES)}
        size, runs = SCALING.width * SCALING.height, []
        steps = zip(self.shown[1:], self.shown, strict=False)
        for running, group in groupby(steps, lambda step: (step[0] | step[1]) & 1 and step[1] & 1):
            pixels = bytes(now >> 2 for now, before in group if (now ^ before) & 2)
            if running:
                starts = range(0, len(pixels) - size + 1, size)
                runs.append([known.get(pixels[start : start + size]) for start in starts])
        return runs


def resized(row, extra_bytes):
    return lambda lines: [Line(row, False, extra_bytes) if x.row == row else x for x in lines]


TEARS = {
    "short line": resized(100, -2),
    "long line": resized(100, 1),
    "short last line": resized(479, -1),
    "missing line": lambda lines: lines[:200] + lines[201:],
    "extra line": lambda lines: lines[:200] + lines[199:],
    "early vsync": lambda lines: lines[:300],
    "stray vsync": lambda lines: [*lines[:300], Line(vsync=True), *lines[300:]],
    "no picture": lambda lines: [Line()] * len(lines),
}


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_the_camera_is_set_up_and_its_frames_are_scaled(mains_hz):
    studio = Studio()
    studio.sensor.mains_hz = mains_hz
    studio.frames(5)
    assert studio.runs() == [[2, 3, 4]]
    assert studio.states == [State.RUNNING]
    before = studio.clocks
    studio.frames(1)
    assert studio.clocks - before == pytest.approx(FRAME_CLOCKS, rel=0.002)


@pytest.mark.parametrize(
    ("spoil", "state"),
    [
        (lambda sensor: setattr(sensor, "wired", False), State.NO_CAMERA),
        (lambda sensor: sensor.stuck.add(0x3A), State.WRONG_BYTE_ORDER),
    ],
    ids=["no control bus", "chroma first"],
)
def test_a_camera_that_does_not_read_back_is_named_and_not_believed_until_it_does(spoil, state):
    studio = Studio()
    spoil(studio.sensor)
    studio.frames(2)
    assert studio.states == [state]
    studio.sensor.wired, studio.sensor.stuck = True, set()
    studio.frames(3)
    assert studio.runs() == [[4]]


def test_frames_that_always_tear_never_count_as_running():
    studio = Studio()
    studio.frames(7, TEARS["short line"])
    assert studio.states == [State.NO_PICTURE]


def test_it_may_start_in_mid_frame():
    studio = Studio()
    studio.frames(1, lambda lines: lines[250:])
    studio.frames(3)
    assert studio.runs() == [[3]]


@pytest.mark.parametrize("tear", TEARS)
def test_a_torn_frame_ends_the_run_and_is_never_completed(tear):
    studio = Studio()
    studio.frames(3)
    studio.frames(1, TEARS[tear])
    studio.frames(3)
    # It is the next VSYNC that completes a frame.
    assert studio.runs() == [[] if tear == "no picture" else [2], [6]]


@pytest.mark.parametrize(("lines", "frames"), [(250, 0.01), (505, 1.1), (250, 6), (250, 6.5)])
def test_a_camera_that_comes_back_is_set_up_before_it_is_believed(lines, frames):
    studio = Studio()
    studio.frames(3)
    studio.frames(1, lambda whole: whole[:lines])
    studio.unplug(int(frames * FRAME_CLOCKS))
    studio.frames(4)
    # After six frames it is back in the middle of a blind set-up, which must end first.
    assert studio.runs() == [[2], [7] if frames == 6 else [6, 7]]


def test_a_camera_left_in_a_mode_with_no_frames_is_set_up_blind():
    studio = Studio()
    studio.sensor.registers[0x18] = 0x20  # HSTOP: every line is short
    studio.frames(11)
    assert studio.runs() == [[9, 10]]


def test_an_overrun_ends_the_run():
    studio = Studio(stalls=(2 * 800_000 + FRAME_CLOCKS * 3 // 2) >> 16)
    studio.frames(7)
    assert studio.runs() == [[2], [6]]
