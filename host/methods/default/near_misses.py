"""Half an action, or its reverse, is a near miss unless it looks just like an action.

Half a wave is a wave, and a swipe played backwards is the opposite swipe.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from eded.host.methods.default.examples import Motion
from eded.host.methods.default.network import Network

Change = Callable[[Motion], Motion]

_ALIKE = 0.6  # a share of the real clips' lead over the other classes


def find_near_misses(
    network: Network, probes: Mapping[int, Sequence[Motion]]
) -> tuple[list[tuple[int, Change]], list[int]]:
    """The changes that turn a class's clips into near misses, and each class's opposite.

    `probes` holds some clips of each action.
    """
    actions = list(probes)
    changes: list[Change] = [Motion.reverse, _first_half, _second_half]
    likeness = {change: np.full((network.classes,) * 2, -np.inf) for change in changes}
    for label, own in probes.items():
        usual = max(_leads(network, own)[label], 1)
        for change, table in likeness.items():
            table[label, actions] = _leads(network, list(map(change, own)))[actions] / usual

    near_misses, opposites = [], list(range(network.classes))
    nearest = likeness[Motion.reverse].argmax(axis=1)
    for label in actions:
        for change, table in likeness.items():
            reversing = change is Motion.reverse
            # Two actions that are each other's reverse need not look so much alike.
            mutual = reversing and nearest[nearest[label]] == label != nearest[label]
            if table[label].max() < _ALIKE / (1 + mutual):
                near_misses.append((label, change))
            elif reversing:
                opposites[label] = int(nearest[label])
    return near_misses, opposites


def _first_half(motion: Motion) -> Motion:
    return motion[: (len(motion) + 1) // 2]


def _second_half(motion: Motion) -> Motion:
    return motion[len(motion) // 2 :]


def _leads(network: Network, probes: Sequence[Motion]) -> np.ndarray:
    """Each class's mean score, above that of all classes."""
    means = network.scores(probes).mean(axis=0)
    return means - means.mean()
