"""Frames as every method takes them: at the model's rate, and enough to fill a patch."""

from collections.abc import Generator, Iterable, Iterator
from fractions import Fraction
from numbers import Real

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES, Config
from eded.host.runtime.threads import stop_if_abandoned
from eded.host.video.clips import Clip, FrameStream, Still, clip_name, read_frames
from eded.host.video.timing import Timeline

Timed = tuple[float, np.ndarray]  # a frame and its time in seconds

MIN_RATE, MAX_RATE = Fraction(1, 10), Fraction(1000)
UNTIMED_RATE = Fraction(25)  # for arrays and images, where nothing else gives one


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
    if count < MIN_FRAMES and not isinstance(clip, Still | FrameStream):
        raise EdedError(
            f"{clip_name(clip)}: too few frames ({count} at {float(rate):.4g} a second); "
            f"give a clip of at least {MIN_FRAMES}"
        )


def timed_frames(
    clip: Clip, rate: Fraction, *, colour: bool = False, blank: bool = False
) -> Iterator[Timed]:
    """As `enough_frames`, with each frame's time in the source."""
    timeline, period = Timeline(), float(1 / rate)
    for number, frame in enumerate(enough_frames(clip, rate, timeline, colour=colour, blank=blank)):
        yield timeline.seconds(number * period), frame


def working_frames(clip: Clip, config: Config, rate: Fraction) -> Iterator[np.ndarray]:
    from eded.host.cpu.scaling import scaled  # reading a model should not load kernels

    return scaled(enough_frames(clip, rate, blank=True), config, ahead=True)


def checked_frames(frames: Iterable[Timed]) -> Iterator[Timed]:
    """Pass a caller's live frames through, refusing the first that the kernels could not take."""
    shape = None
    for timed in frames:
        match timed:
            case (Real() as seconds, np.ndarray() as frame):
                shape = shape or frame.shape
            case _:
                raise EdedError(
                    "watch: expected a list of connections, each of (seconds, frame) pairs; "
                    "give [((n / rate, frame) for n, frame in enumerate(frames))]"
                )
        if frame.dtype != np.uint8 or frame.ndim != 2 or not frame.size or frame.shape != shape:
            raise EdedError(
                f"watch: got a frame of {frame.dtype} and shape {frame.shape}; "
                "expected uint8 arrays [y, x], of one size in each connection"
            )
        yield float(seconds), frame
