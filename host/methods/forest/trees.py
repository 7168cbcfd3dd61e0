"""Approximate nearest neighbours in many randomised kd-trees, searched best bin first.

Every tree is complete, so node n's children are 2n and 2n + 1 and no link is stored or trusted.
"""

from dataclasses import dataclass

import numpy as np
from numba import int32, intp, uint8, uint16, uint32

from eded.host.archive import check_array
from eded.host.jit import inline, kernel, reads, writes
from eded.host.jit import vectors as v
from eded.host.methods.forest import MAX_POINTS, MAX_TREES

WIDTH = 32  # bytes in a point

_LEAF = 24  # the most points in one
_CANDIDATES = 4  # a node splits on one of the axes along which its points vary most
_SAMPLE = 48  # points that are enough to tell which those are
_NODE_BITS = 32  # a waiting branch is one number: its distance, then its tree and node
_FAR = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Forest:
    points: np.ndarray  # uint8 [point, WIDTH]
    splits: np.ndarray  # uint8 [tree, node, axis and value]; the root is node 1
    leaves: np.ndarray  # int32 [tree, leaf, place]: points, of which a few occur twice

    def __post_init__(self) -> None:
        points, splits, leaves = self.points, self.splits, self.leaves
        check_array("the trees' leaves", leaves, None, None, None, dtype=np.int32)
        trees, count, size = leaves.shape
        check_array("the trees' splits", splits, trees, count, 2, dtype=np.uint8)
        check_array("the trees' points", points, None, WIDTH, dtype=np.uint8)
        is_in_range = trees <= MAX_TREES and count <= len(points) <= MAX_POINTS and size <= _LEAF
        if not is_in_range or count.bit_count() != 1:
            raise ValueError("the trees have the wrong shape")
        if leaves.min() < 0 or leaves.max() >= len(points) or splits[..., 0].max() >= WIDTH:
            raise ValueError("a tree refers to a point or axis that is not there")

    @classmethod
    def grow(cls, points: np.ndarray, trees: int, random: np.random.Generator) -> "Forest":
        splits, leaves = zip(*(_tree(points, random) for _ in range(trees)), strict=True)
        return cls(points, np.array(splits), np.array(leaves, np.int32))

    def nearest(
        self, queries: np.ndarray, count: int, visits: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """[query, count]: points and their squared distances, nearest first, from `visits` leaves.

        If too few points were seen, the rest are point 0 at a very great distance.
        """
        if queries.shape[1:] != (WIDTH,) or count < 1 or visits < 1:
            raise ValueError(f"expected queries of {WIDTH} bytes, a neighbour and a visit")
        found = np.zeros((len(queries), count), np.int32)
        distances = np.full(found.shape, _FAR, np.int32)
        trees, leaves = self.leaves.shape[:2]
        waiting = np.empty(trees + visits * leaves.bit_length() + 1, np.intp)
        queries = np.ascontiguousarray(queries)
        _search(self.points, self.splits, self.leaves, queries, visits, waiting, found, distances)
        return found, distances


def _tree(points: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Halve all the nodes of a level at once, each at its median."""
    count = 1 << ((len(points) - 1) // _LEAF).bit_length()
    nodes = np.resize(random.permutation(len(points)), (1, count * -(-len(points) // count)))
    splits = np.zeros((count, 2), np.uint8)
    while (level := len(nodes)) < count:
        half, each = nodes.shape[1] // 2, np.arange(level)
        some = points[nodes[:, :: max(1, 2 * half // _SAMPLE)]].astype(np.float32)
        squares, sums = np.einsum("npa,npa->na", some, some), np.einsum("npa->na", some)
        spreads = squares - sums**2 / some.shape[1]
        widest = np.argsort(-spreads, axis=1, kind="stable")
        axes = widest[each, random.integers(_CANDIDATES, size=level)]
        values = points.ravel()[nodes * WIDTH + axes[:, None]]
        order = np.argsort(values, axis=1, kind="stable")
        splits[level : 2 * level] = np.column_stack([axes, values[each, order[:, half]]])
        nodes = np.take_along_axis(nodes, order, axis=1).reshape(2 * level, half)
    return splits, nodes


@inline
def _push(heap: np.ndarray, size: int, item: int) -> None:
    at = size + 1
    while at > 1 and heap[at >> 1] > item:
        heap[at] = heap[at >> 1]
        at >>= 1
    heap[at] = item


@inline
def _pop(heap: np.ndarray, size: int) -> int:
    least, last, at = heap[1], heap[size], 1
    while 2 * at < size:
        child = 2 * at + (heap[2 * at + 1] < heap[2 * at])
        if heap[child] >= last:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = last
    return least


@inline
def _admit(found: np.ndarray, distances: np.ndarray, query: int, point: int, distance: int) -> None:
    for place in range(found.shape[1]):
        if found[query, place] == point and distances[query, place] == distance:
            return  # seen in another tree
    place = found.shape[1] - 1
    while place and distances[query, place - 1] > distance:
        found[query, place] = found[query, place - 1]
        distances[query, place] = distances[query, place - 1]
        place -= 1
    found[query, place], distances[query, place] = point, distance


@kernel(
    *(reads(uint8, 2), reads(uint8, 3), reads(int32, 3), reads(uint8, 2), intp),
    *(writes(intp, 1), writes(int32, 2), writes(int32, 2)),
)
def _search(
    points: np.ndarray,
    splits: np.ndarray,
    leaves: np.ndarray,
    queries: np.ndarray,
    visits: int,
    waiting: np.ndarray,
    found: np.ndarray,
    distances: np.ndarray,
) -> None:
    trees, count, size = leaves.shape
    for query in range(len(queries)):
        wanted, worst, held = v.load(queries, query * WIDTH, WIDTH), _FAR, trees
        for tree in range(trees):
            waiting[tree + 1] = tree * MAX_POINTS + 1
        for _ in range(visits):
            if not held:
                break
            branch = _pop(waiting, held)
            held -= 1
            bound, node = branch >> _NODE_BITS, branch % MAX_POINTS
            tree = branch // MAX_POINTS % MAX_TREES
            while node < count:
                gap = np.intp(queries[query, splits[tree, node, 0]]) - splits[tree, node, 1]
                node = 2 * node + (gap >= 0)
                other_side = tree * MAX_POINTS + (node ^ 1)
                _push(waiting, held, (bound + gap * gap << _NODE_BITS) + other_side)
                held += 1
            for place in range(size):
                point = leaves[tree, node - count, place]
                other = v.load(points, point * WIDTH, WIDTH)
                apart = v.convert(v.maximum(wanted, other) - v.minimum(wanted, other), uint16)
                distance = v.total(v.convert(apart * apart, uint32))
                if distance < worst:
                    _admit(found, distances, query, point, distance)
                    worst = distances[query, -1]
