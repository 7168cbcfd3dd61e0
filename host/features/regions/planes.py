"""The camera's motion, as a homography for each dominant plane and a plane for each segment."""

import cv2
import numpy as np

from eded.host.features.working import fit_homography, moved

_MOST_PLANES = 3
_CORNERS = 250
_TOLERANCE = 0.4  # pixels
_AT_REST = 0.15  # pixels
_STILL_SHARE = 0.8  # of corners; with so many at rest, no other plane can be dominant
_LEAST_RIM = 0.2  # the share of the frame's rim that a plane must hold
_LEAST_SIDES = 3  # of the frame, that a plane must hold instead if little of the rim has detail
_SEGMENTS = 64
_EDGE = 20  # grey levels
REST = np.eye(3)


def follow(frame: np.ndarray, other: np.ndarray, points: np.ndarray, window: int) -> np.ndarray:
    """Where float32 points [n, x y] are in the other frame, by Lucas-Kanade. NaN if lost."""
    if not len(points):
        return points
    found, kept, _ = cv2.calcOpticalFlowPyrLK(
        frame, other, points, None, winSize=(window, window), maxLevel=3, criteria=(3, 8, 0.03)
    )
    return np.where(kept, found, np.float32("nan"))


def stabilise(
    frame: np.ndarray, earlier: np.ndarray, plain_scenery: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The earlier frame as the camera would see it now, and the main plane's way back to it.

    With `plain_scenery`, a few edges near the rim are enough to show the camera's motion.
    """
    if _at_rest(frame, earlier):
        return earlier, REST
    spacing = max(3, (frame.size / _CORNERS) ** 0.5 * 0.75)
    corners = cv2.goodFeaturesToTrack(frame, _CORNERS, 0.001, spacing)
    now = np.empty((0, 2), np.float32) if corners is None else corners[:, 0]
    then = follow(frame, earlier, now, window=13)
    found = np.isfinite(then[:, 0])
    now, then = now[found], then[found]
    if np.count_nonzero(_agree(now, then, REST, _AT_REST)) >= _STILL_SHARE * len(now):
        return earlier, REST
    parts = segments(frame)
    planes = dominant_planes(now, then, parts)
    if not planes:
        planes = [_plane_of_edges(now, then, frame) if plain_scenery else REST]
    views = [_warped(earlier, plane, frame) for plane in planes]
    if len(views) == 1:
        return views[0], planes[0]
    misfits = [_misfit(cv2.absdiff(view, frame), parts) for view in views]
    return np.choose(np.argmin(misfits, axis=0), views), planes[0]


def segments(frame: np.ndarray) -> np.ndarray:
    """A number for each pixel: the watershed of seeds on a grid, which follows edges."""
    small = cv2.pyrDown(frame)
    pitch = max(3, round((small.size / _SEGMENTS) ** 0.5))
    labels = np.zeros(small.shape, np.int32)
    seeds = labels[pitch // 2 : -1 : pitch, pitch // 2 : -1 : pitch]
    seeds[:] = np.arange(1, seeds.size + 1).reshape(seeds.shape)
    cv2.watershed(cv2.cvtColor(small, cv2.COLOR_GRAY2BGR), labels)
    known = labels.clip(0).astype(np.uint16)  # the lines between segments have no number yet
    whole = np.where(known, known, cv2.dilate(known, np.ones((5, 5), np.uint8)))
    return cv2.resize(whole, frame.shape[::-1], interpolation=cv2.INTER_NEAREST)


def dominant_planes(now: np.ndarray, then: np.ndarray, parts: np.ndarray) -> list[np.ndarray]:
    """Homographies from `now` to `then`, each fitted to the points that those before it left.

    A plane holds the segments in which most points agree with it. The scenery reaches the rim of
    the frame, so one that holds little of the rim is taken for an actor.
    """
    count = int(parts.max()) + 1
    rim = np.bincount(np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]], minlength=count)
    homes = parts[now[:, 1].astype(int), now[:, 0].astype(int)]
    points = np.bincount(homes, minlength=count)
    outer = rim_band(parts.shape)[now[:, 1].astype(int), now[:, 0].astype(int)]

    def held(chosen: np.ndarray) -> np.ndarray:
        return 2 * np.bincount(homes[chosen], minlength=count) > points

    def is_scenery(chosen: np.ndarray) -> bool:
        reaches = np.bincount(homes[chosen & outer], minlength=count) > 0
        return rim[held(chosen) & reaches].sum() >= _LEAST_RIM * rim.sum()

    planes, left = [], np.ones(len(now), bool)
    for _ in range(_MOST_PLANES):
        if not is_scenery(left):  # so no part of them is, and RANSAC is slowest where nothing fits
            break
        if (plane := fit_homography(now[left], then[left], _TOLERANCE)) is None:
            break
        agree = left & _agree(now, then, plane)
        if is_scenery(agree):
            resting = np.count_nonzero(left & _agree(now, then, REST, _AT_REST))
            planes.append(REST if resting >= _STILL_SHARE * agree.sum() else plane)
        left &= ~agree & ~held(agree)[homes]
    return planes


def _plane_of_edges(now: np.ndarray, then: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Corners on a sky or a bare wall are too faint to follow well, so this asks only the others.

    An actor may reach two sides of the frame, but what moves as one at three is the scenery.
    """
    x, y = now.astype(int).T
    sharp = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))[y, x] > _EDGE
    now, then, x, y = now[sharp], then[sharp], x[sharp], y[sharp]
    gaps = np.array([x, frame.shape[1] - 1 - x, y, len(frame) - 1 - y])
    sides, outer = gaps.argmin(axis=0), gaps.min(axis=0) < min(frame.shape) // 5

    def sides_held(chosen: np.ndarray) -> int:
        held, every = (np.bincount(sides[each], minlength=4) for each in (outer & chosen, outer))
        return int(np.count_nonzero(2 * held > every))

    if sides_held(~_agree(now, then, REST, _AT_REST)) < _LEAST_SIDES:
        return REST
    plane = fit_homography(now, then, _TOLERANCE)
    if plane is None or sides_held(_agree(now, then, plane, 2 * _TOLERANCE)) < _LEAST_SIDES:
        return REST
    return plane


