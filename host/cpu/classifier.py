"""The chains of states, as in golden/classifier.py. The event rule is the golden model's own."""

from collections.abc import Iterable

import numpy as np
from numpy import int8, int32, intp

from eded.golden import Parameters, Result
from eded.golden import config as c
from eded.golden.classifier import judge
from eded.golden.events import Trigger
from eded.host.jit import reads, writes
from eded.host.jit.native import native


class _Hops:
    """Gathers steps into hops of `length`, or into one if that is 0."""

    def __init__(self, length: int, prototypes: int) -> None:
        self._length, self._steps = length, 0
        self.rest = np.zeros(prototypes, np.int32)

    def completed_by(self, matches: np.ndarray) -> np.ndarray | None:
        self.rest, self._steps = np.maximum(self.rest, matches), self._steps + 1
        if self._steps != self._length:
            return None
        hop, self.rest, self._steps = self.rest, np.zeros_like(self.rest), 0
        return hop

    def whole(self, steps: np.ndarray) -> np.ndarray:
        """The hops that a run of steps completes."""
        if self._length == 1:
            return steps
        hops = [hop for hop in map(self.completed_by, steps) if hop is not None]
        return np.array(hops, np.int32).reshape(len(hops), len(self.rest))


class _Chains:
    def __init__(self, parameters: Parameters, leak: int) -> None:
        self._states = np.zeros(parameters.bias.shape, np.int32)
        self._begun = np.zeros(1, np.intp)
        weights, bias = map(np.ascontiguousarray, (parameters.weights, parameters.bias))
        self._advance = _advance.given(weights, bias, leak, self._states, self._begun)

    def advance(self, hops: np.ndarray) -> None:
        self._advance(np.ascontiguousarray(hops), brief=True)

    def empty(self) -> None:
        self._states[:], self._begun[:] = 0, 0

    def scores(self) -> np.ndarray:
        return self._states[:, -1].copy()


def classify(runs: Iterable[np.ndarray], parameters: Parameters) -> Result:
    """Label a clip from runs [step, prototype] of matches."""
    best, rule = np.zeros(len(parameters.prototypes), np.int32), parameters.rule
    chains, hops = _Chains(parameters, leak=0), _Hops(rule.clip_hop, len(best))
    for steps in runs:
        best = np.maximum(best, steps.max(axis=0, initial=0))
        if not rule.whole_clips:
            whole = hops.whole(steps)
            chains.advance(whole[whole.any(axis=1)])
    if rule.whole_clips or hops.rest.any():
        chains.advance((best if rule.whole_clips else hops.rest)[None])
    return judge(best, chains.scores(), parameters)


class Follower:
    """As the golden `Follower`, but it takes the matches of steps, not of hops."""

    def __init__(self, parameters: Parameters) -> None:
        rule = parameters.rule
        self._chains, self._trigger = _Chains(parameters, rule.leak), Trigger(rule)
        self._hops = _Hops(rule.hop, len(parameters.prototypes))

    def steps(self, matches: np.ndarray) -> list[Result | None]:
        """For each step, the result of the hop that it completes, if any."""
        hops = map(self._hops.completed_by, matches)
        return [None if hop is None else self._result(hop, last=False) for hop in hops]

    def end(self) -> Result:
        return self._result(self._hops.rest, last=True)

    def _result(self, matches: np.ndarray, last: bool) -> Result:
        if moving := bool(np.count_nonzero(matches)):
            self._chains.advance(matches[None])
        scores = self._chains.scores()
        leader = int(scores.argmax())
        event, emptied = self._trigger.step(moving, leader, int(scores[leader]), last)
        if emptied:
            self._chains.empty()
        return Result(matches, scores, event)


@native(reads(int8, 3), reads(int32, 2), intp, writes(int32, 2), writes(intp, 1), reads(int32, 2))
def _advance(
    weights: np.ndarray,
    bias: np.ndarray,
    leak: int,
    chains: np.ndarray,
    begun: np.ndarray,
    hops: np.ndarray,
) -> None:
    classes, states, prototypes = weights.shape
    for hop in range(len(hops)):
        matches = hops[hop]
        for label in range(classes):
            reached = 0
            for state in range(states):
                row, evidence = weights[label, state], bias[label, state]
                for i in range(prototypes):
                    evidence = int32(evidence + row[i] * matches[i])
                reached += evidence
                if begun[0]:
                    earlier = chains[label, state] - leak
                    nearness = max(c.SOFT_RANGE - abs(reached - earlier), 0)
                    reached = max(reached, earlier) + (nearness >> c.SOFT_SHIFT)
                chains[label, state] = reached
        begun[0] = 1
