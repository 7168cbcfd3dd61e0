"""Test vectors: a clip, and what the golden model makes of it, as `$readmemh` files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from eded.golden import Result, detect, recognise
from eded.golden import config as c
from eded.golden.scaler import Scaling, scale
from eded.hdl.streams import NO_LABEL
from eded.host.model import Model
from eded.host.video import Clip
from eded.host.video.gestures import gesture_clip

_GENERATED_FRAMES = c.MIN_FRAMES + c.FRAMES_PER_STEP


@dataclass(frozen=True, eq=False)
class Vectors:
    frames: np.ndarray  # uint8 [frame, y, x], as they enter the core
    result: Result
    hops: list[Result]  # of the same frames as a stream, which the core never ends

    @classmethod
    def of(cls, model: Model, clip: Clip | None, scaling: Scaling | None) -> "Vectors":
        if clip is None:
            size = model.config.width, model.config.height
            frames = gesture_clip("circle", 0, frames=_GENERATED_FRAMES, size=size)
        else:
            frames = np.array([frame.copy() for frame in model.frames(clip)])
        scaled = frames
        if scaling:
            sensor = scaling.sensor_width, scaling.sensor_height
            frames = np.array([cv2.resize(frame, sensor) for frame in frames])
            scaled = np.array([scale(frame, scaling) for frame in frames])
        given = scaled, model.config, model.parameters
        return cls(frames, recognise(*given), list(detect(*given))[:-1])

    @property
    def label(self) -> int:
        return _index(self.result)

    def beats(self, lanes: int) -> Iterator[str]:
        """A line a beat: {TUSER, TLAST, TDATA}."""
        bits = lanes * c.PIXEL_BITS
        for frame in self.frames:
            words = np.ascontiguousarray(frame).view(f"<u{lanes}").astype(object)
            words[:, -1] |= 1 << bits
            words[0, 0] |= 2 << bits
            yield hex_lines(words.ravel().tolist(), bits + 4)

    def expected(self) -> str:
        """A line a word: the label, each score and each match."""
        return hex_lines([self.label, *self.result.scores.tolist(), *self.result.matches.tolist()])

    def stream(self) -> str:
        """A line a word: for each hop, its event and then each score."""
        return hex_lines(word for hop in self.hops for word in (_index(hop), *hop.scores.tolist()))


def _index(result: Result) -> int:
    return NO_LABEL if result.label is None else result.label


def hex_lines(words: Iterable[int], bits: int = 32) -> str:
    return "".join(f"{word % (1 << bits):0{bits // 4}x}\n" for word in words)
