"""The one driver for simulated and real hardware."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from eded.golden import Config, Parameters, Result
from eded.golden import config as c
from eded.hdl.hardware import Hardware
from eded.hdl.link.protocol import Kind
from eded.hdl.settings import SETTINGS, pack_settings, prototype_bytes, weight_bytes
from eded.hdl.streams import unpack_result
from eded.host.backends.link import Link, Transport

_FIELD_DELAY = 2  # frames


class Driver:
    """Runs clips on a device. A fault on the link raises EdedError; it never changes a result."""

    parallel = False

    def __init__(self, transport: Transport, config: Config, parameters: Parameters) -> None:
        self.link, self.config, self.parameters = Link(transport), config, parameters
        self._classes = len(parameters.bias)
        self._loaded = False
        self._identify()

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        number, frames = self._start(frames, hop=0)
        for frame in frames:
            self.link.stream(Kind.PIXELS, frame.tobytes())
        return self._finish(number)

    def step_matches(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The best matches within each step. They come a step late, to keep the link busy."""
        number, frames = self._start(frames, hop=1)
        step_ends: deque[int] = deque()

        def next_step() -> np.ndarray:
            nonlocal number
            # A step's result can leave the device before its last packet has been checked.
            self.link.confirm(step_ends.popleft())
            number += 1
            return self._result(number - 1).matches

        for count, frame in enumerate(frames, start=1):
            self.link.stream(Kind.PIXELS, frame.tobytes())
            if count >= c.MIN_FRAMES and (count - c.MIN_FRAMES) % c.FRAMES_PER_STEP == 0:
                self.link.send(Kind.PING)
                step_ends.append(self.link.sent)
                if len(step_ends) > 1:
                    yield next_step()
        if step_ends:
            yield next_step()
        self._finish(number)

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Each frame's cell codes. They come two frames late, as the device holds one back."""
        number, frames = self._start(frames, hop=0, motion_field=True)
        frame_ends: deque[int] = deque()

        def next_field(rows: int, columns: int) -> np.ndarray:
            nonlocal number
            self.link.confirm(frame_ends.popleft())
            number += rows
            found = [self.link.result(n, columns) for n in range(number - rows, number)]
            return np.array(found, np.uint16)

        for count, frame in enumerate(frames):
            self.link.stream(Kind.PIXELS, frame.tobytes())
            if count:
                self.link.send(Kind.PING)
                frame_ends.append(self.link.sent)
            if len(frame_ends) > _FIELD_DELAY:
                yield next_field(*map(c.cells, frame.shape))
        self.link.send(Kind.END)
        while frame_ends:
            yield next_field(*map(c.cells, frame.shape))

    def clocks(self) -> int:
        """The clock cycles that the last clip took, from its first pixel to its label."""
        self.link.synchronise()
        return int(self.link.status.clocks)

    def _identify(self) -> None:
        self.link.synchronise()
        status = self.link.status
        try:
            self.hardware = Hardware(
                status.columns * c.SIZE_STEP,
                status.rows * c.SIZE_STEP,
                status.prototypes,
                status.classes,
                bool(status.stabilise),
                status.speed,
                bool(status.motion_field),
            )
        except ValueError as error:
            raise self.link.foreign() from error
        if shortfalls := self.hardware.shortfalls(self.config, self._classes):
            raise self.link.fault(
                f"the bitstream cannot run this model: {'; '.join(shortfalls)}; "
                "run `eded build` with this model and flash the result"
            )

    def _start(
        self, frames: Iterable[np.ndarray], hop: int, motion_field: bool = False
    ) -> tuple[int, Iterator[np.ndarray]]:
        """Begin a clip. Returns the number of its first result, and its frames again."""
        frames = iter(frames)
        first = next(frames)
        height, width = first.shape
        self._identify()
        if motion_field and not self.hardware.motion_field:
            raise self.link.fault(
                "the bitstream cannot send its motion field; "
                "run `eded build` with --motion-field and flash the result"
            )
        # A device stops if it is reset or receives damage, and either can spoil its model.
        loaded = self._loaded and self.link.status.running
        self._loaded = False
        settings = pack_settings(self.config, self._classes, width, height, hop, motion_field)
        self.link.send(Kind.START, settings.to_bytes(SETTINGS.size // 8, "little"))
        number = self.link.sequence
        if not loaded:
            self.link.stream(Kind.PROTOTYPES, prototype_bytes(self.parameters))
            self.link.stream(Kind.WEIGHTS, weight_bytes(self.parameters))
        return number, chain([first], frames)

    def _finish(self, number: int) -> Result:
        self.link.send(Kind.END)
        self.link.send(Kind.PING)
        self.link.confirm(self.link.sent)
        result = self._result(number)
        self._loaded = True
        return result

    def _result(self, number: int) -> Result:
        items = self.config.prototypes + self._classes + 1
        result = unpack_result(self.link.result(number, items), self._classes)
        if result.label not in (None, *range(self._classes)):
            raise self.link.foreign()
        return result
