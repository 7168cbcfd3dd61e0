"""What every file of moving pictures offers, whichever library decodes it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from itertools import dropwhile, repeat, takewhile

import av
import numpy as np

from eded.host.video.damage import Gap
from eded.host.video.grey import GreyConverter
from eded.host.video.timing import Timeline, resample

Decoded = Iterator[tuple[float, av.VideoFrame | None]]  # None stands for what was lost


class Source(ABC):
    """An open file, to be read once. `gaps` and `seconds` are final when that is done."""

    rate: Fraction
    claimed_seconds: float
    rate_is_guessed = False
    start = 0.0  # the time of the first frame

    def __init__(self, grey: GreyConverter) -> None:
        self._grey, self.width, self.height = grey, grey.width, grey.height
        self.gaps: list[Gap] = []
        self.seconds = 0.0

    @abstractmethod
    def timed(self, start: float = 0) -> Decoded:
        """Each frame with its time as a player shows it, from `start` or earlier."""

    def duration(self) -> float:
        """When the last frame ends. Headers can be missing or wrong, so that frame is decoded."""
        return max(time for time, _ in self.timed(self.claimed_seconds)) + float(1 / self.rate)

    def excerpt(self, start: float, end: float) -> Decoded:
        half = float(1 / self.rate) / 2
        timed = dropwhile(lambda pair: pair[0] < start - half, self.timed(start))
        timed_part = takewhile(lambda pair: pair[0] < end - half, timed)
        yield from dropwhile(lambda pair: pair[1] is None, timed_part)
        clipped = ((max(start, first), min(end, last)) for first, last in self.gaps)
        self.gaps = [(first, last) for first, last in clipped if last - first > half]
        self.seconds = end - start

    def resampled(
        self,
        timed: Decoded,
        rate: Fraction,
        timeline: Timeline | None = None,
        *,
        colour: bool = False,
        blank: bool = False,
    ) -> Iterator[np.ndarray]:
        """A picture for each tick. A gap holds the picture before it, or is black if `blank`."""
        convert = self._grey.colour if colour else self._grey.convert
        for frame, count in resample(timed, self.rate, rate, timeline):
            if frame is not None:  # as the first always is
                picture = convert(frame)
            elif blank:
                picture = np.zeros_like(picture)
            yield from repeat(picture, count)
