"""When and where each of the golden rule's events took place."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from eded.golden import Result
from eded.golden import config as c
from eded.host.detection.events import Event
from eded.host.features.boxes import Box, enclosing
from eded.host.features.coherence import Coherence
from eded.host.features.gate import is_mostly_motion
from eded.host.methods.default.steps import Step
from eded.host.model import Model

_HELD_STEPS = 256
_TRACK_POINTS = 4096
_SPILL = 0.25  # of an action's length: how far motion that joins it at either end belongs to it


@dataclass(eq=False)
class _Action:
    """An event that may still be going on. A step is part of it if some state reaches `levels`."""

    label: int
    levels: np.ndarray
    top: int
    start: float
    at: float
    end: float = 0.0
    steps: int = 0
    track: list[tuple[float, Box]] = field(default_factory=list)


class Extents:
    """Follows one video. Each event comes twice: `ongoing` when it is found, and later whole."""

    def __init__(self, model: Model, frame: Box) -> None:
        self._model, self._rule, self._frame = model, model.parameters.rule, frame
        # A model that was learned from whole clips weighs one step poorly, so all motion counts.
        self._tolerance = np.inf if self._rule.whole_clips else c.SOFT_RANGE
        self._weights = model.parameters.weights.astype(np.float32)
        self._recent: deque[Step] = deque(maxlen=_HELD_STEPS)  # that belong to no action yet
        self._action: _Action | None = None
        self._last: Step

    def step(self, step: Step, result: Result | None) -> Iterator[Event]:
        """`result` is that of the hop which the step completes, if it does."""
        self._recent.append(step)
        self._last, action = step, self._action
        if result and result.label is not None:
            yield from self._found(result)
        elif action and self._continues(action, step):
            self._extend(action, len(self._recent))
            action.top = max(action.top, int(result.scores[action.label]) if result else 0)
        elif action and len(self._recent) >= self._rule.gap * self._rule.hop:
            yield from self._close()

    def end(self, result: Result) -> Iterator[Event]:
        if result.label is not None:
            yield from self._found(result)
        yield from self._close()

    def _found(self, result: Result) -> Iterator[Event]:
        assert result.label is not None
        yield from self._close()
        if not self._recent:  # it followed a like action closely, and was taken for that one's tail
            self._recent.append(self._last)
        steps = list(self._recent)
        moving = np.flatnonzero([step.locate is not None for step in steps])
        breaks = np.flatnonzero(np.diff(moving) > self._rule.gap * self._rule.hop)
        moving = moving[breaks[-1] + 1 :] if len(breaks) else moving
        moving = moving[-2 * self._rule.pause * self._rule.hop :] if len(moving) else np.array([-1])
        evidence = np.array([steps[n].matches for n in moving]) @ self._weights[result.label].T
        levels = evidence.max(axis=0) - self._tolerance
        # The steps that gave the first state its score, and those that gave any state its own.
        first = (evidence[:, 0] >= levels[0]).argmax()
        last = np.flatnonzero((evidence >= levels).any(axis=1))[-1]
        spill = max(int(_SPILL * (last - first)), self._rule.gap)
        # Motion that joins the action is its beginning, if stillness lies not far before.
        starts = np.append(0, np.flatnonzero(np.diff(moving[: first + 1]) > 1) + 1)
        first = starts[-1] if first - starts[-1] <= spill else first
        first, last = moving[[first, last]] % len(steps)
        if not (self._model.rejects_noise or _is_coherent(steps[first : last + 1])):
            return
        for _ in range(first):
            self._recent.popleft()
        top = int(result.scores[result.label])
        self._action = _Action(result.label, levels, top, steps[first].start, self._last.now)
        self._extend(self._action, last - first + 1)
        yield self._event(self._action, ongoing=True)

    def _continues(self, action: _Action, step: Step) -> bool:
        evidence = self._weights[action.label] @ step.matches
        return step.locate is not None and bool((evidence >= action.levels).any())

    def _extend(self, action: _Action, count: int) -> None:
        """Give the action the `count` oldest of the recent steps."""
        votes = self._weights[action.label].max(axis=0)
        for _ in range(count):
            step = self._recent.popleft()
            action.end, action.steps = step.end, action.steps + 1
            if step.locate and (box := step.locate(votes * step.matches.astype(np.float32))):
                action.track.append(((step.start + step.end) / 2, box))
        if len(action.track) > _TRACK_POINTS:  # so that endless motion takes no more memory
            times = np.array([seconds for seconds, _ in action.track])
            kept = np.searchsorted(times, np.linspace(times[0], times[-1], _TRACK_POINTS // 2))
            action.track = [action.track[index] for index in np.unique(kept)]

    def _close(self) -> Iterator[Event]:
        if action := self._action:
            spill = 0
            while spill < min(len(self._recent), _SPILL * action.steps):
                if self._recent[spill].locate is None:
                    self._extend(action, spill)
                    break
                spill += 1
            self._action = None
            yield self._event(action, ongoing=False)

    def _event(self, action: _Action, *, ongoing: bool) -> Event:
        threshold = self._rule.event_threshold
        scale = max(threshold, 1) if self._rule.whole_clips else 4 * c.NAT
        sureness = 1 / (1 + np.exp((threshold - action.top) / scale))
        box = enclosing([box for _, box in action.track]) if action.track else self._frame
        label, track = self._model.classes[action.label], tuple(action.track)
        return Event(
            label, action.start, action.end, float(sureness), box, track, ongoing, at=action.at
        )


def _is_coherent(steps: list[Step]) -> bool:
    """The check for noise that a model of format 1 was made to rely on."""
    return is_mostly_motion(Coherence().measure(np.concatenate([step.codes for step in steps])))
