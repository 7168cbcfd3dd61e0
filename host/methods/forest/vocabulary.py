"""Features from training, each of which remembers its class and where its actor was."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eded.golden.config import MAX_CLASSES
from eded.host.archive import check_array
from eded.host.encoding.codebook import Components
from eded.host.features.boxes import centres
from eded.host.features.regions.steps import MOTION_LENGTH, POSE_LENGTH, RegionFeatures
from eded.host.methods.forest import MotionSource
from eded.host.methods.forest.trees import WIDTH, Forest

_NEIGHBOURS = 8
_VISITS = 24  # leaves
_SOFTNESS = 0.25  # a neighbour this much further than the nearest, in squares, has 1/e of its vote
# Of a byte of the flow's vectors and one of the matches', against a byte of appearance.
_MOTION_WEIGHTS = {"both": (1.2, 1.2), "flow": (1.7, 0), "matches": (0, 1.7)}
_SPREADS = 3.5  # standard deviations of the widest axis that fit either side of a byte's middle
_FITTED = 12_000  # descriptors that are enough to find the axes
_PLACE_UNITS = np.array([64, 64, 24, 24], np.float32)


@dataclass(frozen=True, eq=False)
class Votes:
    """What each feature's neighbours say. A feature's weights add up to 1 on average."""

    targets: np.ndarray  # [feature, neighbour]
    weights: np.ndarray  # [feature, neighbour]
    centres: np.ndarray  # [feature, neighbour, x y] of the actor
    sizes: np.ndarray  # [feature, neighbour, log width, log height]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    components: Components  # scaled so that they fit bytes
    forest: Forest
    targets: np.ndarray  # uint8 [point]
    places: np.ndarray  # int8 [point, 4], from `star_places`

    def __post_init__(self) -> None:
        count = len(self.forest.points)
        check_array("the components", self.components.basis, None, WIDTH)
        check_array("targets", self.targets, count, dtype=np.uint8)
        check_array("places", self.places, count, 4, dtype=np.int8)
        if max(np.abs(self.components.basis).max(), np.abs(self.components.mean).max()) > 1e6:
            raise ValueError("the components are out of range")

    @classmethod
    def learn(
        cls,
        descriptors: np.ndarray,
        targets: np.ndarray,
        places: np.ndarray,
        motion: MotionSource,
        trees: int,
        random: np.random.Generator,
    ) -> "Vocabulary":
        components = _byte_components(descriptors[:: 1 + len(descriptors) // _FITTED], motion)
        forest = Forest.grow(_as_points(components, descriptors), trees, random)
        return cls(components, forest, targets.astype(np.uint8), places)

    @cached_property
    def counts(self) -> np.ndarray:
        """The points of each class."""
        return np.bincount(self.targets, minlength=MAX_CLASSES)

    def points(self, descriptors: np.ndarray) -> np.ndarray:
        return _as_points(self.components, descriptors)

    def votes(self, features: RegionFeatures) -> Votes:
        queries = self.points(features.descriptors)
        found, distances = self.forest.nearest(queries, _NEIGHBOURS, _VISITS)
        targets, further = self.targets[found], (distances + 1.0) / (distances[:, :1] + 1.0) - 1
        # A class with few points is met less often, so each of them counts for more.
        weights = (np.exp(-further / _SOFTNESS) / self.counts[targets]).astype(np.float32)
        # A small region shows little of its actor, and tends to take it for a small one.
        radii = features.regions[:, 2:]
        weights *= len(radii) * radii / radii.sum() / weights.sum(axis=1, keepdims=True)
        places, origins = self.places[found] / _PLACE_UNITS, features.regions[:, None, :2]
        sizes = places[..., 2:] + np.log(radii[:, None])
        return Votes(targets, weights, origins + places[..., :2] * np.exp(sizes), sizes)


def star_places(regions: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The way from each region to its box's centre, in box sides, and the log of those in radii."""
    ways = (centres(boxes) - regions[:, :2]) / boxes[:, 2:]
    places = np.hstack([ways, np.log(boxes[:, 2:] / regions[:, 2:])])
    return np.rint(places * _PLACE_UNITS).clip(-127, 127).astype(np.int8)


def _byte_components(descriptors: np.ndarray, motion: MotionSource) -> Components:
    weights = np.ones(descriptors.shape[1], np.float32)
    if len(weights) > POSE_LENGTH:
        weights[POSE_LENGTH:] = np.repeat(_MOTION_WEIGHTS[motion], MOTION_LENGTH)
    main = Components.fit(descriptors * weights, WIDTH)
    widest = max(1.0, float(main.project(descriptors * weights)[:, -1].std()))
    gain = 127 / _SPREADS / widest
    mean = descriptors.mean(axis=0).astype(np.float32)
    return Components(mean, main.basis * weights[:, None] * gain)


def _as_points(components: Components, descriptors: np.ndarray) -> np.ndarray:
    return (components.project(descriptors) + 128.5).clip(0, 255).astype(np.uint8)
