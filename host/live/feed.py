"""A live source, read on a thread of its own so that a slow reader loses frames, not time."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import Self

import numpy as np

from eded.errors import EdedError
from eded.host.live.sources import ask_permission, connect, shown

MAX_LAG = 0.5  # seconds that a frame may wait

_HELD_FRAMES = 64
_RETRY_SECONDS = (0.25, 4.0)  # the wait doubles from one to the other
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class _Waiting:
    arrived: float
    seconds: float
    frame: np.ndarray | None  # None ends a connection


class Feed:
    """Frames of a camera, stream or file at `rate` a second, for use in a `with` block.

    A source that fails at first raises EdedError. One that is lost later is tried again, for
    `patience` seconds or for ever, and `notify` is told. The feed ends after `duration` seconds.
    """

    def __init__(
        self,
        source: str | int | os.PathLike[str],
        rate: Fraction,
        *,
        colour: bool = False,
        duration: float | None = None,
        patience: float | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._source, self.rate, self._colour = str(source), rate, colour
        self._duration = float("inf") if duration is None else duration
        self._patience = float("inf") if patience is None else patience
        self._notify = notify
        self.name = shown(self._source)
        self.frames = self.dropped = self.reconnections = 0
        self.seconds = 0.0  # the time of the newest frame
        self._began = self._last_arrival = 0.0
        self._waiting: deque[_Waiting] = deque()
        self._changed = threading.Condition()
        self._stopping = self._finished = False
        self._fault: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._thread.is_alive():
            self._thread.join(1)  # a read from a silent source cannot be interrupted

    def stop(self) -> None:
        """End the frames. It takes no lock, so a signal handler may call it."""
        self._stopping = True

    def connections(self) -> Iterator[Iterator[tuple[float, np.ndarray]]]:
        """For each connection, its (seconds, frame). Reading starts only now."""
        ask_permission(self._source, self._notify)
        self._thread.start()
        for lost, items in groupby(iter(self._take, None), key=lambda item: item.frame is None):
            if not lost:
                yield ((item.seconds, item.frame) for item in items if item.frame is not None)
        if self._fault:
            raise self._fault

    def _take(self) -> _Waiting | None:
        with self._changed:
            while not (self._waiting or self._finished or self._stopping):
                self._changed.wait(_POLL_SECONDS)
            self._changed.notify()
            return self._waiting.popleft() if self._waiting and not self._stopping else None

    def _put(self, seconds: float, frame: np.ndarray | None) -> None:
        with self._changed:
            # A burst from the network is no lag yet, so give the reader time to take it.
            while len(self._waiting) >= _HELD_FRAMES and not self._lagging():
                self._changed.wait(_POLL_SECONDS)
            if self._lagging():
                # All at once: what follows is then unbroken motion, not a stutter.
                ends = [item for item in self._waiting if item.frame is None]
                self.dropped += len(self._waiting) - len(ends)
                self._waiting = deque(replace(end, arrived=time.monotonic()) for end in ends[:1])
            self._waiting.append(_Waiting(time.monotonic(), seconds, frame))
            self._changed.notify()

    def _lagging(self) -> bool:
        return bool(self._waiting) and time.monotonic() - self._waiting[0].arrived > MAX_LAG

    def _run(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:  # raised again on the reader's thread
            self._fault = error
        finally:
            self._finished = True

    def _keep_connected(self) -> None:
        wait = _RETRY_SECONDS[0]
        while not self._stopping:
            before = self.frames
            if self._read_connection():
                return
            if self.frames > before:
                self._put(self.seconds, None)
                self._notify(f"{self.name}: connection lost; trying again")
                wait = _RETRY_SECONDS[0]
            if time.monotonic() - self._began >= self._duration:
                return
            if time.monotonic() - self._last_arrival >= self._patience:
                raise EdedError(f"{self.name}: no frames for {self._patience:g} s; giving up")
            self._sleep_until(time.monotonic() + wait)
            wait = min(2 * wait, _RETRY_SECONDS[1])

    def _read_connection(self) -> bool:
        """Pass on one connection's frames, and say whether the feed is over."""
        recording, offset = False, 0.0
        try:
            with connect(self._source, self.rate, self._colour) as connection:
                recording = connection.recording
                for number, frame in enumerate(connection.frames):
                    if number == 0:
                        offset = self._connected()
                    seconds = offset + connection.timeline.seconds(float(number / self.rate))
                    if recording:
                        self._sleep_until(self._began + min(seconds, self._duration))
                    if self._stopping or seconds >= self._duration:
                        return True
                    self.frames, self.seconds = self.frames + 1, seconds
                    self._last_arrival = time.monotonic()
                    self._put(seconds, frame)
        except EdedError:
            if recording or not self.frames:
                raise
        if not self.frames:
            raise EdedError(f"{self.name}: gives no frames; check that it is sending")
        return recording

    def _connected(self) -> float:
        """The time of a connection's first frame. The clock runs on while a source is lost."""
        if not self.frames:
            self._began = time.monotonic()
            return 0.0
        self.reconnections += 1
        self._notify(f"{self.name}: connected again")
        return self.seconds + time.monotonic() - self._last_arrival

    def _sleep_until(self, moment: float) -> None:
        while not self._stopping and (left := moment - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_SECONDS))
