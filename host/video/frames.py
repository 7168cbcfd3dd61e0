"""A clip as every backend sees it: at the model's rate and working size."""

from collections.abc import Generator, Iterator
from fractions import Fraction

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES, Config
from eded.host.runtime.threads import stop_if_abandoned
from eded.host.video import Clip, Still, Timeline, clip_name, read_frames

MIN_RATE, MAX_RATE = Fraction(1, 10), Fraction(1000)


def parse_rate(value: Fraction | float | str) -> Fraction:
    """Frames a second, from a number or from text such as "30000/1001"."""
    try:
        rate = Fraction(str(value)).limit_denominator(1001)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"rate must be a number of frames a second, not {value!r}") from None
    check_rate(rate)
    return rate


def check_rate(rate: Fraction) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise ValueError(f"rate must be from {float(MIN_RATE)} to {MAX_RATE} frames a second")


def enough_frames(
    clip: Clip,
    rate: Fraction,
    timeline: Timeline | None = None,
    *,
    colour: bool = False,
    blank: bool = False,
) -> Generator[np.ndarray, None, None]:
    """As `read_frames`, but a clip that ends before it fills a patch raises EdedError.

    So does one that is mostly lost to damage, unless a `timeline` places what is left.
    """
    count, labelled = 0, timeline is None
    for frame in read_frames(clip, rate, timeline, colour=colour, blank=blank, labelled=labelled):
        stop_if_abandoned()
        count += 1
        yield frame
    if count < MIN_FRAMES and not isinstance(clip, Still):
        raise EdedError(
            f"{clip_name(clip)}: too few frames ({count} at {float(rate):.4g} a second); "
            f"give a clip of at least {MIN_FRAMES}"
        )


def timed_frames(
    clip: Clip, rate: Fraction, *, colour: bool = False, blank: bool = False
) -> Iterator[tuple[float, np.ndarray]]:
    """As `enough_frames`, with each frame's time in the source."""
    timeline, period = Timeline(), float(1 / rate)
    for number, frame in enumerate(enough_frames(clip, rate, timeline, colour=colour, blank=blank)):
        yield timeline.seconds(number * period), frame


def working_frames(clip: Clip, config: Config, rate: Fraction) -> Iterator[np.ndarray]:
    from eded.host.cpu.scaling import scaled  # reading a model should not load kernels

    return scaled(enough_frames(clip, rate, blank=True), config, ahead=True)
