"""Small generated videos and pictures, with known boxes."""

import cv2
import numpy as np

WAYS = {"left": (-1.5, 0), "right": (1.5, 0), "rise": (0, -1.5)}
SIDE = 24
SHAPES = ("ring", "cross")


def texture(seed, shape, low=60, high=200, grain=4):
    coarse = np.random.default_rng(seed).integers(low, high, np.array(shape) // grain + 1, np.uint8)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def paste(frame, sprite, x, y, mask=None):
    """At a fraction of a pixel."""
    view, size = np.array([[1, 0, x], [0, 1, y]], float), frame.shape[::-1]
    mask = np.ones(sprite.shape, np.float32) if mask is None else mask.astype(np.float32)
    cover = cv2.warpAffine(mask, view, size)
    shown = cv2.warpAffine(sprite * mask, view, size)
    return (frame * (1 - cover) + shown).round().astype(np.uint8)


def perform(actors, seed, size=(96, 80)):
    """`actors` are (x, y, a way or None for each frame). The frames, and [actor, frame, box]."""
    paths = [
        np.cumsum([WAYS.get(way, (0, 0)) for way in ways], axis=0) + np.array((x, y))
        for x, y, ways in actors
    ]
    scene, frames = texture(seed, size[::-1], 150, 200, grain=8), []
    for places in zip(*paths, strict=True):
        frames.append(scene)
        for number, (x, y) in enumerate(places):
            frames[-1] = paste(frames[-1], texture([seed, number], (SIDE, SIDE), 0, 120), x, y)
    return np.array(frames), np.pad(paths, ((0, 0), (0, 0), (0, 2)), constant_values=SIDE)


def clip(way, seed, frames=13):
    return perform([(36, 36, [way] * frames)], seed)[0]


def clips(seeds=(0, 1)):
    return [clip(way, seed) for seed in seeds for way in WAYS], list(WAYS) * len(seeds)


def picture(shape, seed, x=None):
    random = np.random.default_rng(seed)
    image, radius = texture(seed, (80, 96), 170, 190, grain=8), int(random.integers(13, 18))
    centre = (x or int(random.integers(30, 66)), 40)
    if shape == "ring":
        return cv2.circle(image, centre, radius, 40, 4, cv2.LINE_AA)
    return cv2.drawMarker(image, centre, 40, cv2.MARKER_CROSS, 2 * radius, 4, cv2.LINE_AA)


def sliding(shape, seed):
    return np.array([picture(shape, seed, x) for x in range(34, 60, 2)])


def in_between():
    """A clip and a picture that are of two classes at once, so their scores are not 0 and 1."""
    turning = perform([(40, 40, ["left"] * 9 + ["rise"] * 10)], seed=7)[0]
    return [turning, np.hstack([picture("ring", 20), picture("cross", 20)])]