def rim_band(shape: tuple[int, ...]) -> np.ndarray:
    """True near the sides of a frame."""
    band, width = np.ones(shape, bool), min(shape) // 7
    band[width:-width, width:-width] = False
    return band


def _misfit(error: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """A pixel goes with its segment, unless that plainly strays onto another plane there."""
    means = np.bincount(parts.ravel(), error.ravel()) / np.maximum(1, np.bincount(parts.ravel()))
    return means[parts] + 2.0 * cv2.blur(error, (9, 9))


def _at_rest(frame: np.ndarray, earlier: np.ndarray) -> bool:
    """A quick test for the usual case: along each side of the frame, few edges moved."""
    change = cv2.absdiff(frame, earlier)
    contrast = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = contrast > _EDGE
    shifted = edges & (change > contrast // 12 + 2)
    across, down = frame.shape[1] // 5, len(frame) // 5
    sides = np.s_[:down], np.s_[-down:], np.s_[:, :across], np.s_[:, -across:]
    return all(5 * np.count_nonzero(shifted[s]) < np.count_nonzero(edges[s]) for s in sides)


def _agree(
    now: np.ndarray, then: np.ndarray, plane: np.ndarray, within: float = _TOLERANCE
) -> np.ndarray:
    return np.hypot(*(moved(now, plane) - then).T) < within


def _warped(earlier: np.ndarray, plane: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """What has only now come into view is taken from `frame`, so it shows no change."""
    if plane is REST:
        return earlier
    size, how = frame.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(earlier, plane, size, flags=how)
    seen = cv2.warpPerspective(np.full_like(frame, 255), plane, size, flags=how)
    return np.where(seen == 255, view, frame)
