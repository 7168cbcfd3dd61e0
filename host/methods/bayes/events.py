"""Event blocks: points whose cuboids touch, followed through time and labelled by the SVM."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.sparse.csgraph import connected_components

from eded.host.dataset.labels import Label, is_none
from eded.host.detection.events import Box, Event, enclosing
from eded.host.features.boxes import shared_area
from eded.host.features.interest.extractor import centres
from eded.host.methods.bayes.model import BayesModel, selected_counts
from eded.host.methods.bayes.points import BEAT, Beat
from eded.host.methods.bayes.selector import SELECTED

_PAUSE = 3  # beats without a point that a block outlives
_FEWEST_BEATS, _FEWEST_POINTS = 2, 8
_LONGEST = 256  # beats in one event, which bounds what waits for it
_LEAD = 0.25  # of another class's probability, to end an event and start the next
_CORE = 0.15  # the share of a cuboid's width and height that counts towards a box


def box_of(beat: Beat) -> Box:
    """Around the cores of a beat's cuboids, of which there must be one."""
    middles, reach = centres(beat.cuboids), beat.cuboids[:, 2:] * _CORE / 2
    low = np.floor((middles - reach).min(axis=0).clip(0) * beat.size)
    high = np.ceil((middles + reach).max(axis=0).clip(0, 1) * beat.size)
    x, y, width, height = map(int, (*low, *(high - low)))
    return x, y, width, height


@dataclass(frozen=True, eq=False)
class _Slice:
    """What an event keeps of one beat."""

    start: float
    end: float
    box: Box
    selected: int  # points


class _Block:
    """Its label comes from a sliding window, and a new event starts when that changes."""

    def __init__(self, model: BayesModel, classes: tuple[Label, ...], window: int) -> None:
        self._model, self._classes = model, classes
        self.recent: deque[Beat] = deque()
        self._counts: deque[np.ndarray] = deque(maxlen=window)
        self._slices: list[_Slice] = []
        self._votes: list[np.ndarray] = []
        self._target: int | None = None
        self._announced = False

    @property
    def start(self) -> float:
        return self._slices[0].start

    def add(self, beat: Beat) -> Iterator[Event]:
        """Yield the event that this ends, if any, and as `ongoing` the one that it reveals."""
        self.recent.append(beat)
        selected = int(np.count_nonzero(beat.chances > SELECTED))
        self._slices.append(_Slice(beat.start, beat.end, box_of(beat), selected))
        self._counts.append(selected_counts(beat.descriptors, beat.chances, self._model.codebook))
        if len(self._counts) != self._counts.maxlen:
            return
        yield from self._judge()
        if not self._announced and self._target is not None:
            for event in self._event(self._slices, self._target, ongoing=True):
                self._announced = True
                yield event

    def _judge(self) -> Iterator[Event]:
        vote, current = self._vote(), self._target
        if current is None or vote.max() > vote[current] + _LEAD or len(self._slices) > _LONGEST:
            if current is not None:  # the window's middle is where the change came
                cut = max(1, len(self._slices) - len(self._counts) // 2)
                yield from self._event(self._slices[:cut], current)
                self._slices = self._slices[cut:]
            self._target, self._votes, self._announced = int(vote.argmax()), [vote], False
        else:
            self._votes.append(vote)

    def close(self) -> Iterator[Event]:
        if self._target is None:
            self._votes = [self._vote()]
            self._target = int(self._votes[0].argmax())
        return self._event(self._slices, self._target)

    def _vote(self) -> np.ndarray:
        counts = np.sum(self._counts, axis=0)
        if self._votes and not counts.any():  # no news
            return self._votes[-1]
        return self._model.probabilities(counts)

    def _event(self, slices: list[_Slice], target: int, ongoing: bool = False) -> Iterator[Event]:
        label, points = self._classes[target], sum(each.selected for each in slices)
        if len(slices) >= _FEWEST_BEATS and points >= _FEWEST_POINTS and not is_none(label):
            track = tuple(((each.start + each.end) / 2, each.box) for each in slices)
            score = float(np.mean(self._votes, axis=0)[target])
            box = enclosing([each.box for each in slices])
            yield Event(label, slices[0].start, slices[-1].end, score, box, track, ongoing)


def block_events(
    stream: Iterable[Beat], model: BayesModel, classes: tuple[Label, ...], window: int, live: bool
) -> Iterator[Event]:
    """Events in order of their start. `window` is in frames.

    If `live`, an event also comes, as `ongoing`, as soon as it has a label.
    """
    length = max(_FEWEST_BEATS, round(window / BEAT))
    blocks: list[_Block] = []
    ended: list[tuple[float, int, Event]] = []
    numbers = count()
    for beat in stream:
        events: list[Event] = []
        for block, own in _shared_out(beat, blocks):
            if block is None:
                blocks.append(block := _Block(model, classes, length))
            events += block.add(own)
        for block in list(blocks):
            while block.recent and block.recent[0].number <= beat.number - _PAUSE:
                block.recent.popleft()
            if not block.recent:
                blocks.remove(block)
                events += block.close()
        for event in events:
            if not event.ongoing:
                heapq.heappush(ended, (event.start, next(numbers), event))
        while ended and all(ended[0][0] <= block.start for block in blocks):
            yield heapq.heappop(ended)[2]
        yield from (event for event in events if event.ongoing and live)
    last = [event for *_, event in sorted(ended)]
    last += [event for block in blocks for event in block.close()]
    yield from sorted(last, key=lambda event: event.start)


def _shared_out(beat: Beat, blocks: list[_Block]) -> list[tuple[_Block | None, Beat]]:
    """Each connected set of the beat's points, and the oldest block that it continues, if any."""
    new = len(beat.times)
    if not new:
        return []
    held = [(n, old.cuboids) for n, block in enumerate(blocks) for old in block.recent]
    owners = np.repeat([n for n, _ in held], [len(cuboids) for _, cuboids in held]).astype(int)
    cuboids = np.concatenate([beat.cuboids, *(cuboids for _, cuboids in held)])
    _, parts = connected_components(shared_area(cuboids[:, None], cuboids) > 0, directed=False)
    names, sizes = np.unique(parts[:new], return_counts=True)
    shares, free = [], set(range(len(blocks)))
    for name in names[np.argsort(-sizes, kind="stable")]:  # if a block splits, the larger keeps it
        oldest = min(free.intersection(owners[parts[new:] == name].tolist()), default=None)
        free -= {oldest}
        shares.append((None if oldest is None else blocks[oldest], beat.only(parts[:new] == name)))
    return shares
