"""The camera's motion between two frames, as a homography, from their flow."""

import cv2
import numpy as np

from eded.host.features.trajectories.tvl1 import tvl1_flow

_SPACING = 5  # pixels between the points whose flow is used
_TEXTURE = 0.001  # of the frame's strongest corner; the flow of a plainer point is a guess
_FEWEST = 8  # points
_LEAST_COVER = 0.5  # the share of the picture that the points must surround
_ROUNDS = 4
_NOISE = 0.025  # pixels: errors below this are all alike
# Pulls all but the shift towards no motion, and the two terms of perspective most of all.
_RIDGE = 0.001 * np.diag([1, 1, 0, 1, 1, 0, 10, 10])


def camera_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The 3×3 matrix that takes the background where it goes.

    None if the background is too plain to tell, or the actor would be taken for it.
    """
    corners = cv2.cornerMinEigenVal(before, 3)
    grid = (slice(_SPACING // 2, None, _SPACING),) * 2
    textured = corners[grid] > _TEXTURE * corners.max()
    points = np.argwhere(textured)[:, ::-1] * _SPACING + _SPACING // 2
    if len(points) < _FEWEST or _surrounded(points) < _LEAST_COVER * before.size:
        return None
    moves = tvl1_flow(before, after)[grid][textured]
    centre = (np.array(before.shape[::-1]) - 1) / 2
    unit = centre.max()
    fitted = _robust_fit((points - centre) / unit, moves / unit, _NOISE / unit)
    to_pixels = np.array([[unit, 0, centre[0]], [0, unit, centre[1]], [0, 0, 1]])
    return to_pixels @ fitted @ np.linalg.inv(to_pixels)


def _surrounded(points: np.ndarray) -> float:
    return cv2.contourArea(cv2.convexHull(points.astype(np.float32)))


def _robust_fit(points: np.ndarray, moves: np.ndarray, noise: float) -> np.ndarray:
    """Least squares, weighted again and again in favour of the third of the points that fit best.

    It starts from the median move. RANSAC would bend the homography to take in a slow actor, and
    would give a still camera a different jitter in each frame.
    """
    (x, y), (end_x, end_y) = points.T, (points + moves).T
    one, zero = np.ones(len(x)), np.zeros(len(x))
    across = [x, y, one, zero, zero, zero, -x * end_x, -y * end_x]
    down = [zero, zero, zero, x, y, one, -x * end_y, -y * end_y]
    system, wanted = np.hstack([across, down]), moves.T.ravel()
    errors, third = (moves - np.median(moves, axis=0)).T, len(x) // 3
    for _ in range(_ROUNDS):
        squares = errors[0] ** 2 + errors[1] ** 2
        usual = np.partition(squares, third)[third] + noise**2
        weights = (usual / (usual + squares)) ** 2  # Geman and McClure's
        weighted = system * np.concatenate([weights, weights])
        change = np.linalg.solve(weighted @ system.T + weights.sum() * _RIDGE, weighted @ wanted)
        errors = (wanted - change @ system).reshape(2, -1)
    return np.eye(3) + np.append(change, 0).reshape(3, 3)
