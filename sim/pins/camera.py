"""A board with a camera, a terminal and a flash."""

import random
from collections.abc import Sequence
from ctypes import CDLL

import numpy as np

from eded.sim.pins.bench import Bench
from eded.sim.pins.ov7670 import Line, Ov7670

_FLASH_WAKE_MICROSECONDS = 30  # the slowest of the common parts
_BEFORE, _TOGETHER, _AFTER = range(3)


class CameraBench(Bench):
    """`drift` is the share of lines on which PCLK rises before or after the clock, not with it."""

    HARNESS = "camera.cc"

    def __init__(
        self, library: CDLL, clock_mhz: float, baud: int, flash: bytes = b"", drift: float = 0
    ) -> None:
        super().__init__(library)
        self.clock_mhz, self.drift, self._random = clock_mhz, drift, random.Random(0)
        self.sensor = Ov7670(clock_mhz)
        self.shown = [0]  # every pattern that the LEDs have had
        self.pulses: list[tuple[int, int]] = []  # (clock, pattern) at each change of those pins
        wake = round(_FLASH_WAKE_MICROSECONDS * clock_mhz)
        self.call("fit", clock_mhz * 1e6 / baud, flash, len(flash), wake)

    def film(self, picture: np.ndarray, lines: Sequence[Line] | None = None) -> None:
        """Send a frame, or these lines in its place."""
        for line in self.sensor.frame() if lines is None else lines:
            drifts = self._random.random() < self.drift
            phase = self._random.choice([_BEFORE, _AFTER]) if drifts else _TOGETHER
            self._play(self.sensor.waveform(line, picture), phase)

    def unplug(self, clocks: int) -> None:
        """The camera is away for this long, and comes back with its registers forgotten."""
        self.sensor.wired = False
        self._play(np.zeros(clocks, np.uint16), _TOGETHER)
        self.sensor = Ov7670(self.clock_mhz)

    def _play(self, words: np.ndarray, phase: int) -> None:
        while len(words):
            words = words[self.call("play", words, len(words), phase, self.sensor.sda) :]
            self._watch()

    def _watch(self) -> None:
        self.pulses += [divmod(word, 1 << 32) for word in self.drain("pulses", np.uint64).tolist()]
        for change in self.drain("changes", np.uint64).tolist():
            seconds, leds = (change >> 16) / self.clock_mhz / 1e6, (change & 0xFFFF) >> 2
            self.sensor.listen(seconds, bool(change & 1), bool(change & 2))
            if leds != self.shown[-1]:
                self.shown.append(leds)
