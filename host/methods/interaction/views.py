"""A shot's candidate objects: how each looks, and how it sits and moves beside its person."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np

from eded.host.encoding.norms import l2_normalised
from eded.host.features import Run
from eded.host.features.boxes import box_iou, centres, intersection_area
from eded.host.features.pairs.extractor import Pairs
from eded.host.features.pairs.looks import BANDS, TRACK_SIZE
from eded.host.features.pairs.objectness import COLOURS
from eded.host.features.people.encoder import WIDTH
from eded.host.features.prepared import PreparedClip

_MIDDLE, _COARSE = 1024, 2048  # channels of the detector's maps
_SAME_OBJECT = 0.4  # overlap
_WITHIN, _WHOLE_RATIOS, _PART = 0.9, (2, 8), 0.5
# The costs of a tube or a window.
_OBJECTNESS, _ON_PERSON, _FAR, _LARGE = 0.4, 0.3, 0.5, 0.4
_TRUNK, _REACH, _USUAL_SIZE = 0.25, 0.6, 0.3  # of the person's diagonal
# Those of a region.
_REGION_ON_PERSON, _SMALL = 0.15, 0.15
_FILMED = 2.5  # a video's prior is surer than a still's, since it has motion and several frames
_SMALL_SIZES = np.log([0.05, 0.2]).tolist()  # of the person's diagonal
RELATION_SIZE, INTERACTION_SIZE = 4, 11

_DIRECTIONS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)
_AREA = 0.2  # weighs a logarithm of area against a length
_SPEED = 0.5  # seconds, which make a speed into a length


@dataclass(frozen=True, eq=False)
class Pair:
    """A person and an object in one shot. Boxes are [frame, x y width height], in the source."""

    times: np.ndarray
    person: np.ndarray  # the whole picture if `nobody`
    object: np.ndarray
    nobody: bool
    is_tube: bool  # whether motion segmentation proposed it, rather than a region or a window
    appearance: np.ndarray = field(repr=False)
    relation: np.ndarray = field(repr=False)
    interaction: np.ndarray | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class View:
    """One shot's candidate objects, each with the nearest person. Arrays are by candidate."""

    run: Run  # of `Pairs`

    sizes: ClassVar = {
        "appearance": _MIDDLE + COLOURS,
        "scene": _COARSE,
        "pose": BANDS * _COARSE,
        "track": TRACK_SIZE,
    }
    emphasis: ClassVar[np.ndarray | float] = 1.0  # on an appearance, when clips are compared
    _colour: ClassVar = 0.5  # its length in an appearance, beside that of the looks

    @property
    def is_still(self) -> bool:
        return "track" not in self.run

    @property
    def nobody(self) -> bool:
        return bool(self.run["nobody"])

    @property
    def is_tube(self) -> np.ndarray:
        return self.run.get("is_tube", np.zeros(len(self.run["objects"]), bool))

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
        scores, boxes = self.run["objectness"], self.run["objects"][:, len(self.run["times"]) // 2]
        areas = boxes[:, 2:].prod(axis=1)
        within = intersection_area(boxes[:, None], boxes) >= _WITHIN * areas[:, None]
        ratios = areas / areas[:, None]
        around = within & (ratios > _WHOLE_RATIOS[0]) & (ratios < _WHOLE_RATIOS[1])
        return scores - _PART * (around * scores).max(axis=1)

    @property
    def promise(self) -> np.ndarray:
        """Ranks the candidates of a clip that has too many."""
        return self.run.get("prior", self.objectness)

    @property
    def _on_person(self) -> np.ndarray:
        """From 0 to 1: how squarely each lies on its person's head or trunk."""
        x, _, _, overlap = self.relations.T
        return overlap * (1 - np.minimum(abs(x) / _TRUNK, 1)) * (not self.nobody)

    @cached_property
    def costs(self) -> np.ndarray:
        """Of taking each for the object, before it is compared with other clips."""
        costs = _ON_PERSON * self._on_person - _OBJECTNESS * self.objectness
        if not self.nobody:
            x, y, size, _ = self.relations.T
            costs += _FAR * (np.hypot(x, y) - _REACH).clip(0, 1)
            costs += _LARGE * (size - np.log(_USUAL_SIZE)).clip(0, 1)
        return costs

    @cached_property
    def appearances(self) -> np.ndarray:
        looks, colours = l2_normalised(self.run["looks"]), l2_normalised(self.run["colours"])
        return np.hstack([looks, self._colour * colours])

    def outline(self, candidate: int) -> int:
        """The candidate whose box is shown for one that a detector has picked."""
        return candidate

    def pair(self, candidate: int) -> Pair:
        """It holds copies, so that the other candidates can be freed."""
        return Pair(
            self.run["times"],
            self.people[candidate].copy(),
            self.run["objects"][candidate].copy(),
            self.nobody,
            bool(self.is_tube[candidate]),
            self.appearances[candidate].copy(),
            self.relations[candidate].copy(),
            None if self.is_still else self.interactions[candidate].copy(),
        )

    def descriptors(self) -> dict[str, np.ndarray]:
        """The cues that need no object."""
        cues = {name: l2_normalised(self.run[name]) for name in ("scene", "pose")}
        if not self.is_still:
            cues["track"] = l2_normalised(np.sqrt(self.run["track"]))
        return cues


class RegionView(View):
    """The candidates are regions, and the encoder describes the scene and the pose too."""

    sizes: ClassVar = View.sizes | {
        "appearance": WIDTH + COLOURS,
        "scene": _COARSE + WIDTH,
        "pose": BANDS * (_COARSE + WIDTH),
    }
    # Colour tells one toy from another, but would teach a detector that golf is green.
    emphasis: ClassVar = np.repeat(np.array([1, 4], np.float32), [WIDTH, COLOURS])
    _colour: ClassVar = 0.2

    @cached_property
    def objectness(self) -> np.ndarray:
        return self.run["objectness"]

    @cached_property
    def costs(self) -> np.ndarray:
        """A small region is often just a part, such as a bottle's neck."""
        sizes = self.relations[:, 2].clip(*_SMALL_SIZES)
        prior = self.run["prior"] * (1 if self.is_still else _FILMED)
        return _REGION_ON_PERSON * self._on_person - _SMALL * sizes - prior

    def outline(self, candidate: int) -> int:
        """A detector likes an object's inside best, since no background dilutes it."""
        tracks = self.run["objects"]
        same = box_iou(tracks, tracks[candidate]).mean(axis=1) >= _SAME_OBJECT
        return int(np.where(same, self.objectness, -np.inf).argmax())

    def descriptors(self) -> dict[str, np.ndarray]:
        cues = super().descriptors()
        for name in ("scene", "pose"):
            cues[name] = np.r_[cues[name], l2_normalised(self.run[f"encoded_{name}"])]
        return cues


def view_type(extractor: Pairs) -> type[View]:
    return RegionView if extractor.regions else View


def views_of(clip: PreparedClip, extractor: Pairs, rate: Fraction) -> Iterator[View]:
    return map(view_type(extractor), clip.runs(extractor, rate))


def relations(objects: np.ndarray, people: np.ndarray) -> np.ndarray:
    """[..., 4]: right and down of the person's middle, log size, and the share that overlaps.

    Lengths are in the person's diagonals.
    """
    diagonal, area = np.hypot(people[..., 2:3], people[..., 3:]), objects[..., 2:].prod(axis=-1)
    offset = centres(objects) - people[..., :2] - people[..., 2:] / 2
    size = np.log(np.sqrt(area)[..., None] / diagonal)
    overlap = intersection_area(objects, people) / area
    return np.concatenate([offset / diagonal, size, overlap[..., None]], axis=-1)


def nearest_people(objects: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For each object's track, the person whose box it stays nearest to, or else the main one."""
    middles = centres(objects[:, None])
    beyond = np.maximum(people[..., :2] - middles, middles - people[..., :2] - people[..., 2:])
    return np.linalg.norm(beyond.clip(0), axis=-1).mean(axis=-1).argmin(axis=1)


def interactions(over_time: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[track, 11] from `relations` [track, frame, 4] of two frames or more.

    The relative location and area where the object is nearest and where it is farthest, then its
    mean relative speed, and that in each of four directions.
    """
    places, tracks = over_time[..., :2], np.arange(len(over_time))
    distances = np.linalg.norm(places, axis=-1)
    nearest, farthest = distances.argmin(axis=1), distances.argmax(axis=1)
    ends = [over_time[tracks, at, :3] for at in (nearest, farthest)]
    moves = _SPEED * np.diff(places, axis=1) / (times[-1] - times[0])
    speeds = np.linalg.norm(moves, axis=-1, keepdims=True), (moves @ _DIRECTIONS.T).clip(0)
    # The roots keep a fast object from lying far from every other.
    motion = [np.sqrt(speed.sum(axis=1)) / 2 for speed in speeds]
    return np.hstack([end * (1, 1, 2 * _AREA) for end in ends] + motion).astype(np.float32)
