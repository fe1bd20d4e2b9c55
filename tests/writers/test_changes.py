from itertools import product

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from fwpy.encode.hand_lines import HandLines
from fwpy.writers.changes import _cheapest_labels, best_split, neighbour_tree


def lines_at(levels, vectors=None):
    count = len(levels)
    places = np.column_stack([np.zeros(count), np.full(count, 900), levels, np.full(count, 50)])
    vectors = np.zeros((count, 2)) if vectors is None else vectors
    return HandLines(vectors.astype(np.float32), np.zeros(count), np.full(count, 4000.0), places)


def test_neighbours_are_joined_by_the_shortest_tree(rng):
    levels = rng.uniform(0, 2000, 15)
    children, parents, lengths = neighbour_tree(lines_at(levels))
    reference = minimum_spanning_tree(np.abs(levels[:, None] - levels) / 50)
    assert set(map(frozenset, zip(children, parents, strict=True))) == set(
        map(frozenset, zip(*reference.nonzero(), strict=True))
    )
    assert np.isclose(lengths.sum(), reference.sum())


def test_the_labels_are_the_cheapest_of_all(rng):
    for _ in range(10):
        children, parents, _ = neighbour_tree(lines_at(rng.uniform(0, 999, 6)))
        costs, links = rng.random((6, 3)), rng.random(5) / 2
        every = np.array(list(product(range(3), repeat=6)))
        totals = costs[range(6), every].sum(1) + (every[:, children] != every[:, parents]) @ links
        found = _cheapest_labels(costs, children, parents, links)
        assert found.tolist() == every[totals.argmin()].tolist()


def test_two_hands_that_take_turns_are_told_apart(rng):
    turns = np.arange(10) % 2 == 0
    vectors = rng.normal(0, 0.1, (10, 64)) + turns[:, None] * rng.normal(0, 0.2, 64)
    side = best_split(lines_at(100.0 * np.arange(10), vectors))
    assert (side == turns).all() or (side != turns).all()
