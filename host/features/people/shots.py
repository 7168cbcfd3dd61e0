"""Video cut into shots of about a second and a half. A still is a shot of one frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from eded.host.features.working import resized, working_size
from eded.host.runtime.streams import chunks
from eded.host.video import Timed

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


def shots(frames: Iterable[Timed], rate: Fraction, pixels: int) -> Iterator[Shot]:
    """From grey or RGB frames. A remainder under half a shot joins the last one."""
    scaled = ((seconds, _working(frame, pixels), frame.shape) for seconds, frame in frames)
    for chunk in chunks(scaled, max(_FEWEST_FRAMES, round(_SECONDS * rate))):
        times, pictures, shapes = map(list, zip(*chunk, strict=True))
        yield Shot(times, pictures, shapes[0][1::-1], rate)


def _working(frame: np.ndarray, pixels: int) -> np.ndarray:
    width, height = np.clip(working_size(frame, pixels, enlarge=True), *_SIDES) // 2 * 2
    small = resized(frame, (int(width), int(height)))
    return small if small.ndim == 3 else np.dstack([small] * 3)
