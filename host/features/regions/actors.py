"""Where the actor is in a training clip, which has no box to say so.

What moves is the actor, but may be only an arm. The rest of a body is never quite still: over a
second or two its outline sways by a fraction of a pixel, which the scenery's does not.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import median_filter

from eded.host.features.boxes import boxes_of
from eded.host.features.regions.motion import Motion
from eded.host.features.regions.planes import REST, rim_band
from eded.host.features.working import resized, working_size

_SWAY = 1.6  # times the deviation of a usual pixel
_LEAST_SWAY = 0.8  # grey levels
_TREMOR = 0.006  # of an edge's contrast: what compression and a tripod add to its deviation
_CALM = 0.9  # the share of the scenery's edges that count as at rest
_OUTLINE = 24  # grey levels across an edge
_GAP = 0.06  # of the frame's height, between parts of one figure
_MINOR = 0.3  # a figure with less than this share of the largest one's motion is left out
_STRAY = 0.002  # the share of a figure's pixels that may lie beyond each side of its box
_FEWEST = 12  # pixels
_TRAVEL = 1.5  # times its own size, that an actor sweeps if it does not stay in place
_STEADIED = 3  # steps
_STILL_PIXELS = 96 * 96
_AROUND = np.ones((3, 3), np.uint8)


def actor_boxes(frames: Sequence[np.ndarray], motions: Sequence[Motion]) -> np.ndarray:
    """float32 [step, x y width height] for a run of steps. Zeros where nothing moved."""
    boxes = np.zeros((len(frames), 4), np.float32)
    moving = _present([motion.changed for motion in motions])
    if not (seen := [step for step, mask in enumerate(moving) if mask.any()]):
        return boxes
    sides = np.array([_sides(moving[step], moving[step]) for step in seen])
    if all(motion.camera is REST for motion in motions) and not _travels(sides):
        swaying = _swaying(frames)
        sides = np.array([_sides(moving[step] | swaying, moving[step]) for step in seen])
    boxes[seen] = boxes_of(median_filter(sides, (_STEADIED, 1), mode="nearest"))
    return boxes


def figure_box(picture: np.ndarray) -> np.ndarray:
    """The actor's box in a still: what is darker or lighter than all that joins it to the rim.

    If little stands out, the picture is taken to be cropped to its actor.
    """
    small = resized(picture, working_size(picture, _STILL_PIXELS))
    standing = np.maximum(_above_rim(small), _above_rim(~small))
    marked = (standing > max(_OUTLINE, standing.max() // 3)).view(np.uint8)
    sides = np.r_[0, 0, small.shape[::-1]]
    if marked.any() and max((found := _sides(marked, marked))[2:] - found[:2]) > len(small) / 4:
        sides = found
    zoom = np.divide(picture.shape, small.shape)[::-1]
    return (boxes_of(sides) * np.tile(zoom, 2)).astype(np.float32)


def _above_rim(image: np.ndarray) -> np.ndarray:
    """Each pixel's height over the best pass to the rim, by morphological reconstruction."""
    flood = image.copy()
    flood[1:-1, 1:-1] = 0
    while not np.array_equal(flood, wider := np.minimum(cv2.dilate(flood, _AROUND), image)):
        flood = wider
    return image - flood


def _present(changes: list[np.ndarray]) -> list[np.ndarray]:
    """A change shows both where a limb is and where it was. The next shows only the first."""
    both = [now & cv2.dilate(then, _AROUND) for now, then in pairwise([*changes, changes[-1]])]
    return [
        present if np.count_nonzero(present) >= _FEWEST else changed
        for present, changed in zip(both, changes, strict=True)
    ]


def _travels(sides: np.ndarray) -> bool:
    """If so all of the actor moves, and what sways is the scenery under a passing shadow."""
    swept = sides[:, 2:].max(axis=0) - sides[:, :2].min(axis=0)
    return bool((swept > _TRAVEL * (sides[:, 2:] - sides[:, :2]).max(axis=0)).any())


def _swaying(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Edges that stay, and vary more than noise explains."""
    stack = np.array([cv2.blur(frame.astype(np.float32), (2, 2)) for frame in frames])
    stack -= np.median((stack - stack[0])[:, ::4, ::4], axis=(1, 2), keepdims=True)
    deviation = stack.std(axis=0)
    contrast = cv2.morphologyEx(stack.mean(axis=0), cv2.MORPH_GRADIENT, _AROUND)
    least = max(_LEAST_SWAY, _SWAY * float(np.median(deviation))) + _TREMOR * contrast
    # The edges near the rim are scenery, and show how restless the codec and the foliage are.
    if len(scenery := deviation[(contrast > _OUTLINE) & rim_band(contrast.shape)]):
        least = np.maximum(least, _SWAY * np.quantile(scenery, _CALM))
    # Sway shows on an edge alone, and a shadow or a passing limb on both sides of it too.
    beside = cv2.morphologyEx(deviation, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    return ((deviation > np.maximum(least, _SWAY * beside)) & (contrast > _OUTLINE)).view(np.uint8)


def _sides(marked: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom of the marked figures that hold most of the motion."""
    gap = max(3, round(_GAP * len(marked)))
    count, parts = cv2.connectedComponents(cv2.dilate(marked, np.ones((gap, gap), np.uint8)))
    motion = np.bincount(parts[moving > 0], minlength=count)
    major = (motion >= _MINOR * motion.max()).take(parts) & (marked > 0)
    low, high = np.transpose([_extent(np.count_nonzero(major, axis=axis)) for axis in (0, 1)])
    return np.r_[low, high + 1]


def _extent(counts: np.ndarray) -> np.ndarray:
    """The first and last place, but for strays, of pixels that are counted by their place."""
    places = np.repeat(np.arange(len(counts)), counts)
    ranks = np.array([_STRAY, 1 - _STRAY]) * (len(places) - 1)
    return np.interp(ranks, np.arange(len(places)), places)
