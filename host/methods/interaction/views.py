"""A shot's features, in the form that learning and recognition use."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from eded.host.encoding.norms import l2_normalised
from eded.host.features import Run
from eded.host.features.boxes import intersection_area
from eded.host.features.pairs.extractor import SIZES, Pairs
from eded.host.features.people.finding import People
from eded.host.features.prepared import PreparedClip
from eded.host.methods.interaction.relations import interactions, nearest_people, relations

APPEARANCE_SIZE = SIZES["looks"] + SIZES["colours"]

_COLOUR = 0.5  # its length in an appearance, beside that of the detector's map
_WITHIN, _WHOLE_RATIOS, _PART = 0.9, (2, 8), 0.5


@dataclass(frozen=True, eq=False)
class Pair:
    """A person and an object in one shot. Boxes are [frame, x y width height], in the source."""

    times: np.ndarray
    person: np.ndarray  # the whole picture if `nobody`
    object: np.ndarray
    nobody: bool
    is_tube: bool  # whether motion segmentation proposed it, rather than a sliding window
    appearance: np.ndarray = field(repr=False)
    relation: np.ndarray = field(repr=False)
    interaction: np.ndarray | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class View:
    """Arrays are by candidate object, which is paired with the nearest person."""

    run: Run  # of `Pairs`

    @property
    def is_still(self) -> bool:
        return "track" not in self.run

    @property
    def nobody(self) -> bool:
        return bool(self.run["nobody"])

    @cached_property
    def people(self) -> np.ndarray:
        return self.run["people"][nearest_people(self.run["objects"], self.run["people"])]

    @cached_property
    def _over_time(self) -> np.ndarray:
        return relations(self.run["objects"], self.people)

    @cached_property
    def relations(self) -> np.ndarray:
        return self._over_time.mean(axis=1)

    @cached_property
    def interactions(self) -> np.ndarray:
        return interactions(self._over_time, self.run["times"])

    @cached_property
    def objectness(self) -> np.ndarray:
        """Less some of that of a box just around it, since a part is not the object."""
        own, boxes = self.run["objectness"], self.run["objects"][:, len(self.run["times"]) // 2]
        areas = boxes[:, 2:].prod(axis=1)
        within = intersection_area(boxes[:, None], boxes) >= _WITHIN * areas[:, None]
        ratios = areas / areas[:, None]
        around = within & (ratios > _WHOLE_RATIOS[0]) & (ratios < _WHOLE_RATIOS[1])
        return own - _PART * (around * own).max(axis=1)

    @cached_property
    def appearances(self) -> np.ndarray:
        return np.hstack(
            [l2_normalised(self.run["looks"]), _COLOUR * l2_normalised(self.run["colours"])]
        )

    def pair(self, candidate: int) -> Pair:
        """It holds copies, so that the other candidates can be freed."""
        return Pair(
            self.run["times"],
            self.people[candidate].copy(),
            self.run["objects"][candidate].copy(),
            self.nobody,
            bool(self.run["is_tube"][candidate]),
            self.appearances[candidate].copy(),
            self.relations[candidate].copy(),
            None if self.is_still else self.interactions[candidate].copy(),
        )

    def descriptors(self) -> dict[str, np.ndarray]:
        """The cues that need no object."""
        own = {name: l2_normalised(self.run[name]) for name in ("scene", "pose")}
        return own if self.is_still else own | {"track": l2_normalised(np.sqrt(self.run["track"]))}


def views_of(clip: PreparedClip, people: People, rate: Fraction) -> Iterator[View]:
    return map(View, clip.runs(Pairs(people), rate))
