"""Folds within the training clips, to score them as new ones would be."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np

_FOLDS = 3


def inner_folds(targets: np.ndarray, groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Flags for the clips to learn from, and for those to score: whole groups, if there are two.

    A scored clip is learned from too, if nothing else is left of their class.
    """
    places = group_numbers(groups.tolist() if len(set(groups)) > 1 else range(len(groups)))
    for fold in range(min(_FOLDS, places.max() + 1)):
        scored = places % _FOLDS == fold
        yield ~scored | ~np.isin(targets, targets[~scored]), scored


def held_out_folds(targets: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Flags for the clips that each fold does not learn from, if it has any."""
    return [~kept for kept, _ in inner_folds(targets, groups) if not kept.all()]


def group_numbers(groups: Iterable[Hashable]) -> np.ndarray:
    """From 0, in the order in which the groups first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups])
