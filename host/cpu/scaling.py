"""Scaling to the working size, in integers, so that every machine gets the same pixels.

An output pixel is the mean of the source under it: of at least one source pixel's width, which
makes enlarging bilinear. Rows are mixed first and then columns, each with weights in 256ths and
rounded to the nearest level.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice

import numpy as np
from numpy import intp, uint8, uint16

from eded.golden import Config
from eded.host.cpu.pictures import with_whole_rows
from eded.host.cpu.transposing import LEAST_SIDE, transpose
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native

_BITS = 8
_RUN = 64  # pixels that are mixed at once
_PREFETCH = 2048  # bytes ahead: a large clip in memory is not in the cache
_AHEAD_PIXELS, _AHEAD_FRAMES = 1 << 21, 64


class Scaler:
    """Scales frames of one (width, height) to another, of sides 32 or more."""

    def __init__(self, source: tuple[int, int], target: tuple[int, int]) -> None:
        self._source, self._target = source[::-1], target[::-1]
        if source != target and min(target) < LEAST_SIDE:
            raise ValueError(f"cannot scale to {target}: each side must be at least {LEAST_SIDE}")
        self._scale = _scale.given(*_taps(source[1], target[1]), *_taps(source[0], target[0]))

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        return self.each([frame])[0]

    def each(self, frames: Sequence[np.ndarray]) -> Sequence[np.ndarray] | np.ndarray:
        """Several frames in one call, during which other threads can run."""
        if self._source == self._target:
            return frames
        frames = with_whole_rows(frames)
        given = handles(frames, self._source)
        if (lacking := _RUN - self._source[1]) > 0:
            frames = [np.pad(frame, [(0, 0), (0, lacking)]) for frame in frames]
            given = handles(frames, frames[0].shape)
        out = np.empty((len(frames), *self._target), np.uint8)
        self._scale(*self._room(), out, given)
        return out

    def into(self, out: np.ndarray) -> Callable[[np.ndarray], None]:
        """For one frame at a time, in one thread: a call that fills `out`."""
        if self._source == self._target:
            return partial(out.__setitem__, ...)
        if self._source[1] < _RUN:
            return lambda frame: np.copyto(out, self(frame))
        assert out.shape == self._target
        return self._scale.given(*self._room(), out[None]).of_one_picture(self._source)

    def _room(self) -> list[np.ndarray]:
        (height, width), across = self._target, max(self._source[1], _RUN)
        between = (height, across), (across, height), (width, height)
        return [np.empty((rows + 1, columns), np.uint8)[:rows] for rows, columns in between]


scaler = lru_cache(maxsize=64)(Scaler)


def scaled(
    frames: Iterable[np.ndarray], config: Config, *, ahead: bool = False
) -> Iterator[np.ndarray]:
    """Frames of one size, at the size at which `config` works on them.

    Reading `ahead` is quicker, but would delay a live source.
    """
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    height, width = first.shape
    scale = scaler((width, height), config.fit_frame(width, height))
    count = min(max(1, _AHEAD_PIXELS // first.size), _AHEAD_FRAMES) if ahead else 1
    frames = chain([first], frames)
    while some := list(islice(frames, count)):
        yield from scale.each(some)


def _taps(source: int, target: int) -> tuple[np.ndarray, np.ndarray]:
    """For each output pixel, the first source pixel that it mixes and the weights from there."""
    pixel = 2 * target  # a source pixel's width, in units that keep every position whole
    centre, reach = (2 * np.arange(target)[:, None] + 1) * source, max(source, target)
    low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, source * pixel)
    count = (-(-high // pixel) - low // pixel).max()
    first = np.minimum(low // pixel, source - count)
    covered = np.clip((first + np.arange(count + 1)) * pixel, low, high) - low
    # Rounding the running total makes the weights add up exactly.
    running = ((covered << _BITS) + (high - low) // 2) // (high - low)
    return first.ravel().astype(np.intp), np.diff(running).astype(np.uint16)


@inline
def _mix_rows(source: np.ndarray, first: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    width, stride, taps = source.shape[1], source.strides[0], weights.shape[1]
    last = max(
        width - _RUN, 0
    )  # the last vector overlaps the one before, or runs into the next row
    for y in range(len(first)):
        # Three taps are the most that small frames need, so their weights are kept in registers.
        one, two, three = weights[y, 0], weights[y, min(1, taps - 1)], weights[y, min(2, taps - 1)]
        top = first[y] * stride
        for start in range(0, width, _RUN):
            x = min(start, last)
            v.prefetch(source, top + x + taps * stride + _PREFETCH)
            mixed = _wide(source, top + x) * one + (1 << _BITS - 1)
            if taps > 1:
                mixed = mixed + _wide(source, top + stride + x) * two
            if taps > 2:
                mixed = mixed + _wide(source, top + 2 * stride + x) * three
                for tap in range(3, taps):
                    mixed = mixed + _wide(source, top + tap * stride + x) * weights[y, tap]
            v.store(out, y * width + x, v.convert(mixed >> _BITS, uint8))


@inline
def _wide(source: np.ndarray, at: int) -> v.Lanes:
    return v.convert(v.load(source, at, _RUN), uint16)


@native(
    *[reads(intp, 1), reads(uint16, 2)] * 2,
    *[writes(uint8, 2)] * 3,
    *(writes(uint8, 3), reads(intp, 1)),
)
def _scale(
    first_row: np.ndarray,
    row_weights: np.ndarray,
    first_column: np.ndarray,
    column_weights: np.ndarray,
    short: np.ndarray,
    turned: np.ndarray,
    small: np.ndarray,
    out: np.ndarray,
    frames: np.ndarray,
) -> None:
    # Vectors mix whole rows cheaply, so columns are mixed as the rows of the transpose.
    for n in range(2 * len(frames)):
        if n & 1:
            source, first, weights = turned, first_column, column_weights
            mixed, result = small, out[n >> 1]
        else:
            source, first, weights = v.picture(frames[n >> 1]), first_row, row_weights
            mixed, result = short, turned
        _mix_rows(source, first, weights, mixed)
        transpose(mixed, result)
