from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.host.methods.forest.trees import WIDTH, Forest


def squared_distances(queries, points):
    return ((queries[:, None].astype(int) - points) ** 2).sum(axis=2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    count=st.integers(1, 400),
    trees=st.integers(1, 4),
    values=st.sampled_from([1, 2, 256]),
    seed=st.integers(0, 99),
)
def test_visiting_every_leaf_finds_the_true_neighbours_once_each(count, trees, values, seed):
    random = np.random.default_rng(seed)
    points = random.integers(0, values, (count, WIDTH), np.uint8)
    queries = random.integers(0, 256, (5, WIDTH), np.uint8)
    forest, wanted = Forest.grow(points, trees, random), min(count, 6)
    found, distances = forest.nearest(queries, wanted, visits=trees * count)
    truth = squared_distances(queries, points)
    np.testing.assert_array_equal(distances, np.sort(truth)[:, :wanted])
    np.testing.assert_array_equal(distances, np.take_along_axis(truth, found, axis=1))
    assert all(len(set(row)) == wanted for row in found)


def test_a_few_leaves_find_most_neighbours_and_more_leaves_find_more():
    random = np.random.default_rng(0)
    spread = random.normal(size=(8200, WIDTH)) * np.geomspace(8, 30, WIDTH)
    points = (128 + spread[:8000]).clip(0, 255).astype(np.uint8)
    queries = (points[:200] + spread[8000:] / 2).clip(0, 255).astype(np.uint8)
    truth = squared_distances(queries, points).argmin(axis=1)
    forest = Forest.grow(points, 4, random)
    few, more = (np.mean(forest.nearest(queries, 1, n)[0][:, 0] == truth) for n in (24, 96))
    assert 0.7 < few < more  # of 2,048 leaves
    assert len({splits.tobytes() for splits in forest.splits}) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda f: {"leaves": f.leaves + 1},
        lambda f: {"leaves": f.leaves - 1},
        lambda f: {"leaves": f.leaves[:, :3], "splits": f.splits[:, :3]},
        lambda f: {"leaves": f.leaves.astype(np.int64)},
        lambda f: {"splits": f.splits + WIDTH},
        lambda f: {"splits": f.splits[:1]},
        lambda f: {"points": f.points[:, 1:]},
    ],
)
def test_trees_that_would_send_the_search_out_of_bounds_are_refused(damage):
    random = np.random.default_rng(0)
    forest = Forest.grow(random.integers(0, 256, (90, WIDTH), np.uint8), 2, random)
    with pytest.raises(ValueError, match="tree"):
        replace(forest, **damage(forest))
