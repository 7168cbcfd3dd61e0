"""What is known of each class's object: how it looks, and where it goes beside the person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from eded.host.archive import check_array
from eded.host.methods.interaction.views import (
    INTERACTION_SIZE,
    RELATION_SIZE,
    Pair,
    RegionView,
    View,
)

RELATION_WIDTHS = np.array([0.15, 0.15, 0.35, 0.4], np.float32)  # of the density's kernels

_INTERACTION_WIDTH = 0.25
_FLOOR = 0.01  # of a density whose peak is at most 1, for an object in an unusual place
_SHRINKAGE = 8.0  # mean variances, if there are as many dimensions as candidates
_OBJECTNESS = 3.0  # standard deviations of the background's scores
_FEW = 1e-6


@dataclass(frozen=True, eq=False)
class ObjectMatches:
    """For each class, the candidate that is most like its object, and the evidence for it."""

    candidates: np.ndarray
    cues: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Density:
    """A Gaussian kernel on each example."""

    examples: np.ndarray  # float32 [example, dimension]
    targets: np.ndarray  # int32 [example]

    def check(self, name: str, size: int, classes: int) -> None:
        check_array(name, self.examples, None, size)
        check_array(name, self.targets, len(self.examples), dtype=np.int32)
        if self.targets.min() < 0 or self.targets.max() >= classes:
            raise ValueError(f"each of the {name} must have a class")

    def logs(self, points: np.ndarray, widths: np.ndarray | float, classes: int) -> np.ndarray:
        """[point, class]"""
        these, those = points / widths, self.examples / widths
        squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
        members = self.targets[:, None] == np.arange(classes)
        shares = (members / np.maximum(members.sum(axis=0), 1)).astype(np.float32)
        return np.log(_FLOOR + np.exp(-squares.clip(0, 80) / 2) @ shares)


@dataclass(frozen=True, eq=False)
class Objects:
    """A linear detector for each class. Its scores are in the background's standard deviations."""

    weights: np.ndarray  # float32 [class, dimension]
    bias: np.ndarray  # float32 [class]
    relations: Density
    interactions: Density | None  # None unless every class had a video

    def __post_init__(self) -> None:
        check_array("bias", self.bias, None)
        check_array("weights", self.weights, len(self.bias), None)
        self.relations.check("relations", RELATION_SIZE, len(self.bias))
        if self.interactions:
            self.interactions.check("interactions", INTERACTION_SIZE, len(self.bias))

    @property
    def cues(self) -> tuple[str, ...]:
        return "object", "relation", *(["interaction"] if self.interactions else [])

    def scores(self, view: View) -> np.ndarray:
        """[candidate, class], by looks and objectness alone."""
        linear = view.appearances @ self.weights.T + self.bias
        return linear + _OBJECTNESS * view.objectness[:, None]

    def match(self, view: View) -> ObjectMatches:
        classes = len(self.bias)
        evidence = {
            "object": self.scores(view),
            "relation": self.relations.logs(view.relations, RELATION_WIDTHS, classes),
        }
        joint = evidence["object"] + (0 if view.nobody else evidence["relation"])
        best = joint.argmax(axis=0)
        if self.interactions and not view.is_still:
            moves = self.interactions.logs(view.interactions, _INTERACTION_WIDTH, classes)
            evidence["interaction"] = moves
        if isinstance(view, RegionView):
            # Each class would find something in its object's usual place, which says nothing. So
            # all classes judge the place and the motion of the one likeliest object.
            likeliest = joint.max(axis=1).argmax()
            cues = {cue: each[likeliest] for cue, each in evidence.items()}
            return ObjectMatches(best, cues | {"object": evidence["object"].max(axis=0)})
        cues = {cue: each[best, range(classes)] for cue, each in evidence.items()}
        return ObjectMatches(best, cues)


class Background:
    """Candidates of every kind. An object's detector is its linear discriminant against them."""

    def __init__(self, appearances: np.ndarray) -> None:
        self.mean = appearances.mean(axis=0)
        centred = appearances - self.mean
        self._covariance = centred.T @ centred / np.float32(len(centred))
        shrinkage = 1 + _SHRINKAGE * len(self.mean) / len(centred)
        ridge = np.float32(shrinkage * self._covariance.diagonal().mean() + _FEW)
        identity = np.eye(len(self.mean), dtype=np.float32)
        self._factor = cho_factor(self._covariance + ridge * identity)

    def objects(self, chosen: Sequence[Pair], targets: np.ndarray) -> Objects:
        """Every class must have a pair."""
        targets, looks = targets.astype(np.int32), np.array([pair.appearance for pair in chosen])
        means = np.array([looks[targets == target].mean(axis=0) for target in np.unique(targets)])
        weights = cho_solve(self._factor, (means - self.mean).T, check_finite=False).T
        variances = (weights @ self._covariance * weights).sum(axis=1, keepdims=True)
        weights = np.ascontiguousarray(weights / np.sqrt(variances.clip(0) + np.float32(_FEW)))
        videos = [n for n, pair in enumerate(chosen) if pair.interaction is not None]
        moves = np.array([chosen[n].interaction for n in videos])
        return Objects(
            weights,
            -weights @ self.mean,
            Density(np.array([pair.relation for pair in chosen]), targets),
            Density(moves, targets[videos]) if set(targets[videos]) == set(targets) else None,
        )
