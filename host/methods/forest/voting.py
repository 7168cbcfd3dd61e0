"""The Hough transform: actors are where votes for a place and a scale agree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eded.host.features.boxes import centres
from eded.host.methods.forest.vocabulary import Votes

_MOST_ACTORS = 8
_LEAST_STRENGTH = 2.0  # features' worth of votes, for any actor but the first
_PLACE_SPREAD = 0.2  # of an actor's diagonal
_SCALE_SPREAD = 0.5  # in its logarithm
_SHIFTS = 3
_CLAIMED = 0.3  # of a usual feature's votes; one that gives so much is an actor's own
_MARGIN = 0.15  # of a box's sides


@dataclass(frozen=True, eq=False)
class Peak:
    box: np.ndarray  # x, y, width and height
    strength: float  # features' worth of votes
    members: np.ndarray  # for each feature, whether it belongs to this actor
    agreement: np.ndarray  # [feature, neighbour]: from 0 to 1, how well each vote fits


def peaks(places: np.ndarray, votes: Votes) -> Iterator[Peak]:
    """The actors in one frame. Each takes its features, at `places`, out of the vote."""
    x, y = np.ascontiguousarray(votes.centres.reshape(-1, 2).T)
    sizes = votes.sizes.reshape(-1, 2)
    scales = np.logaddexp(*(2 * sizes.T)) / 2
    space, cells = np.array([x, y, scales]), _cells(x, y, scales)
    free = np.ones(len(places), bool)
    for number in range(_MOST_ACTORS):
        if np.count_nonzero(free) <= _LEAST_STRENGTH * bool(number):
            return
        weights = (votes.weights * free[:, None]).ravel()
        agreement = cells == np.bincount(cells, weights).argmax()
        for _ in range(_SHIFTS):  # mean shift, from the fullest cell
            agreement = _agreement(space, _mean(space, weights * agreement))
        support = weights * agreement
        if number and support.sum() < _LEAST_STRENGTH:
            return
        size = np.exp(_mean(sizes.T, support))
        box = np.r_[_mean(space[:2], support) - size / 2, size]
        claimed = support.reshape(len(free), -1).sum(axis=1) > _CLAIMED
        members = free & (within(places, box) | claimed)
        if not members.any():
            return
        yield Peak(box, float(support.sum()), members, agreement.reshape(len(free), -1))
        free = free & ~members


def within(places: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Whether each of places [n, x y ...] is in the box, or its own box, or just outside."""
    apart = np.abs(places[:, :2] - centres(box)) < (0.5 + _MARGIN) * box[..., 2:]
    return apart[:, 0] & apart[:, 1]


def _cells(x: np.ndarray, y: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Each vote's cell in the accumulator. Larger actors have larger cells."""
    layers = np.rint(scales / (2 * _SCALE_SPREAD))
    sides = 2 * _PLACE_SPREAD * np.exp(layers * 2 * _SCALE_SPREAD)
    keys = (np.floor(x / sides) * 4096.0 + np.floor(y / sides)) * 32 + layers
    return np.unique(keys, return_inverse=True)[1]


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values @ weights / weights.sum()


def _agreement(space: np.ndarray, centre: np.ndarray) -> np.ndarray:
    reach = _PLACE_SPREAD * np.exp(centre[2])
    x, y, scale = (space - centre[:, None]) ** 2
    return np.exp(-0.5 * ((x + y) / reach**2 + scale / _SCALE_SPREAD**2))
