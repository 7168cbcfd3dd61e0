"""What the forest learns, and what it makes of one step."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eded.host.features.regions.extractor import Regions
from eded.host.features.regions.steps import MOVE_LENGTH, POSE_LENGTH, Step, persistence
from eded.host.methods.forest.classifier import FeatureClassifier
from eded.host.methods.forest.voting import peaks, within
from eded.host.model.packed import PackedModel

_POSE_SAY = 0.5  # the power to which poses' probabilities count beside those of moves

Evidence = dict[str, np.ndarray]  # by kind of feature


@dataclass(frozen=True, eq=False)
class Actor:
    """One that was found in one step."""

    box: np.ndarray  # x, y, width and height, in working pixels
    strength: float  # features' worth of votes
    persistence: float  # from -1 to 1: how well its motion kept its direction
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class ForestModel(PackedModel):
    method = "forest"

    extractor: Regions
    class_count: int
    moves: FeatureClassifier | None  # None if it learned from stills alone
    poses: FeatureClassifier
    saw_stills: bool  # if so, poses have a say about video too
    handed: tuple[int, ...]  # the classes that were not mirrored

    def __post_init__(self) -> None:
        self.check_classes(self.class_count, self.handed)
        for classifier, length in (self.moves, MOVE_LENGTH), (self.poses, POSE_LENGTH):
            if classifier and len(classifier.vocabulary.components.mean) != length:
                raise ValueError(f"descriptors must be {length} long")
            if classifier and classifier.known[-1] >= self.class_count:
                raise ValueError("a feature votes for a class that is not there")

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
            by_poses = (probabilities[known] + 1e-9) ** _POSE_SAY
            both = self.moves.probabilities(evidence["moves"]) * by_poses
            probabilities[known] = max(0, left) * both / both.sum()
        return probabilities


def added(actors: Iterable[Actor]) -> Evidence:
    total: Evidence = {}
    for actor in actors:
        for kind, evidence in actor.evidence.items():
            total[kind] = total.get(kind, 0) + evidence
    return total
