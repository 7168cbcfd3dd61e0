"""Events from the user's own loop of frames."""

import math
from numbers import Real

import numpy as np

from eded.errors import EdedError
from eded.host.cpu.scaling import scaler
from eded.host.detection.events import Event
from eded.host.methods.default.detector import Detector
from eded.host.model import Model

_BYTE, _TIME = np.dtype(np.uint8), (float, Real)  # a float is far quicker to tell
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
        self._shape: tuple[int, ...] = ()
        self._origin = self._latest = 0.0
        self._ticks = 0  # frames given to the detector, at the model's rate

    def push(self, frame: np.ndarray, seconds: float) -> list[Event]:
        """`frame` is uint8, in grey [y, x] or in OpenCV's colour [y, x, blue green red]."""
        if not (isinstance(seconds, _TIME) and math.isfinite(seconds)):
            raise EdedError(
                f"push: got the time {seconds!r}; give seconds, as time.monotonic() does"
            )
        grey, events = _grey(frame), []
        pause, detector = seconds - self._latest, self._detector
        if not (detector and grey.shape == self._shape and 0 <= pause <= self._longest_pause):
            events, pause = self.close(), 0
            detector = self._begin(grey.shape, seconds)
        # The frame is scaled at once, since a camera may fill the same array again.
        (held, _), (working, scale) = self._pictures
        self._pictures.reverse()
        scale(grey)
        # Each tick shows the nearer frame. One that is nearly due does not wait for the next.
        period, latest = self._period, self._latest
        due = seconds + (pause if pause < period else period) / 2
        while (tick := self._origin + self._ticks * period) <= due:
            self._ticks += 1
            events += detector.see(tick, held if tick - latest < seconds - tick else working)
        self._latest = seconds
        return events

    def close(self) -> list[Event]:
        """End the video, and give the action that was under way, if it is convincing already."""
        detector, self._detector = self._detector, None
        return list(detector.end()) if detector else []

    def _begin(self, shape: tuple[int, ...], seconds: float) -> Detector:
        size = shape[1], shape[0]
        target = self._model.config.fit_frame(*size)
        pair = np.empty((2, *target[::-1]), np.uint8)
        self._pictures = [(each, scaler(size, target).into(each)) for each in pair]
        self._shape, self._origin, self._latest, self._ticks = shape, seconds, seconds, 0
        self._detector = Detector(self._model, size, ends=False)
        return self._detector


def _grey(frame: np.ndarray) -> np.ndarray:
    if isinstance(frame, np.ndarray) and frame.dtype == _BYTE and frame.size:
        if frame.ndim == 2:
            return frame
        if frame.shape[2:] == (1,):
            return frame[..., 0]
        if frame.shape[2:] in [(3,), (4,)]:
            import cv2

            return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    got = f"{frame.dtype} of shape {frame.shape}" if isinstance(frame, np.ndarray) else repr(frame)
    raise EdedError(f"push: got {got[:60]}; give a uint8 array [y, x] or [y, x, blue green red]")
