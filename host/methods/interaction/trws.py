"""Kolmogorov's sequential tree-reweighted message passing (TRW-S, PAMI 2006)."""

from dataclasses import dataclass

import numpy as np
from numba import float32, intp

from eded.host.jit import kernel, reads, writes

_ROUNDS = 30
_CLOSE = 1e-4  # of the energy, between it and the bound


@dataclass(frozen=True, eq=False)
class Solution:
    labels: np.ndarray
    energy: float
    bound: float  # no labelling has a lower energy


def minimise(unary: np.ndarray, edges: np.ndarray, pairwise: np.ndarray) -> Solution:
    """Choose a label for each node, so that the sum of the costs is low.

    `unary` is [node, label], `edges` [edge, 2] with the lower node first, and `pairwise`
    [edge, label of the first, label of the second].
    """
    nodes, labels = unary.shape
    firsts, seconds = edges.T
    if pairwise.shape != (len(edges), labels, labels):
        raise ValueError("each edge needs a cost for every two labels")
    if not ((firsts >= 0) & (firsts < seconds) & (seconds < nodes)).all():
        raise ValueError("an edge must join a node to a later one")
    chains = np.maximum(np.bincount(firsts, minlength=nodes), np.bincount(seconds, minlength=nodes))
    shares = (1 / np.maximum(chains, 1)).astype(np.float32)
    # An edge holds one message: that which was sent along it last.
    messages = np.zeros((len(edges), labels), np.float32)
    beliefs = unary.astype(np.float32)
    forward = _Direction(np.arange(nodes), firsts, seconds, pairwise)
    backward = _Direction(np.arange(nodes)[::-1], seconds, firsts, pairwise.swapaxes(1, 2))
    best, least, bound = np.zeros(nodes, np.intp), np.inf, -np.inf
    for _ in range(_ROUNDS):
        forward.sweep(beliefs, shares, messages)
        bound = max(bound, backward.sweep(beliefs, shares, messages))
        chosen = forward.decide(beliefs, messages)
        energy = unary[np.arange(nodes), chosen].sum(dtype=float)
        energy += pairwise[np.arange(len(edges)), chosen[firsts], chosen[seconds]].sum(dtype=float)
        if energy < least:
            best, least = chosen, float(energy)
        if least - bound <= _CLOSE * abs(least):
            break
    return Solution(best, least, bound)


class _Direction:
    """The nodes in one order, and the edges that lead on from each."""

    def __init__(
        self, order: np.ndarray, sources: np.ndarray, targets: np.ndarray, costs: np.ndarray
    ) -> None:
        self._order, self._sources, self._targets = order.copy(), sources, targets.astype(np.intp)
        self._costs = np.ascontiguousarray(costs, np.float32)
        self._leaving = np.argsort(sources, kind="stable")
        self._starts = np.searchsorted(sources[self._leaving], np.arange(len(order) + 1))

    def sweep(self, unary: np.ndarray, shares: np.ndarray, messages: np.ndarray) -> float:
        """Send every message, and give the lower bound."""
        graph = self._order, self._starts, self._leaving, self._targets
        return _sweep(*graph, self._costs, shares, self._beliefs(unary, messages), messages)

    def decide(self, unary: np.ndarray, messages: np.ndarray) -> np.ndarray:
        """Each node's best label, given those before it and the messages from those after it."""
        beliefs = self._beliefs(unary, messages)
        for node in self._order:
            edges = self._leaving[self._starts[node] : self._starts[node + 1]]
            beliefs[self._targets[edges]] += self._costs[edges, beliefs[node].argmin()]
        return beliefs.argmin(axis=1)

    def _beliefs(self, unary: np.ndarray, messages: np.ndarray) -> np.ndarray:
        beliefs = unary.copy()
        np.add.at(beliefs, self._sources, messages)
        return beliefs


@kernel(
    *[reads(intp, 1)] * 4,
    *(reads(float32, 3), reads(float32, 1), writes(float32, 2), writes(float32, 2)),
)
def _sweep(
    order: np.ndarray,
    starts: np.ndarray,
    leaving: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    shares: np.ndarray,
    beliefs: np.ndarray,
    messages: np.ndarray,
) -> float:
    bound, labels = 0.0, beliefs.shape[1]
    sent = np.empty(labels, np.float32)
    for node in order:
        belief, lowest = beliefs[node], beliefs[node].min()
        bound += lowest
        for edge in leaving[starts[node] : starts[node + 1]]:
            sent[:] = np.inf
            for label in range(labels):
                base = shares[node] * (belief[label] - lowest) - messages[edge, label]
                row = costs[edge, label]
                for other in range(labels):
                    sent[other] = min(sent[other], base + row[other])
            floor = sent.min()
            bound += floor
            for other in range(labels):
                messages[edge, other] = sent[other] - floor
                beliefs[targets[edge], other] += sent[other] - floor
    return bound
