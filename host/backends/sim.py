"""The simulated hardware, as a backend."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from eded.golden import Result
from eded.hdl.hardware import Hardware
from eded.host.backends.device import Driver
from eded.host.model import Model
from eded.sim.simulator import SimulatedDevice


class SimBackend:
    """A simulated device and a driver for each thread."""

    parallel = True

    def __init__(self, model: Model, hardware: Hardware, tapping: bool) -> None:
        self._model, self._hardware, self._tapping = model, hardware, tapping
        self._thread = threading.local()
        self._connection()  # a simulator that cannot be built should fail once, not for each clip

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        with self._driver() as driver:
            return driver.run(frames)

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        with self._driver() as driver:
            yield from driver.follow(frames)

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """From a build of its own, as on a board."""
        device = SimulatedDevice(replace(self._hardware, motion_field=True))
        return Driver(device, self._model.config, self._model.parameters).codes(frames)

    def clocks(self) -> int:
        return self._connection()[1].clocks()

    def tapped(self, stage: str) -> np.ndarray:
        return self._connection()[0].tapped(stage)

    @contextmanager
    def _driver(self) -> Iterator[Driver]:
        try:
            yield self._connection()[1]
        except BaseException:
            vars(self._thread).pop("connection", None)  # its taps hold part of a clip
            raise

    def _connection(self) -> tuple[SimulatedDevice, Driver]:
        if not hasattr(self._thread, "connection"):
            device = SimulatedDevice(self._hardware, tapping=self._tapping)
            driver = Driver(device, self._model.config, self._model.parameters)
            self._thread.connection = device, driver
        return self._thread.connection


@contextmanager
def connect(
    model: Model, speed: int = Hardware.speed, tapping: bool = False
) -> Iterator[SimBackend]:
    yield SimBackend(model, Hardware.holding(model.config, len(model.classes), speed), tapping)
