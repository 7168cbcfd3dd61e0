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
        if self._length == 1:
            return matches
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
    """`advance` is a kernel that takes hops [hop, prototype]. Still ones count only if `always`."""

    def __init__(self, parameters: Parameters, leak: int, always: bool = False) -> None:
        self._states = np.zeros(parameters.bias.shape, np.int32)
        self.scores = self._states[:, -1]
        self.best = np.zeros(len(parameters.prototypes), np.int32)  # of all the hops' matches
        self.report = np.zeros(4, np.intp)
        weights, bias = map(np.ascontiguousarray, (parameters.weights, parameters.bias))
        held = self._states, self.best, self.report
        self.advance = _advance.given(weights, bias, leak, always, *held)

    def empty(self) -> None:
        self._states[:], self.report[:] = 0, 0


def classify(runs: Iterable[np.ndarray], parameters: Parameters) -> Result:
    """Label a clip from runs [step, prototype] of matches."""
    rule = parameters.rule
    chains, hops = (
        _Chains(parameters, 0, rule.whole_clips),
        _Hops(rule.clip_hop, len(parameters.prototypes)),
    )
    for steps in runs:
        if rule.whole_clips:
            hops.rest = np.maximum(hops.rest, steps.max(axis=0, initial=0))
        else:
            chains.advance(np.ascontiguousarray(hops.whole(steps)), brief=True)
    chains.advance(hops.rest[None], brief=True)
    return judge(chains.best, chains.scores.copy(), parameters)


class Follower:
    """As the golden `Follower`, but it takes the matches of steps, not of hops."""

    def __init__(self, parameters: Parameters) -> None:
        rule, count = parameters.rule, len(parameters.prototypes)
        self._chains, self._trigger = _Chains(parameters, rule.leak), Trigger(rule)
        self._hops, self._hop = _Hops(rule.hop, count), np.zeros(count, np.int32)
        self._advance = self._chains.advance.ready(self._hop[None], brief=True)

    def step(self, matches: np.ndarray) -> Result | None:
        """The result of the hop that the step completes, if any."""
        hop = self._hops.completed_by(matches)
        return None if hop is None else self._result(hop, False)

    def steps(self, matches: np.ndarray) -> list[Result | None]:
        return list(map(self.step, matches))

    def end(self) -> Result:
        return self._result(self._hops.rest, True)

    def _result(self, matches: np.ndarray, last: bool) -> Result:
        self._hop[...] = matches
        self._advance()
        scores, (_, moving, leader, top) = self._chains.scores.copy(), self._chains.report.tolist()
        event, emptied = self._trigger.step(moving > 0, leader, top, last)
        if emptied:
            self._chains.empty()
        return Result(matches, scores, event)


@native(
    *(reads(int8, 3), reads(int32, 2), intp, bool),
    *(writes(int32, 2), writes(int32, 1), writes(intp, 1), reads(int32, 2)),
)
def _advance(
    weights: np.ndarray,
    bias: np.ndarray,
    leak: int,
    always: bool,
    chains: np.ndarray,
    best: np.ndarray,
    report: np.ndarray,  # if the chains have begun, if the last hop moved, the leader, its score
    hops: np.ndarray,
) -> None:
    classes, states, prototypes = weights.shape
    for hop in range(len(hops)):
        moved = 0
        for i in range(prototypes):
            moved |= hops[hop, i]
            best[i] = max(best[i], hops[hop, i])
        report[1] = moved
        if not (moved or always):
            continue
        for label in range(classes):
            reached = 0
            for state in range(states):
                evidence = bias[label, state]
                for i in range(prototypes):
                    evidence = int32(evidence + weights[label, state, i] * hops[hop, i])
                reached += evidence
                if report[0]:
                    earlier = chains[label, state] - leak
                    nearness = max(c.SOFT_RANGE - abs(reached - earlier), 0)
                    reached = max(reached, earlier) + (nearness >> c.SOFT_SHIFT)
                chains[label, state] = reached
            if not label or reached > report[3]:
                report[2], report[3] = label, reached
        report[0] = 1
