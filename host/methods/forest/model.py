"""What the forest learns, and what it makes of one step."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eded.golden.config import MAX_CLASSES, check_range
from eded.host.features.regions.extractor import Regions
from eded.host.features.regions.steps import MOVE_LENGTH, POSE_LENGTH, Step, persistence
from eded.host.methods.forest.classifier import Judge
from eded.host.methods.forest.voting import peaks, within

_POSE_SAY = 0.5  # the power to which poses' probabilities count beside those of moves

Evidence = dict[str, np.ndarray]  # by kind of feature


@dataclass(frozen=True, eq=False)
class Sighting:
    """An actor in one step."""

    box: np.ndarray  # x, y, width and height, in working pixels
    strength: float  # features' worth of votes
    persistence: float  # from -1 to 1: how well its motion kept its direction
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class ForestModel:
    recipe: Regions
    class_count: int
    moves: Judge | None  # None if it learned from stills alone
    poses: Judge
    saw_stills: bool  # if so, poses have a say about video too
    handed: tuple[int, ...]  # the classes that were not mirrored

    def __post_init__(self) -> None:
        check_range("class_count", self.class_count, 2, MAX_CLASSES)
        for target in self.handed:
            check_range("a handed class", target, 0, self.class_count - 1)
        for judge, length in (self.moves, MOVE_LENGTH), (self.poses, POSE_LENGTH):
            if judge and len(judge.vocabulary.components.mean) != length:
                raise ValueError(f"descriptors must be {length} long")
            if judge and judge.known[-1] >= self.class_count:
                raise ValueError("a feature votes for a class that is not there")

    def sightings(self, step: Step, *, still: bool = False) -> list[Sighting]:
        """Moves find the actors where they can, since clutter misleads them less than poses."""
        judge = self.poses if still or not self.moves else self.moves
        kind, features = ("poses", step.poses) if judge is self.poses else ("moves", step.moves)
        if not len(features):
            return []
        votes, kept = judge.vocabulary.votes(features), persistence(step.moves)
        support = None
        if kind == "moves" and self.saw_stills:
            support = self.poses.vocabulary.votes(step.poses)
        found = []
        for peak in peaks(features.regions, votes):
            moving = peak.own if kind == "moves" else within(step.moves.regions, peak.box)
            if not still and not moving.any():
                continue
            evidence = {kind: judge.evidence(features, votes, peak.agreement * peak.own[:, None])}
            if support is not None:
                inside = within(step.poses.regions, peak.box)[:, None]
                evidence["poses"] = self.poses.evidence(step.poses, support, inside)
            steady = 0.0 if still else float(kept[moving].mean())
            found.append(Sighting(peak.box, peak.strength, steady, evidence))
        return found

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """For each class. One that was learned from stills alone is judged by poses alone."""
        chances = np.zeros(self.class_count)
        if "poses" in evidence:
            chances[self.poses.known] = self.poses.probabilities(evidence["poses"])
        if self.moves and "moves" in evidence:
            known = self.moves.known
            left = 1 - np.delete(chances, known).sum()
            both = (
                self.moves.probabilities(evidence["moves"]) * (chances[known] + 1e-9) ** _POSE_SAY
            )
            chances[known] = max(0, left) * both / both.sum()
        return chances


def added(sightings: Iterable[Sighting]) -> Evidence:
    total: Evidence = {}
    for sighting in sightings:
        for kind, evidence in sighting.evidence.items():
            total[kind] = total.get(kind, 0) + evidence
    return total
