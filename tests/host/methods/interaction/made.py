"""Pictures and clips that need no data set: a portrait, an object beside it and a distractor."""

from functools import cache

import cv2
import numpy as np
import skimage.data

from benchmarks.interaction_scenes import Scene, paste, sprite_of
from eded.host.features.boxes import box_iou

# Each class's kind of object, its height from the portrait's middle, and the way it swings.
CLASSES = {"high": (3, -45, (0, 14)), "low": (8, 55, (14, 0))}


@cache
def portrait(width=135, height=180):
    return cv2.resize(
        skimage.data.astronaut()[:, :384], (width, height), interpolation=cv2.INTER_AREA
    )


def wall(random):
    shades = random.uniform(150, 210, (3, 4, 3)).astype(np.float32)
    grain = cv2.blur(random.normal(0, 8, (240, 320, 1)).astype(np.float32), (3, 3))
    return cv2.resize(shades, (320, 240)) + grain[..., None]


def scene(label, number, frames=1, person=True):
    kind, height, swing = CLASSES[label]
    random = np.random.default_rng([kind, number])
    behind, left = wall(random), random.integers(55, 85)
    if person:
        behind[50:230, left : left + 135] = portrait()
    paste(behind, sprite_of(100 + number, 120, random), np.array([28, random.uniform(30, 210)]))
    thing, pictures, boxes = sprite_of(kind, 140, random), [], []
    for frame in range(frames):
        pictures.append(behind.copy())
        place = np.array([left + 172, 140 + height]) + np.sin(0.25 * frame + number) * np.array(
            swing
        )
        boxes.append(paste(pictures[-1], thing, place))
    pixels = np.clip(pictures, 0, 255).astype(np.uint8)
    return Scene(
        f"p{number}_{label}", label, pixels, np.array([[left, 50, 135, 180]]), np.array(boxes)
    )


def write_classes(folder, frames, clips=3):
    for label in CLASSES:
        for number in range(clips):
            scene(label, number, frames).save(folder)
    return folder


def overlap(one, other):
    return box_iou(np.array(one), np.array(other))
