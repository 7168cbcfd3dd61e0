"""Video cut into shots of about a second and a half, and the people in their key frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from eded.golden.config import check_range
from eded.host.features import Run, joined
from eded.host.features.boxes import non_max_suppression
from eded.host.features.people.detector import STRIDES, detect
from eded.host.features.working import resized, working_size
from eded.host.runtime.streams import chunks
from eded.host.runtime.threads import stop_if_abandoned
from eded.host.video import Timed

LEVELS = 64  # a map's byte is this many times the square root of its value

_LEAST_SCORE = 0.5
_LEAST_SIDE = 4  # working pixels
_SAME_PERSON = 0.6  # overlap
_THINGS, _LEAST_THING, _SAME_THING = 12, 2, 0.6  # a key frame, working pixels and overlap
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


@dataclass(frozen=True)
class People:
    """The settings of the person detector. `of_shot` gives a run that holds:

    boxes: float32 [n, x y width height], in working pixels
    scores: float32 [n]
    keys: int [n], the key frame of each
    things, thing_scores, thing_keys: the same for whatever is not a person, however unsure
    middle, coarse: uint8 [key frame, y, x, channel], the backbone's last two stages
    """

    key_rate: float = 3.0  # key frames a second
    pixels: int = 320 * 240  # more was slower, and no more accurate on J-HMDB

    def __post_init__(self) -> None:
        if isinstance(self.key_rate, str) or not 0.5 <= self.key_rate <= 15:
            raise ValueError(f"key_rate must be from 0.5 to 15 a second, not {self.key_rate!r}")
        check_range("pixels", self.pixels, 160 * 120, 512 * 384)

    def of_shot(self, shot: Shot) -> Run:
        pictures = (shot.frames[shot.followed[key]] for key in shot.keys(self.key_rate))
        return joined([_in_picture(picture, number) for number, picture in enumerate(pictures)])


def _in_picture(picture: np.ndarray, number: int) -> Run:
    stop_if_abandoned()
    found = detect(picture)
    sure = (found["scores"] >= _LEAST_SCORE) & (found["boxes"][:, 2:].min(axis=1) >= _LEAST_SIDE)
    boxes, scores = found["boxes"][sure], found["scores"][sure]
    kept = non_max_suppression(boxes, scores, _SAME_PERSON)
    things, thing_scores = _things(found)
    return {
        "boxes": boxes[kept],
        "scores": scores[kept],
        "keys": np.full(len(kept), number),
        "things": things,
        "thing_scores": thing_scores,
        "thing_keys": np.full(len(things), number),
        **{name: to_bytes(found[name][None]) for name in STRIDES},
    }


def _things(found: Run) -> tuple[np.ndarray, np.ndarray]:
    """The detector boxes much that it has no name for, but with low scores."""
    boxes, scores = found["boxes"], found["objectness"]
    usable = (2 * scores > found["scores"]) & (boxes[:, 2:].min(axis=1) >= _LEAST_THING)
    boxes, scores = boxes[usable], scores[usable]
    kept = non_max_suppression(boxes, scores, _SAME_THING)[:_THINGS]
    return boxes[kept], scores[kept]


def to_bytes(values: np.ndarray) -> np.ndarray:
    return np.minimum(LEVELS * np.sqrt(values) + 0.5, 255).astype(np.uint8)


def from_bytes(levels: np.ndarray) -> np.ndarray:
    return np.square(levels * np.float32(1 / LEVELS))
