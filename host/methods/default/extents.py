"""When and where each of the golden rule's events took place."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import ge

import numpy as np

from eded.golden import Result
from eded.golden import config as c
from eded.host.detection.events import Event
from eded.host.features.boxes import Box, enclosing
from eded.host.methods.default.noise import is_noise
from eded.host.methods.default.steps import Step
from eded.host.model import Model

_HELD_STEPS = 256
_TRACK_POINTS = 4096
_SPILL = 0.25  # of an action's length: how far motion that joins it at either end belongs to it


@dataclass(eq=False)
class _Action:
    """An event that may still be going on. A step is part of it if some state reaches `levels`."""

    label: int
    levels: list[float]
    top: int
    start: float
    at: float
    end: float = 0.0
    steps: int = 0
    claimed: int = 0  # the oldest recent steps: its own, unless they turn out to begin the next
    track: list[tuple[float, Box]] = field(default_factory=list)


class Extents:
    """Follows one video. Each event comes twice: `ongoing` when it is found, and later whole.

    Without `ends` it comes only the first time, which spares locating the rest of it.
    """

    def __init__(self, model: Model, frame: Box, ends: bool = True) -> None:
        self._ends = ends
        self._model, self._rule, self._frame = model, model.parameters.rule, frame
        # A model that was learned from whole clips weighs one step poorly, so all motion counts.
        self._tolerance = np.inf if self._rule.whole_clips else c.SOFT_RANGE
        self._weights = model.parameters.weights.astype(float)
        self._votes = self._weights.max(axis=1).astype(np.float32)  # each prototype's say in a box
        self._gap = self._rule.gap * self._rule.hop  # steps
        self._recent: deque[Step] = deque(maxlen=_HELD_STEPS)  # that are in no action's track yet
        self._action: _Action | None = None
        self._last: Step

    def step(self, step: Step, result: Result | None) -> Iterator[Event]:
        """`result` is that of the hop which the step completes, if it does."""
        self._last, action = step, self._action
        if action and len(self._recent) == _HELD_STEPS:
            self._extend(action, min(action.claimed, _HELD_STEPS // 2), self._ends)
        self._recent.append(step)
        if result and result.label is not None:
            yield from self._found(result.label, result.scores)
        elif action and self._continues(action, step):
            action.claimed = len(self._recent)
            action.top = max(action.top, int(result.scores[action.label]) if result else 0)
        elif action and len(self._recent) - action.claimed >= self._gap:
            yield from self._close(self._tail())

    def end(self, result: Result) -> Iterator[Event]:
        if result.label is not None:
            yield from self._found(result.label, result.scores)
        yield from self._close(self._tail())

    def _found(self, label: int, scores: np.ndarray) -> Iterator[Event]:
        """Close the open action, if there is one, and open the next."""
        steps, tail = list(self._recent) or [self._last], self._tail()
        earliest = min(tail, self._change_point(steps, label), len(steps) - 1)
        first, last, levels = self._span(steps[earliest:], label)
        first, last = earliest + first, earliest + last
        if is_noise(self._model, [step.codes for step in steps[first : last + 1]]):
            yield from self._close(tail)
            return
        yield from self._close(min(tail, first))
        self._recent = deque(steps[first:], _HELD_STEPS)
        top = int(scores[label])
        self._action = _Action(label, levels, top, steps[first].start, self._last.now)
        self._extend(self._action, last - first + 1, tracked=True)
        yield self._event(self._action, ongoing=True)

    def _change_point(self, steps: list[Step], label: int) -> int:
        """From where on the steps speak more for `label` than for the open action."""
        if self._action is None or self._rule.whole_clips:
            return len(steps)
        matches, bias = np.array([step.matches for step in steps]), self._model.parameters.bias
        old, new = (
            (matches @ self._weights[each].T + bias[each]).max(axis=1)
            for each in (self._action.label, label)
        )
        leads = (new - old) * [step.locate is not None for step in steps]
        return len(steps) - int(np.cumsum([0, *leads[::-1]]).argmax())

    def _span(self, steps: list[Step], label: int) -> tuple[int, int, list[float]]:
        """The first and last step of an action that has just been found, and its `levels`."""
        moving = self._latest_motion(steps)
        evidence = np.array([steps[n].matches for n in moving]) @ self._weights[label].T
        levels = evidence.max(axis=0) - self._tolerance
        # The steps that gave the first state its score, and those that gave any state its own.
        first = (evidence[:, 0] >= levels[0]).argmax()
        last = np.flatnonzero((evidence >= levels).any(axis=1))[-1]
        # Motion that joins the action is its beginning, if stillness lies not far before.
        onset = np.append(0, np.flatnonzero(np.diff(moving[: first + 1]) > 1) + 1)[-1]
        if first - onset <= max(int(_SPILL * (last - first)), self._rule.gap):
            first = onset
        return int(moving[first]), int(moving[last]), levels.tolist()

    def _latest_motion(self, steps: list[Step]) -> np.ndarray:
        """The moving steps since the last gap, up to two pauses' worth, or else the last step."""
        moving = np.flatnonzero([step.locate is not None for step in steps])
        if not len(moving):
            return np.array([len(steps) - 1])
        unbroken = np.split(moving, np.flatnonzero(np.diff(moving) > self._gap) + 1)[-1]
        return unbroken[-2 * self._rule.pause * self._rule.hop :]

    def _continues(self, action: _Action, step: Step) -> bool:
        if step.locate is None:
            return False
        return any(map(ge, self._weights[action.label].dot(step.matches).tolist(), action.levels))

    def _tail(self) -> int:
        """The recent steps that the open action ends with: those claimed, and a little motion."""
        if (action := self._action) is None:
            return 0
        end = action.claimed + math.ceil(_SPILL * (action.steps + action.claimed))
        following = islice(enumerate(self._recent), action.claimed, end)
        return next((n for n, step in following if step.locate is None), action.claimed)

    def _extend(self, action: _Action, count: int, tracked: bool) -> None:
        """Give the action the `count` oldest of the recent steps."""
        votes = self._votes[action.label]
        action.steps, action.claimed = action.steps + count, max(0, action.claimed - count)
        for _ in range(count):
            step = self._recent.popleft()
            action.end = step.end
            if tracked and step.locate and (box := step.locate(votes)):
                action.track.append(((step.start + step.end) / 2, box))
        if len(action.track) > _TRACK_POINTS:  # so that endless motion takes no more memory
            times = np.array([seconds for seconds, _ in action.track])
            kept = np.searchsorted(times, np.linspace(times[0], times[-1], _TRACK_POINTS // 2))
            action.track = [action.track[index] for index in np.unique(kept)]

    def _close(self, tail: int) -> Iterator[Event]:
        action, self._action = self._action, None
        if action:
            self._extend(action, tail, self._ends)
            if self._ends:
                yield self._event(action, ongoing=False)

    def _event(self, action: _Action, *, ongoing: bool) -> Event:
        threshold = self._rule.event_threshold
        scale = max(threshold, 1) if self._rule.whole_clips else 4 * c.NAT
        score = float(1 / (1 + np.exp((threshold - action.top) / scale)))
        box = enclosing([box for _, box in action.track]) if action.track else self._frame
        label, track = self._model.classes[action.label], tuple(action.track)
        return Event(label, action.start, action.end, score, box, track, ongoing, at=action.at)
