"""What the forest learns, and what it makes of one step."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from eded.golden.config import MAX_CLASSES
from eded.host.archive import check_array
from eded.host.encoding.codebook import Codebook
from eded.host.encoding.norms import l1_normalised
from eded.host.features.regions.extractor import Regions
from eded.host.features.regions.steps import POSE_LENGTH, RegionFeatures, Step, persistence
from eded.host.learning.svm import ChiSquaredSvm, to_probabilities
from eded.host.methods.forest.trees import WIDTH
from eded.host.methods.forest.vocabulary import Vocabulary, Votes
from eded.host.methods.forest.voting import peaks, within
from eded.host.model.packed import PackedModel

_POSE_EXPONENT = 0.5  # the power to which poses' probabilities count beside those of moves
_SHARPNESS = 3.0  # the power to which shares of the vote are raised, to make scores

Evidence = dict[str, np.ndarray]  # by kind of feature


@dataclass(frozen=True, eq=False)
class BagSvm:
    codebook: Codebook  # of the vocabulary's points
    svm: ChiSquaredSvm

    def __post_init__(self) -> None:
        check_array("the codebook", self.codebook.basis, WIDTH, None)
        check_array("the SVM", self.svm.vectors, None, 1, len(self.codebook))


@dataclass(frozen=True, eq=False)
class FeatureClassifier:
    """Of one kind of feature. It knows only the classes whose clips had such features."""

    vocabulary: Vocabulary
    bags: BagSvm | None

    def __post_init__(self) -> None:
        if self.bags and len(self.bags.svm.linear.bias) != len(self.known):
            raise ValueError("the SVM does not fit the vocabulary's classes")

    @property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.vocabulary.counts)

    def evidence(self, features: RegionFeatures, votes: Votes, weights: np.ndarray) -> np.ndarray:
        """`weights` [feature, neighbour] say how far each vote is about the actor in question."""
        if self.bags:
            descriptors = features.descriptors[weights.any(axis=1)]
            return self.bags.codebook.histogram(self.vocabulary.points(descriptors))
        shares = (votes.weights * weights).ravel()
        votes_for = np.bincount(votes.targets.ravel(), shares, MAX_CLASSES)
        return votes_for[self.known]

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        """For each known class."""
        if self.bags:
            return to_probabilities(self.bags.svm.margins(l1_normalised(evidence[None, None]))[0])
        return softmax(_SHARPNESS * np.log(evidence + 1e-3 * evidence.sum() + 1e-9))


@dataclass(frozen=True, eq=False)
class Actor:
    """A person, or whatever acts, as found in one step."""

    box: np.ndarray  # x, y, width and height, in working pixels
    strength: float  # features' worth of votes
    persistence: float  # from -1 to 1: how well its motion kept its direction
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class ForestModel(PackedModel):
    """Only the SVM's support vectors grow with the number of clips.

    Poses have a say about video only if training had stills, since clutter misleads them.
    """

    method = "forest"

    extractor: Regions
    class_count: int
    moves: FeatureClassifier | None  # None if it learned from stills alone
    poses: FeatureClassifier
    saw_stills: bool
    handed: tuple[int, ...]  # the classes that were not mirrored

    def __post_init__(self) -> None:
        self.check_classes(self.class_count, self.handed)
        lengths = (self.moves, self.extractor.move_length), (self.poses, POSE_LENGTH)
        for classifier, length in lengths:
            if classifier and len(classifier.vocabulary.components.mean) != length:
                raise ValueError(f"descriptors must be {length} long")
            if classifier and classifier.known[-1] >= self.class_count:
                raise ValueError("a feature votes for a class that is not there")

    @classmethod
    def _migrated(cls, learned: dict[str, Any]) -> dict[str, Any]:
        older = {"matching": False, "plain_scenery": False}
        return learned | {"recipe": {**learned["recipe"], **older}}

    def actors(self, step: Step, *, still: bool = False) -> list[Actor]:
        """Moves find the actors where they can, since clutter misleads them less than poses."""
        kind = "poses" if still or not self.moves else "moves"
        classifier, features = getattr(self, kind), getattr(step, kind)
        if not len(features):
            return []
        votes, kept = classifier.vocabulary.votes(features), persistence(step.moves)
        support = None
        if kind == "moves" and self.saw_stills:
            support = self.poses.vocabulary.votes(step.poses)
        found = []
        for peak in peaks(features.regions, votes):
            moving = peak.members if kind == "moves" else within(step.moves.regions, peak.box)
            if not still and not moving.any():
                continue
            weights = peak.agreement * peak.members[:, None]
            evidence = {kind: classifier.evidence(features, votes, weights)}
            if support is not None:
                inside = within(step.poses.regions, peak.box)[:, None]
                evidence["poses"] = self.poses.evidence(step.poses, support, inside)
            steady = 0.0 if still else float(kept[moving].mean())
            found.append(Actor(peak.box, peak.strength, steady, evidence))
        return found

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """For each class. One that was learned from stills alone is judged by poses alone."""
        probabilities = np.zeros(self.class_count)
        if "poses" in evidence:
            probabilities[self.poses.known] = self.poses.probabilities(evidence["poses"])
        if self.moves and "moves" in evidence:
            known = self.moves.known
            left = 1 - np.delete(probabilities, known).sum()
            by_poses = (probabilities[known] + 1e-9) ** _POSE_EXPONENT
            both = self.moves.probabilities(evidence["moves"]) * by_poses
            probabilities[known] = max(0, left) * both / both.sum()
        return probabilities


def added(actors: Iterable[Actor]) -> Evidence:
    total: Evidence = {}
    for actor in actors:
        for kind, evidence in actor.evidence.items():
            total[kind] = total.get(kind, 0) + evidence
    return total
