"""The integer classifier: each class is a chain of states that find their evidence in order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eded.golden import config as c
from eded.golden.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Result:
    """What every backend gives for a clip, or for a hop of a stream."""

    matches: np.ndarray  # int32 [prototype]: the best in the clip or hop
    scores: np.ndarray  # int32 [class]; 0 until something has moved
    label: int | None


def weigh(matches: np.ndarray, parameters: Parameters) -> np.ndarray:
    """[class, state]: the evidence that one hop gives."""
    return parameters.weights @ matches.astype(np.int64) + parameters.bias


def soft_maximum(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Nearly log(exp(one) + exp(other)): two like pieces of evidence count for more than one."""
    nearness = np.maximum(c.SOFT_RANGE - abs(one - other), 0)
    return np.maximum(one, other) + (nearness >> c.SOFT_SHIFT)


def advance(chains: np.ndarray | None, evidence: np.ndarray, leak: int) -> np.ndarray:
    """[class, state]: how well the hops so far show each class's states, up to that one.

    A state is reached now, from the state before it, or was reached already.
    """
    after, reached = np.empty_like(evidence), np.zeros_like(evidence[:, 0])
    for state in range(evidence.shape[1]):
        reached = reached + evidence[:, state]
        if chains is not None:
            reached = soft_maximum(reached, chains[:, state] - leak)
        after[:, state] = reached
    return after


def scores_of(chains: np.ndarray | None, parameters: Parameters) -> np.ndarray:
    """A class's score is that of its last state."""
    return (np.zeros_like(parameters.bias) if chains is None else chains)[:, -1].astype(np.int32)


def classify(hops: Iterable[np.ndarray], parameters: Parameters) -> Result:
    """Label a clip from each hop's matches. The first class with the top score wins.

    There is no label if nothing matched, or if that score is below the rule's threshold.
    """
    chains, best = None, np.zeros(len(parameters.prototypes), np.int32)
    for matches in hops:
        if matches.any() or parameters.rule.whole_clips:
            chains = advance(chains, weigh(matches, parameters), leak=0)
        best = np.maximum(best, matches)
    return judge(best, scores_of(chains, parameters), parameters)


def judge(matches: np.ndarray, scores: np.ndarray, parameters: Parameters) -> Result:
    accepted = matches.any() and scores.max() >= parameters.rule.label_threshold
    return Result(matches, scores, int(scores.argmax()) if accepted else None)
