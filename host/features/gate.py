"""Telling a still clip from a moving one, where noise or compression fills a few patches."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy import int16, intp

from eded.golden.config import MIN_FRAMES, SIZE_STEP, Config
from eded.host.cpu.pictures import with_whole_rows
from eded.host.cpu.pipeline import code_runs
from eded.host.features.coherence import Coherence
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native

_BLOCK = SIZE_STEP  # divides every working size
_LEAST_CHANGE = 24  # grey levels, in a block's mean
_LEAST_COHERENCE, _CHANCE_BITS = 0.15, 6


def takes_any_motion(config: Config) -> bool:
    """Patches smaller than the default ask for specks, which the check would take for noise."""
    return config.min_patch_bits < Config.min_patch_bits


def is_coherent(coherence: Coherence, codes: np.ndarray) -> bool:
    """Whether the motion in a patch's worth of frames keeps its direction more than noise does."""
    persisting, bits = coherence.measure(codes).sum(axis=0)
    return bool(persisting > _LEAST_COHERENCE * bits + _CHANCE_BITS)


class MotionCheck:
    """Looks for proof of motion in one clip's frames as they pass, and stops once it has some.

    Faint or slow motion keeps its direction. Motion too fast to follow changes whole blocks.
    """

    def __init__(self, config: Config) -> None:
        self.moved = False
        self._config, self._coherence = config, Coherence()
        self._first: np.ndarray | None = None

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
                if abs(part - self._first).max() > _LEAST_CHANGE * _BLOCK**2:
                    return True
        return False

    def _persists(self, frames: list[np.ndarray]) -> bool:
        (codes,) = code_runs(frames, self._config, len(frames))
        return is_coherent(self._coherence, codes)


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
