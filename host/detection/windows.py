"""Events from any classifier of clips: it labels overlapping windows of each stretch of motion."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.pipeline import code_runs
from eded.host.cpu.scaling import scaler
from eded.host.dataset.labels import Label, is_none
from eded.host.detection.events import Box, Event, enclosing
from eded.host.features.coherence import Coherence
from eded.host.features.gate import is_coherent
from eded.host.live.frames import Timed

Classify = Callable[[np.ndarray], np.ndarray | None]  # frames to each class's probability

_BEAT = c.MIN_FRAMES - 1  # frames that are judged together
_PAUSE = 2  # idle beats that end a stretch
_FEWEST = 2  # beats of motion that are worth labelling
_HELD = Config(width=640, height=640)  # larger frames are scaled down to this while they wait
_LONGEST = 256  # beats in one event, so that endless motion takes no more memory
_STRAY = 0.02  # the share of moving cells that may lie beyond each side of a box


@dataclass(eq=False)
class _Beat:
    start: float
    end: float
    frames: list[np.ndarray]
    box: Box | None  # None if nothing moved
    votes: list[np.ndarray]


def window_events(
    frames: Iterable[Timed], classify: Classify, classes: tuple[Label, ...], window: int, live: bool
) -> Iterator[Event]:
    """`window` is in frames. If `live`, an event also comes, as `ongoing`, when first seen."""
    for stretch in _stretches(_beats(frames)):
        judged = _judged(stretch, classify, max(_FEWEST, round(window / _BEAT)))
        for target, own in groupby(judged, lambda beat: int(np.sum(beat.votes, axis=0).argmax())):
            if is_none(classes[target]):
                continue
            for first in own:
                if live:
                    yield _event([first], target, classes[target], ongoing=True)
                beats = [first, *islice(own, _LONGEST - 1)]  # noqa: B031
                yield _event(beats, target, classes[target], ongoing=False)


def moving_span(frames: Iterable[Timed]) -> tuple[float, float] | None:
    """From the start of the first stretch that is worth labelling to the end of the last."""
    stretches = (list(stretch) for stretch in _stretches(_beats(frames)))
    beats = [beat for stretch in stretches if len(stretch) >= _FEWEST for beat in stretch]
    return (beats[0].start, beats[-1].end) if beats else None


def motion_views(size: tuple[int, int]) -> list[Config]:
    """The sizes at which to look for motion: the default method's, and one for smaller actors."""
    usual = Config()
    if size[0] < 2 * usual.width and size[1] < 2 * usual.height:
        return [usual]
    # It must not enlarge, which makes noise look like motion.
    width, height = (
        min(max(side // c.SIZE_STEP * c.SIZE_STEP, c.MIN_SIDE), _HELD.width) for side in size
    )
    return [usual, Config(width, height)]


def _event(beats: list[_Beat], target: int, label: Label, ongoing: bool) -> Event:
    track = tuple(((beat.start + beat.end) / 2, beat.box) for beat in beats if beat.box)
    score = float(np.mean([vote[target] for beat in beats for vote in beat.votes]))
    box = enclosing([box for _, box in track])
    return Event(label, beats[0].start, beats[-1].end, score, box, track, ongoing)


def _beats(frames: Iterable[Timed]) -> Iterator[_Beat]:
    coherences: defaultdict[Config, Coherence] = defaultdict(Coherence)
    held: list[Timed] = []
    for timed in frames:
        held.append(timed)
        if len(held) <= _BEAT:
            continue
        size = timed[1].shape[1], timed[1].shape[0]
        box = None
        for view in motion_views(size):
            working = scaler(size, view.fit_frame(*size))
            (codes,) = code_runs((working(frame) for _, frame in held), view, _BEAT)
            if is_coherent(coherences[view], codes):
                box = box or _box(codes, size)
        keep = scaler(size, _HELD.fit_frame(*size) if max(size) > _HELD.width else size)
        yield _Beat(held[0][0], timed[0], [keep(frame) for _, frame in held[:-1]], box, [])
        held = [timed]


def _box(codes: np.ndarray, size: tuple[int, int]) -> Box:
    cells = np.argwhere(codes)[:, :0:-1]
    zoom = np.array(size) / (np.array(codes.shape[:0:-1]) + 1)
    low, high = np.quantile(cells, [_STRAY, 1 - _STRAY], axis=0)
    x, y, width, height = np.ceil([*((low + 0.5) * zoom), *((high - low + 1) * zoom)]).astype(int)
    return int(x), int(y), int(min(width, size[0] - x)), int(min(height, size[1] - y))


def _stretches(beats: Iterator[_Beat]) -> Iterator[Iterator[_Beat]]:
    """Each stretch must be read to its end before the next is asked for."""

    def stretch(first: _Beat) -> Iterator[_Beat]:
        yield first
        idle: list[_Beat] = []
        for beat in beats:
            idle.append(beat)
            if beat.box:
                yield from idle
                idle = []
            elif len(idle) == _PAUSE:
                return

    return (stretch(beat) for beat in beats if beat.box)


def _judged(stretch: Iterable[_Beat], classify: Classify, length: int) -> Iterator[_Beat]:
    """The moving beats, each once the last window over it has voted."""
    window: deque[_Beat] = deque()
    unjudged = 0

    def vote() -> None:
        probabilities = classify(np.array([frame for beat in window for frame in beat.frames]))
        if probabilities is not None:
            for beat in window:
                beat.votes.append(probabilities)

    def finished(count: int) -> Iterator[_Beat]:
        for _ in range(count):
            beat = window.popleft()
            beat.frames = []
            if beat.box and beat.votes:
                yield beat

    for beat in stretch:
        window.append(beat)
        unjudged += 1
        if len(window) == length:
            vote()
            unjudged = 0
            yield from finished(length // 2)
    if unjudged and len(window) >= _FEWEST:
        vote()
    yield from finished(len(window))
