"""Resampling by timestamp."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")

MAX_GAP = 10.0  # seconds; a longer pause between two frames is shortened to this
# Ties go to the earlier frame even if stamps were rounded to milliseconds. Otherwise doubling
# a rate would show frames once, twice or three times as the rounding fell.
_TIE = 0.0011


class Timeline:
    """The time that resampling left out, to turn a tick's time back into the source's."""

    def __init__(self) -> None:
        self._times, self._skipped = [-math.inf], [0.0]

    def skip(self, time: float, seconds: float) -> None:
        """From `time` on, the source is `seconds` further ahead."""
        self._times.append(time)
        self._skipped.append(self._skipped[-1] + seconds)

    def seconds(self, time: float) -> float:
        return time + self._skipped[bisect(self._times, time) - 1]


def resample(
    frames: Iterable[tuple[float | None, T]],
    source: Fraction,
    rate: Fraction,
    timeline: Timeline | None = None,
) -> Iterator[tuple[T, int]]:
    """Yield each frame that is nearest to some tick of `rate`, with its number of ticks.

    `frames` are (seconds, frame) in display order, and `source` is their nominal rate. The
    first tick falls on the first frame.
    """
    period, ticks_a_second = min(float(1 / source), MAX_GAP), float(rate)
    timed = _steady(frames, period, timeline or Timeline())
    if (first := next(timed, None)) is None:
        return
    before, held = first
    done, step = 0, period
    for time, frame in timed:
        step = time - before
        due = math.floor((before + step / 2 + min(_TIE, step / 8)) * ticks_a_second) + 1
        if due > done:
            yield held, due - done
            done = due
        before, held = time, frame
    # The last frame lasts as long as the one before it, unless that was a pause.
    end = before + min(step, max(period, 1 / ticks_a_second))
    due = max(1, round(end * ticks_a_second))
    if due > done:
        yield held, due - done


def _steady(
    frames: Iterable[tuple[float | None, T]], period: float, timeline: Timeline
) -> Iterator[tuple[float, T]]:
    """Mend timestamps so that they start at zero, always rise and never leap."""
    origin, before = None, -period
    for stamp, frame in frames:
        time = before + period  # stands in for a stamp that is missing, stuck or running back
        if stamp is not None:
            if origin is None:
                origin = stamp - time
            elif stamp - origin > before + MAX_GAP:
                time = before + MAX_GAP
                # Midway, where the ticks pass from one frame to the other.
                timeline.skip(before + MAX_GAP / 2, stamp - origin - time)
                origin = stamp - time
            elif stamp - origin > before + 1e-6:
                time = stamp - origin
        yield time, frame
        before = time
