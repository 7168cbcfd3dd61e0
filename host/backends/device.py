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
from eded.hdl.streams import clip_result, unpack_result
from eded.host.backends.link import Link, Transport

_FIELD_DELAY = 2  # frames
_UNREAD_ITEMS = 2048  # of a clip's results, which may wait so that the link stays busy


class Driver:
    """Runs clips on a device. A fault on the link raises EdedError; it never changes a result."""

    parallel = False

    def __init__(self, transport: Transport, config: Config, parameters: Parameters) -> None:
        self.link, self.config, self.parameters = Link(transport), config, parameters
        self._classes = len(parameters.bias)
        self._items = config.prototypes + self._classes + 1
        self._loaded = False
        self._identify()

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        return clip_result(self._hops(frames, self.parameters.rule.clip_hop, stream=False))

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        """Each hop's result comes before the next frame is asked for."""
        return self._hops(frames, self.parameters.rule.hop, stream=True)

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
                status.last_state + 1,
                bool(status.portrait),
            )
        except ValueError as error:
            raise self.link.foreign() from error
        if shortfalls := self.hardware.shortfalls(self.config, self._classes):
            raise self.link.fault(
                f"the bitstream cannot run this model: {'; '.join(shortfalls)}; "
                "run `eded build` with this model and flash the result"
            )

    def _start(
        self,
        frames: Iterable[np.ndarray],
        hop: int,
        motion_field: bool = False,
        stream: bool = False,
    ) -> tuple[int, Iterator[np.ndarray]]:
        """Begin a clip. Returns the number of its first result, and its frames again."""
        frames = iter(frames)
        first = next(frames)
        height, width = first.shape
        self._identify()  # the board may have been given another bitstream meanwhile
        if motion_field and not self.hardware.motion_field:
            raise self.link.fault(
                "the bitstream cannot send its motion field; "
                "run `eded build` with --motion-field and flash the result"
            )
        # A device stops if it is reset or receives damage, and either can spoil its model.
        loaded = self._loaded and self.link.status.running
        self._loaded = False
        settings = pack_settings(
            self.config, self._classes, width, height, hop, motion_field, stream
        )
        self.link.send(Kind.START, settings.to_bytes(SETTINGS.size // 8, "little"))
        number = self.link.sequence
        if not loaded:
            self.link.stream(Kind.PROTOTYPES, prototype_bytes(self.parameters))
            self.link.stream(Kind.WEIGHTS, weight_bytes(self.parameters))
        return number, chain([first], frames)

    def _hops(self, frames: Iterable[np.ndarray], hop: int, stream: bool) -> Iterator[Result]:
        """A result can leave the device before the last packet behind it has been checked.

        So each of a stream's waits for that check, and a clip's last waits for all of them.
        """
        read, frames = self._start(frames, hop, stream=stream)
        due, may_wait = read, 0 if stream else max(1, _UNREAD_ITEMS // self._items)
        for count, frame in enumerate(frames, start=1):
            self.link.stream(Kind.PIXELS, frame.tobytes())
            steps, spare = divmod(count - c.MIN_FRAMES + c.FRAMES_PER_STEP, c.FRAMES_PER_STEP)
            if hop and steps > 0 and not spare and not steps % hop:
                due += 1
            if due - read > may_wait:
                if stream:
                    self._confirm()
                yield self._result(read)
                read += 1
        self.link.send(Kind.END)
        self._confirm()
        results = [self._result(number) for number in range(read, due + 1)]
        self._loaded = True
        yield from results

    def _confirm(self) -> None:
        self.link.send(Kind.PING)
        self.link.confirm(self.link.sent)

    def _result(self, number: int) -> Result:
        result = unpack_result(self.link.result(number, self._items), self._classes)
        if result.label not in (None, *range(self._classes)):
            raise self.link.foreign()
        return result
