"""The event rule, for video that does not end: one event an action, and silence otherwise.

The names are those of `Rule`.

1. The top score rises in a hop that leaves it above its last value less the `leak`.
2. It is convincing if it reaches `event_threshold` and is not that of the class `none`.
3. A convincing action is found when its score has not risen for `rest` hops, when nothing has moved
   for `gap` hops, when it has been convincing for twice `gap`, or when the stream ends. The chains
   are then emptied.
4. What is found is an event, unless it comes within `pause` hops of the last find and is that class
   again, or the opposite of the last event.
5. `gap` hops without motion empty the chains, and the last class counts again. A hand often rests
   before it comes back, so the opposite counts only after `turn` more.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from eded.golden import config as c
from eded.golden.classifier import Result, advance, scores_of, weigh
from eded.golden.parameters import Parameters, Rule


class Trigger:
    """Decides from each hop's top score whether an action has ended, and whether it is an event."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._top: int | None = None  # the last hop's, unless the chains were empty
        self._still = 0  # hops without motion
        self._flat = 0  # hops in which the top score has not risen
        self._convincing = 0  # hops for which it has been an action's, and over the threshold
        self._pause = 0  # hops left, in which these two classes are not events:
        self._repeat = self._opposite = 0
        self._unbroken = False  # by a gap, since the last action was found

    def step(self, moving: bool, leader: int, top: int, last: bool) -> tuple[int | None, bool]:
        """This hop's event or None, and whether the chains must now be emptied."""
        rule = self._rule
        rose = moving and (self._top is None or top > self._top - rule.leak)
        self._top = top if moving or self._top is not None else None
        convincing = self._top is not None and top >= rule.event_threshold and leader != rule.none

        self._still = 0 if moving else min(self._still + 1, c.MAX_HOPS)
        self._flat = 0 if rose else min(self._flat + 1, c.MAX_HOPS)
        self._convincing = self._convincing + 1 if convincing else 0
        self._pause = max(self._pause - 1, 0)

        stopped = last or self._still == rule.gap
        # An action that goes on and on, such as a wave, is reported without waiting for its end.
        due = stopped or self._flat >= rule.rest or self._convincing == 2 * rule.gap
        found, event = convincing and due, None
        if found:
            follows = self._unbroken if leader == self._repeat else leader == self._opposite
            if not (self._pause and follows):
                event, self._opposite = leader, rule.opposite(leader)
            self._repeat, self._pause, self._unbroken = leader, rule.pause, True
        if found or stopped:
            self._top, self._convincing = None, 0
        if stopped:
            self._unbroken = False
        if last or self._still == rule.gap + rule.turn:
            self._pause = 0
        return event, found or stopped


class Follower:
    """The chains and the trigger of one stream."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._trigger = parameters, Trigger(parameters.rule)
        self._chains: np.ndarray | None = None

    def step(self, matches: np.ndarray, last: bool = False) -> Result:
        """The result of a hop. The stream's `last` ends whatever action is under way."""
        parameters, moving = self._parameters, bool(matches.any())
        if moving:
            self._chains = advance(self._chains, weigh(matches, parameters), parameters.rule.leak)
        scores = scores_of(self._chains, parameters)
        event, emptied = self._trigger.step(moving, int(scores.argmax()), int(scores.max()), last)
        if emptied:
            self._chains = None
        return Result(matches, scores, event)


def follow(hops: Iterable[np.ndarray], parameters: Parameters) -> Iterator[Result]:
    """A result for each hop's matches, the last of which end the stream."""
    follower, hops = Follower(parameters), iter(hops)
    matches = next(hops)
    for later in hops:
        yield follower.step(matches)
        matches = later
    yield follower.step(matches, last=True)
