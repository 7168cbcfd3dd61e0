"""From frames to the features of every second one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eded.host.features.regions import gloh
from eded.host.features.regions.detectors import DETECTORS
from eded.host.features.regions.matching import matched_vectors
from eded.host.features.regions.motion import MIRRORED_VECTORS, VECTORS, Motion, motion_vectors
from eded.host.features.regions.pyramid import pyramid

POSE_LENGTH = gloh.LENGTH
MOTION_LENGTH = 2 * VECTORS
MOVE_LENGTH = POSE_LENGTH + MOTION_LENGTH  # with the flow's vectors; those of matches may follow

_MOVES, _POSES, _STILL_POSES = 240, 60, 400  # the strongest features that a frame keeps
_ALSO_POSES = 8  # one move in so many, so that stronger scenery cannot crowd the actor out
_FEWEST_CHANGED = 12  # pixels
_LEAST_MOVING = 0.15  # the share of the pixels about a moving region's centre that changed
_FULL_CHANGE = 20  # grey levels; more tells only of what lies behind the actor
_REACH = 0.35  # of the frame's height: how far from any motion a pose may be
_ZERO, _SPEED_GAIN = 128, 110


@dataclass(frozen=True, eq=False)
class RegionFeatures:
    regions: np.ndarray  # float32 [feature, x y radius], in working pixels
    descriptors: np.ndarray  # uint8 [feature, byte]: how it looks, then any motion vectors

    def __len__(self) -> int:
        return len(self.regions)

    def __getitem__(self, chosen: np.ndarray | slice) -> "RegionFeatures":
        return RegionFeatures(self.regions[chosen], self.descriptors[chosen])

    @classmethod
    def joined(cls, parts: Sequence["RegionFeatures"]) -> "RegionFeatures":
        return cls(
            np.concatenate([part.regions for part in parts]),
            np.concatenate([part.descriptors for part in parts]),
        )

    @classmethod
    def none(cls, length: int) -> "RegionFeatures":
        return cls(np.empty((0, 3), np.float32), np.empty((0, length), np.uint8))


@dataclass(frozen=True, eq=False)
class Step:
    moves: RegionFeatures  # regions that move: how their moving edges look, then their vectors
    poses: RegionFeatures  # regions near the motion, or anywhere in a still: only how they look


def moving_step(frame: np.ndarray, history: Sequence[Motion], detectors: Sequence[str]) -> Step:
    """`history` ends with the motion that led to `frame`."""
    changed = history[-1].changed
    if np.count_nonzero(changed) < _FEWEST_CHANGED:
        return Step(RegionFeatures.none(MOVE_LENGTH), RegionFeatures.none(POSE_LENGTH))
    levels = pyramid(frame)
    found = [DETECTORS[name](levels) for name in detectors]
    moving = cv2.blur(changed.astype(np.float32), (7, 7))
    near = cv2.distanceTransform(1 - changed, cv2.DIST_L1, 3) < _REACH * len(frame)
    moves = _strongest(found, _MOVES, moving >= _LEAST_MOVING)
    poses = np.concatenate([_strongest(found, _POSES, near), moves[::_ALSO_POSES]])
    # Clutter behind an actor would swamp a plain descriptor, so only what moved is described.
    outline = 4 * np.minimum(history[-1].change, _FULL_CHANGE) * np.minimum(1, 3 * moving)
    looks = gloh.describe(levels, moves, changed.astype(np.float32)) // 2
    looks += gloh.describe(pyramid(outline), moves) // 2
    return Step(
        with_vectors(RegionFeatures(moves, looks), history),
        RegionFeatures(poses, gloh.describe(levels, poses)),
    )


def still_poses(picture: np.ndarray, detectors: Sequence[str]) -> RegionFeatures:
    levels = pyramid(picture)
    found = [DETECTORS[name](levels) for name in detectors]
    poses = _strongest(found, _STILL_POSES, np.ones(picture.shape, bool))
    return RegionFeatures(poses, gloh.describe(levels, poses))


def matched_motion(motion: Motion, moves: RegionFeatures, earlier: RegionFeatures) -> Motion:
    """A step's motion as its moves tell it, by their matches among those of the step before."""
    now, then = ((each.regions, each.descriptors[:, :POSE_LENGTH]) for each in (moves, earlier))
    found = matched_vectors(*now, *then, motion.camera, len(motion.changed))
    return motion.by_matches(moves.regions[:, :2], *found)


def with_vectors(moves: RegionFeatures, history: Sequence[Motion]) -> RegionFeatures:
    """With MOTION_LENGTH more bytes in each descriptor."""
    vectors = _encoded(motion_vectors(history, moves.regions))
    return RegionFeatures(moves.regions, np.hstack([moves.descriptors, vectors]))


def mirrored(descriptors: np.ndarray) -> np.ndarray:
    """Those of the same regions in a mirrored video."""
    looks = descriptors[:, gloh.MIRRORED]
    if descriptors.shape[1] == POSE_LENGTH:
        return looks
    vectors = descriptors[:, POSE_LENGTH:].reshape(-1, VECTORS, 2)[:, MIRRORED_VECTORS]
    vectors[..., 0] = -vectors[..., 0]  # which wraps about _ZERO
    return np.hstack([looks, vectors.reshape(len(looks), descriptors.shape[1] - POSE_LENGTH)])


def persistence(moves: RegionFeatures) -> np.ndarray:
    """For each, the cosine between its last two motion vectors. Noise keeps no direction."""
    last_two = moves.descriptors[:, POSE_LENGTH : POSE_LENGTH + 4] - np.float32(_ZERO)
    now, before = last_two[:, :2], last_two[:, 2:]
    return (now * before).sum(axis=1) / (np.hypot(*now.T) * np.hypot(*before.T) + 1)


def _strongest(found: list[np.ndarray], count: int, allowed: np.ndarray) -> np.ndarray:
    """Up to `count` regions. The detectors take turns, as their strengths do not compare."""
    kept = [rows[allowed[rows[:, 1].astype(int), rows[:, 0].astype(int)]] for rows in found]
    ranked = np.concatenate([rows[np.argsort(-rows[:, 3], kind="stable"), :3] for rows in kept])
    turns = np.concatenate([np.arange(len(rows)) / max(1, len(rows)) for rows in kept])
    return ranked[np.argsort(turns, kind="stable")[:count]]


def _encoded(vectors: np.ndarray) -> np.ndarray:
    """The root of the speed, so that slow motion has a direction and fast motion fits a byte."""
    speeds = np.hypot(vectors[..., :1], vectors[..., 1:])
    roots = np.rint(_SPEED_GAIN * vectors / np.sqrt(speeds + 0.01)).clip(-127, 127)
    return (roots + _ZERO).astype(np.uint8).reshape(-1, MOTION_LENGTH)
