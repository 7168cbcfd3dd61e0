"""The motion gate: telling what moves from what noise or compression makes of a still scene."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np
from numpy import int16, intp

from eded.golden import config as c
from eded.golden.config import MIN_FRAMES, SIZE_STEP, Config
from eded.host.cpu.motion import MotionCoder
from eded.host.cpu.pictures import with_whole_rows
from eded.host.cpu.pipeline import code_runs
from eded.host.cpu.scaling import scaler
from eded.host.features.boxes import Box, to_box
from eded.host.features.coherence import EVENT_COHERENCE, Coherence
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native
from eded.host.video import Timed

T = TypeVar("T")

SLICE = MIN_FRAMES - 1  # frames that are judged together
LARGEST_VIEW = Config(width=640, height=640)

_STRAY = 0.02  # the share of moving cells that may lie beyond each side of a box
_BLOCK = SIZE_STEP // 2  # two of them divide every working size
_LEAST_CHANGE = 24  # grey levels, in the mean of 2 × 2 blocks
_FAINT_CHANGE = 6  # grey levels, in one block's mean
_ABOVE_NOISE = 5  # times the change that nine blocks in ten stay within
_LEAST_SWEEP = 6  # blocks each way; the digits of a clock are not so tall
_LEAST_COHERENCE, _CHANCE_BITS = 0.15, 6


def takes_any_motion(config: Config) -> bool:
    """Patches smaller than the default ask for specks, which the check would take for noise."""
    return config.min_patch_bits < Config.min_patch_bits


def is_motion(coherence: np.ndarray) -> bool:
    """Whether a few frames keep their direction more than noise does, by `Coherence.measure`."""
    persisting, bits = coherence.sum(axis=0)
    return bool(persisting > _LEAST_COHERENCE * bits + _CHANCE_BITS)


def is_mostly_motion(coherence: np.ndarray) -> bool:
    """As `is_motion`, for a whole event, which needs no allowance for chance."""
    persisting, bits = coherence.sum(axis=0)
    return bool(persisting >= EVENT_COHERENCE * bits)


def motion_views(size: tuple[int, int]) -> list[Config]:
    """The sizes at which to look for motion: the default method's, and one for smaller actors."""
    usual = Config()
    if size[0] < 2 * usual.width and size[1] < 2 * usual.height:
        return [usual]
    # It must not enlarge, which makes noise look like motion.
    snapped = np.array(size) // SIZE_STEP * SIZE_STEP
    width, height = snapped.clip(c.MIN_SIDE, LARGEST_VIEW.width).tolist()
    return [usual, Config(width, height)]


@dataclass(frozen=True, eq=False)
class Slice:
    """A few frames, from `start` to `end` seconds, and how they move up to the next."""

    start: float
    end: float
    frames: list[np.ndarray]
    coherence: np.ndarray  # at the default method's size
    box: Box | None  # around what moves, if that is more than noise

    @property
    def size(self) -> tuple[int, int]:
        return self.frames[0].shape[1], self.frames[0].shape[0]


def slices(frames: Iterable[Timed], rate: Fraction, length: int = SLICE) -> Iterator[Slice]:
    """Cut a video into slices of `length` frames. The last may be shorter."""
    held: list[Timed] = []
    views: list[_View] = []
    period = float(1 / rate)

    def cut() -> Slice:
        times, pictures = map(list, zip(*held, strict=True))
        measured = [view.measure(pictures) for view in views]
        box = next(filter(None, (box for _, box in measured)), None)
        is_continued = len(held) > length and times[-1] - times[-2] < 2 * period
        end = times[-1] if is_continued else times[:length][-1] + period
        return Slice(times[0], end, pictures[:length], measured[0][0], box)

    for seconds, frame in frames:
        size = frame.shape[1], frame.shape[0]
        views = views or [_View(size, config) for config in motion_views(size)]
        held.append((seconds, frame))
        if len(held) > length:
            yield cut()
            held = held[length:]
    if held:
        yield cut()


def alongside(
    video: Iterable[Slice], describe: Callable[[Iterator[np.ndarray]], Iterable[T]]
) -> Iterator[tuple[Slice, T]]:
    """Pair each slice with an item of `describe`, which reads their frames as one stream."""
    waiting: deque[Slice] = deque()

    def frames() -> Iterator[np.ndarray]:
        for part in video:
            waiting.append(part)
            yield from part.frames

    for item in describe(frames()):
        if not waiting:  # a live source may end before its first feature
            return
        yield waiting.popleft(), item


