"""Events from the user's own loop of frames."""

import math
from numbers import Real

import numpy as np

from eded.errors import EdedError
from eded.host.detection.events import Event
from eded.host.methods.default.detector import Detector, at_working_size
from eded.host.model import Model

_LONGEST_PAUSE = 2.0  # seconds; frames further apart are not one video
_LONGEST_PERIODS = 2  # of the model, if that is longer


class Stream:
    """Takes frames at any rate, and gives each event once, the moment that it is found.

    A frame of another size, a clock that runs back or a long pause begins a new video.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._period = model, float(1 / model.rate)
        self._longest_pause = max(_LONGEST_PAUSE, _LONGEST_PERIODS * self._period)
        self._detector: Detector | None = None
        self._held = np.empty((0, 0), np.uint8)
        self._origin = self._latest = 0.0
        self._ticks = 0  # frames given to the detector, at the model's rate

    def push(self, frame: np.ndarray, seconds: float) -> list[Event]:
        """`frame` is uint8, in grey [y, x] or in OpenCV's colour [y, x, blue green red]."""
        if not (isinstance(seconds, Real) and math.isfinite(seconds)):
            raise EdedError(
                f"push: got the time {seconds!r}; give seconds, as time.monotonic() does"
            )
        grey = _grey(frame)
        size, pause = (grey.shape[1], grey.shape[0]), seconds - self._latest
        goes_on = grey.shape == self._held.shape and 0 <= pause <= self._longest_pause
        events = [] if goes_on else self.close()
        if self._detector is None:
            self._detector = Detector(self._model, size)
            self._origin, self._latest, self._held, self._ticks = seconds, seconds, grey, 0
        # Each tick shows the nearer frame. One that is nearly due does not wait for the next.
        ahead, due = min(seconds - self._latest, self._period) / 2, []
        while (tick := self._origin + self._ticks * self._period) <= seconds + ahead:
            due.append((tick, self._held if tick - self._latest < seconds - tick else grey))
            self._ticks += 1
        self._latest, self._held = seconds, grey
        found = self._detector.see(at_working_size(due, size, self._model.config))
        return events + [event for event in found if event.ongoing]

    def close(self) -> list[Event]:
        """End the video, and give the action that was under way, if it is convincing already."""
        detector, self._detector = self._detector, None
        return [event for event in detector.end() if event.ongoing] if detector else []


def _grey(frame: np.ndarray) -> np.ndarray:
    """A copy, since a camera may fill the same array again."""
    if isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.size:
        if frame.ndim == 2 or frame.shape[2:] == (1,):
            return frame.reshape(frame.shape[:2]).copy()
        if frame.shape[2:] in [(3,), (4,)]:
            import cv2

            return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    got = f"{frame.dtype} of shape {frame.shape}" if isinstance(frame, np.ndarray) else repr(frame)
    raise EdedError(f"push: got {got[:60]}; give a uint8 array [y, x] or [y, x, blue green red]")
