"""Folds within the training clips, to score them as new ones would be."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

_FOLDS = 3


def held_out_folds(targets: np.ndarray, groups: Sequence[Hashable]) -> Iterator[np.ndarray]:
    """Flags for the clips to hold out: whole groups, or single clips if there is one group.

    A class stays in if nothing would be left to learn it from.
    """
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    places = [numbers[group] for group in groups] if len(numbers) > 1 else range(len(groups))
    for fold in range(_FOLDS):
        held_out = np.array(places) % _FOLDS == fold
        held_out &= np.isin(targets, targets[~held_out])
        if held_out.any():
            yield held_out
