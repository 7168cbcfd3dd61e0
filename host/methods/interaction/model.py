"""What `--method interaction` learns. It holds no picture, and none of the networks' weights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from eded.host.archive import check_array
from eded.host.features.pairs.extractor import Pairs
from eded.host.features.people.shots import People
from eded.host.methods.interaction.cues import Cue
from eded.host.methods.interaction.objects import ObjectMatches, Objects
from eded.host.methods.interaction.views import View, view_type
from eded.host.model.packed import PackedModel


@dataclass(frozen=True, eq=False)
class InteractionModel(PackedModel):
    method = "interaction"

    people: People
    regions: bool  # whether the candidates are regions, or the papers' tubes and windows
    needs_person: bool  # whether most training clips showed one
    objects: Objects
    thresholds: np.ndarray  # float32 [class]: the score at which its object is as likely as not
    cues: tuple[Cue, ...]

    def __post_init__(self) -> None:
        self.check_classes(count := len(self.objects.bias))
        check_array("thresholds", self.thresholds, count)
        sizes = view_type(self.extractor).sizes
        check_array("weights", self.objects.weights, count, sizes["appearance"])
        if not 0 < len(self.cues) == len({cue.name for cue in self.cues}):
            raise ValueError("there must be a cue, and none twice")
        for cue in self.cues:
            check_array(cue.name, cue.svm.weights, count, sizes.get(cue.name, count))

    @classmethod
    def _migrated(cls, learned: dict[str, Any]) -> dict[str, Any]:
        return learned | {"regions": False}

    @property
    def extractor(self) -> Pairs:
        return Pairs(self.people, self.regions)

    @property
    def handed(self) -> tuple[int, ...]:
        """Every class, since this method never mirrors."""
        return tuple(range(len(self.classes)))

    def margins(self, vectors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each cue's weighted vote for each class."""
        usable = (cue for cue in self.cues if cue.name in vectors)
        return {cue.name: cue.weight * cue.svm.margins(vectors[cue.name]) for cue in usable}

    def probabilities(self, vectors: Mapping[str, np.ndarray]) -> np.ndarray:
        return softmax(sum(self.margins(vectors).values(), np.zeros(len(self.classes))))


def cue_vectors(matched: Iterable[tuple[View, ObjectMatches]]) -> dict[str, np.ndarray]:
    """A clip's vector for each cue: the mean over its shots."""
    totals: dict[str, np.ndarray] = {}
    count = 0
    for view, matches in matched:
        count += 1
        for name, vector in (view.descriptors() | matches.cues).items():
            totals[name] = totals.get(name, 0) + vector
    return {name: total / count for name, total in totals.items()}
