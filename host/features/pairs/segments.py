"""Felzenszwalb and Huttenlocher's segmentation of a graph: of pixels, or of trajectories."""

import numpy as np
from numba import float32, intp

from eded.host.jit import inline, kernel, reads, writes


def segment(
    count: int, edges: np.ndarray, weights: np.ndarray, scale: float, fewest: int
) -> np.ndarray:
    """Number each of `count` nodes by its segment, from 0. `edges` are [n, 2] and `weights` uint8.

    A larger `scale` gives larger segments. One of under `fewest` nodes joins a neighbour.
    """
    order = np.argsort(weights, kind="stable")
    parents, sizes = np.arange(count), np.ones(count, np.intp)
    limits = np.full(count, scale, np.float32)
    ordered = edges.take(order, axis=0).astype(np.intp, copy=False)
    _join(ordered, weights[order].astype(np.float32), scale, fewest, parents, sizes, limits)
    return (np.cumsum(parents == np.arange(count)) - 1)[parents]


@inline
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel(
    *(reads(intp, 2), reads(float32, 1), float32, intp),
    *(writes(intp, 1), writes(intp, 1), writes(float32, 1)),
)
def _join(
    edges: np.ndarray,
    weights: np.ndarray,
    scale: float,
    fewest: int,
    parents: np.ndarray,
    sizes: np.ndarray,
    limits: np.ndarray,
) -> None:
    for tidying in range(2):
        for n in range(len(edges)):
            one, other = _root(parents, edges[n, 0]), _root(parents, edges[n, 1])
            alike = weights[n] <= min(limits[one], limits[other])
            if one != other and (min(sizes[one], sizes[other]) < fewest if tidying else alike):
                if sizes[one] < sizes[other]:
                    one, other = other, one
                parents[other] = one
                sizes[one] += sizes[other]
                limits[one] = weights[n] + scale / sizes[one]
    for node in range(len(parents)):
        parents[node] = _root(parents, node)