class _View:
    """Follows one video at one working size."""

    def __init__(self, size: tuple[int, int], config: Config) -> None:
        working = config.fit_frame(*size)
        self._size, self._scale = size, scaler(size, working)
        self._coder, self._coherence = MotionCoder(working[::-1], config), Coherence()

    def measure(self, frames: list[np.ndarray]) -> tuple[np.ndarray, Box | None]:
        if len(frames) < 2:
            return np.zeros((1, 2), np.intp), None
        codes = self._coder.codes(list(self._scale.each(frames)))
        coherence = self._coherence.measure(codes)
        if not is_motion(coherence):
            return coherence, None
        zoom = np.array(self._size) / (np.array(codes.shape[:0:-1]) + 1)
        low, high = np.quantile(np.argwhere(codes)[:, :0:-1], [_STRAY, 1 - _STRAY], axis=0)
        return coherence, to_box([*(low + 0.5) * zoom, *(high + 1.5) * zoom], self._size)


class MotionCheck:
    """Looks for proof of motion in one clip's frames as they pass, and stops once it has some.

    Faint or slow motion keeps its direction. Motion too fast to follow changes whole blocks.
    A thin limb before clutter does neither, but it leaves faint changes all over a region.
    """

    def __init__(self, config: Config) -> None:
        self.moved = False
        self._config, self._coherence = config, Coherence()
        self._first: np.ndarray | None = None
        self._swept: np.ndarray | bool = False

    def through(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield the working frames unchanged. `moved` is final once they have ended."""
        held: list[np.ndarray] = []
        for frame in frames:
            if not self.moved:
                held.append(frame)
                if len(held) == MIN_FRAMES:
                    self.moved, held = self._changes(held) or self._persists(held), [frame]
            yield frame
        if not self.moved and len(held) > 1:
            self.moved = self._changes(held) or self._persists(held)

    def _changes(self, frames: list[np.ndarray]) -> bool:
        height, width = frames[0].shape
        blocks = np.empty((len(frames), height // _BLOCK, width // _BLOCK), np.int16)
        frames = with_whole_rows(frames)
        _sum_blocks(handles(frames, (height, width)), blocks)
        black = np.flatnonzero(~blocks.any(axis=(1, 2)))
        for number, part in enumerate(np.split(blocks, black)):
            if number:  # after a gap in the video, a change is no proof of motion
                part, self._first = part[1:], None
            if len(part):
                self._first = part[0] if self._first is None else self._first
                changes = part - _relit(self._first, part)
                rows = changes[:, ::2] + changes[:, 1::2]
                if abs(rows[..., ::2] + rows[..., 1::2]).max() > _LEAST_CHANGE * (2 * _BLOCK) ** 2:
                    return True
                self._swept = self._swept | _above_noise(abs(changes))
        return _has_wide_region(np.asarray(self._swept, np.uint8))

    def _persists(self, frames: list[np.ndarray]) -> bool:
        (codes,) = code_runs(frames, self._config, len(frames))
        return is_motion(self._coherence.measure(codes))


def _relit(first: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """The first frame's blocks in the light of each later frame, so that flicker is no change."""
    gains = np.median((blocks + 1) / (first + np.float32(1)), axis=(1, 2), keepdims=True)
    return np.minimum(first * gains, 255 * _BLOCK**2)


def _above_noise(changes: np.ndarray) -> np.ndarray:
    """Flags for the blocks whose change stands out in some frame."""
    ranked = np.sort(changes.reshape(len(changes), -1))
    noise = ranked[:, ranked.shape[1] * 9 // 10, None, None]
    return (changes > np.maximum(_ABOVE_NOISE * noise, _FAINT_CHANGE * _BLOCK**2)).any(axis=0)


def _has_wide_region(flags: np.ndarray) -> bool:
    if np.count_nonzero(flags) < 2 * _LEAST_SWEEP:
        return False
    import cv2  # slow to load, and most clips never get this far

    sides = cv2.connectedComponentsWithStats(flags)[2][1:, 2:4]
    return bool(sides.min(axis=1).max() >= _LEAST_SWEEP)


@native(reads(intp, 1), writes(int16, 3))
def _sum_blocks(frames: np.ndarray, blocks: np.ndarray) -> None:
    for n in range(len(blocks)):
        frame = v.picture(frames[n])
        stride = frame.strides[0]
        for y in range(blocks.shape[1]):
            for x in range(blocks.shape[2]):
                columns, corner = v.zeros(int16, _BLOCK), (y * stride + x) * _BLOCK
                for row in range(_BLOCK):
                    pixels = v.load(frame, corner + row * stride, _BLOCK)
                    columns = columns + v.convert(pixels, int16)
                blocks[n, y, x] = v.total(columns)
