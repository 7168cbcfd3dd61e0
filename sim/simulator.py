"""The compiled simulator, and the byte transport on top of it."""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from amaranth.lib import wiring

from eded.errors import EdedError
from eded.golden import config as c
from eded.hdl import classifier
from eded.hdl.hardware import Hardware
from eded.hdl.link.device import Device
from eded.sim.compiler import load_cached
from eded.sim.taps import TAPS, Tapped, unpack

_BURST = 100_000  # clocks between chances to press Ctrl-C
_POLL = 256


def patience(hardware: Hardware) -> int:
    """More clocks than a working build can stay silent: four frames that move everywhere."""
    cells = c.cells(hardware.width) * c.cells(hardware.height)
    sweep = hardware.prototypes * c.PATCH_BITS // hardware.grade.match_bits
    return 4 * cells * (400 + sweep // 4) + 4 * (
        20 * hardware.prototypes + classifier.clocks(hardware)
    )


class Simulator:
    """A design with streams `i` and `o`, run clock by clock. `name` must describe it fully."""

    def __init__(
        self,
        name: str,
        design: Callable[[], wiring.Component],
        hardware: Hardware,
        *,
        tapping: bool,
    ) -> None:
        self.hardware = hardware
        library = load_cached(
            name, lambda: Tapped(design()), Path(__file__).with_name("streams.cc")
        )
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        signatures: list[tuple[Any, Any, list[Any]]] = [
            (library.bench_create, pointer, [ctypes.c_bool]),
            (library.bench_destroy, None, [pointer]),
            (library.bench_clocks, ctypes.c_uint64, [pointer]),
            (library.bench_send, size, [pointer, pointer, size, size, size]),
            (library.bench_idle, None, [pointer, size]),
            (library.bench_count, size, [pointer, size]),
            (library.bench_take, None, [pointer, size, pointer]),
        ]
        for function, returned, arguments in signatures:
            function.restype, function.argtypes = returned, arguments
        self._library, self._bench = library, library.bench_create(tapping)
        weakref.finalize(self, library.bench_destroy, self._bench)

    @property
    def clocks(self) -> int:
        return int(self._library.bench_clocks(self._bench))

    def send(self, words: np.ndarray, tag: int = 0) -> None:
        """`tag` is the same in each beat, above the 64 bits of its word."""
        words, stalled = np.ascontiguousarray(words, np.uint64), 0
        while len(words):
            sent = self._library.bench_send(self._bench, words.ctypes.data, len(words), tag, _BURST)
            words, stalled = words[sent:], 0 if sent else stalled + _BURST
            if stalled > patience(self.hardware):
                raise EdedError("the simulated hardware stopped taking input")

    def receive(self) -> np.ndarray:
        """Run until there is output. Empty if none comes."""
        for _ in range(patience(self.hardware) // _POLL):
            if self._library.bench_count(self._bench, 0):
                break
            self._library.bench_idle(self._bench, _POLL)
        return self._take(0)

    def tapped(self, stage: str) -> np.ndarray:
        """What a stage has put out since the last call."""
        return unpack(self._take(1 + list(TAPS).index(stage)), stage, self.hardware)

    def _take(self, channel: int) -> np.ndarray:
        words = np.empty(self._library.bench_count(self._bench, channel), np.uint64)
        self._library.bench_take(self._bench, channel, words.ctypes.data)
        return words


class SimulatedDevice(Simulator):
    """A board without the board: the byte transport that the driver talks to."""

    name = "the simulator"

    def __init__(self, hardware: Hardware, *, tapping: bool = False) -> None:
        super().__init__(f"Device({hardware})", lambda: Device(hardware), hardware, tapping=tapping)

    def write(self, data: bytes) -> None:
        self.send(np.frombuffer(data, np.uint8))

    def read(self) -> bytes:
        return self.receive().astype(np.uint8).tobytes()
