"""Video cut into shots of about a second and a half. A still is a shot of one frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from eded.host.features.working import resized, working_size

_SECONDS, _FEWEST_FRAMES = 1.5, 19
_FOLLOWED_RATE = 15  # frames a second that are enough to track in
_SIDES = (96, 800)  # a thinner picture is stretched, since the flow and the maps need some room


@dataclass(frozen=True, eq=False)
class Shot:
    times: list[float]
    frames: list[np.ndarray]  # RGB, at the working size
    size: tuple[int, int]  # of the source
    rate: Fraction

    @property
    def followed(self) -> range:
        """The frames in which people and objects are tracked."""
        return range(0, len(self.frames), max(1, round(self.rate / _FOLLOWED_RATE)))

    def keys(self, key_rate: float) -> np.ndarray:
        """The places in `followed` of the frames that the detector sees."""
        length = len(self.followed)
        count = min(max(1, round(len(self.frames) / self.rate * key_rate)), length)
        return ((np.arange(count) + 0.5) * length / count).astype(int)


def shots(
    frames: Iterable[tuple[float, np.ndarray]], rate: Fraction, pixels: int
) -> Iterator[Shot]:
    """From (seconds, grey or RGB frame). A remainder under half a shot joins the last one."""
    length = max(_FEWEST_FRAMES, round(_SECONDS * rate))
    times: list[float] = []
    held: list[np.ndarray] = []
    for seconds, frame in frames:
        size = frame.shape[1], frame.shape[0]
        width, height = np.clip(working_size(size, pixels, enlarge=True), *_SIDES) // 2 * 2
        small = resized(frame, (int(width), int(height)))
        times.append(seconds)
        held.append(small if small.ndim == 3 else np.dstack([small] * 3))
        if len(held) == length + length // 2:
            yield Shot(times[:length], held[:length], size, rate)
            times, held = times[length:], held[length:]
    if held:
        yield Shot(times, held, size, rate)
