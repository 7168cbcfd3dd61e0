"""Synthetic scenes with known boxes: a Weizmann actor, a textured object and distractors.

A class is a kind of object, and a way that it sits and moves beside the actor. It says nothing of
the actor, of what the actor does, of the photograph behind or of the distractors, which are made
just as the objects are. One distractor recurs in every class. Half of the distractors move.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from sklearn.datasets import load_sample_image

from eded.host.video import read_frames, write_video

RATE, FRAMES = Fraction(25), 30
# In the actor's heights: the object's place from the actor's middle, and how far it swings.
CLASSES = {
    "bounce": ((0.45, 0.25), (0, 0.2)),
    "lift": ((0.1, -0.7), (0.05, 0.1)),
    "offer": ((0.55, -0.15), (0.2, 0)),
    "swing": ((0.5, -0.45), (0.15, 0.15)),
}

_ZOOM = 1.75  # from Weizmann's pixels
_DISTRACTORS = 4
_NOISE = 2.0  # grey levels


@dataclass(frozen=True, eq=False)
class Scene:
    name: str  # starts with the actor's
    label: str
    frames: np.ndarray  # RGB
    person: np.ndarray  # [frame, x y width height]
    thing: np.ndarray

    def save(self, folder: Path) -> Path:
        """In its class's folder, as a JPEG or a video."""
        (folder / self.label).mkdir(parents=True, exist_ok=True)
        path = folder / self.label / f"{self.name}.{'mp4' if len(self.frames) > 1 else 'jpg'}"
        if len(self.frames) > 1:
            write_video(path, self.frames, RATE)
        else:
            cv2.imwrite(str(path), self.frames[0, ..., ::-1])
        return path


def scenes(data: Path, each: int, frames: int, seed: int) -> Iterator[Scene]:
    """`each` scenes a class. The seed also draws the kinds of object."""
    random, backdrops = np.random.default_rng(seed), _backdrops()
    clips = sorted((data / "weizmann").glob("*/*"))
    kinds = random.integers(1 << 30, size=len(CLASSES) + 1)
    with np.load(data / "weizmann-masks.npz") as masks:
        for number in range(each * len(CLASSES)):
            clip, target = clips[random.integers(len(clips))], number % len(CLASSES)
            shots = list(zip(read_frames(clip, RATE, colour=True), masks[clip.stem], strict=False))
            first = max(0, (len(shots) - frames) // 2)
            label, backdrop = list(CLASSES)[target], backdrops[random.integers(len(backdrops))]
            made = compose(
                shots[first : first + frames], backdrop, label, kinds[[target, -1]], random
            )
            yield Scene(f"{clip.stem.split('_')[0]}_{number}", label, *made)


def compose(
    shots: list[tuple[np.ndarray, np.ndarray]],
    backdrop: np.ndarray,
    label: str,
    kinds: np.ndarray,
    random: np.random.Generator,
    zoom: float = _ZOOM,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames and both boxes, from an actor's (frame, mask) and the object's and recurring kinds."""
    size = np.rint(np.array(shots[0][1].shape[::-1]) * zoom / 2).astype(int) * 2
    covers = [cv2.resize(mask.astype(np.float32), size) for _, mask in shots]
    person = np.array([cv2.boundingRect(np.uint8(cover > 0.5)) for cover in covers], float)
    height, time = np.median(person[:, 3]), np.arange(len(shots))[:, None]
    middles = person[:, :2] + person[:, 2:] / 2
    if len(shots) > 1:  # an outline's middle jumps with the limbs
        middles = (
            np.polyfit(time[:, 0], middles, 1)[1] + time * np.polyfit(time[:, 0], middles, 1)[0]
        )

    def swinging(reach: np.ndarray) -> np.ndarray:
        return height * reach * np.sin(random.uniform(0, 7) + time * random.uniform(0.15, 0.25))

    place, reach = np.array(CLASSES[label]) * (random.choice([-1, 1]), 1)
    places = [middles + height * (place + random.normal(0, 0.05, 2)) + swinging(reach)]
    for number in range(_DISTRACTORS):
        places.append(
            random.uniform(0.1, 0.9, 2) * size + swinging(number % 2 * random.normal(0, 0.15, 2))
        )
    every = [*kinds, *random.integers(1 << 30, size=_DISTRACTORS - 1)]
    sprites = [sprite_of(kind, height, random) for kind in every]
    tint = random.uniform(0.75, 1.1, 3).astype(np.float32)
    behind = cv2.resize(backdrop, size)[:, :: random.choice([-1, 1])] * tint
    frames, boxes = [], []
    for number, ((frame, _), cover) in enumerate(zip(shots, covers, strict=True)):
        picture = behind.copy()
        for sprite, path in zip(sprites[1:], places[1:], strict=True):
            paste(picture, sprite, path[number])
        picture += cover[..., None] * (cv2.resize(frame, size) - picture)
        boxes.append(paste(picture, sprites[0], places[0][number]))
        picture += _NOISE * random.standard_normal(picture.shape, np.float32)
        frames.append(picture.clip(0, 255).astype(np.uint8))
    return np.array(frames), person, np.array(boxes, float)


def _backdrops() -> list[np.ndarray]:
    """Places, one with a large bystander. The detector misses an actor pasted on a close-up."""
    grey = [
        np.dstack([getattr(skimage.data, name)()] * 3) for name in ("camera", "brick", "gravel")
    ]
    colour = (
        skimage.data.rocket(),
        skimage.data.stereo_motorcycle()[0],
        load_sample_image("china.jpg"),
    )
    return [cv2.resize(each, (400, 320), interpolation=cv2.INTER_AREA) for each in (*grey, *colour)]


def sprite_of(kind: int, height: float, random: np.random.Generator) -> np.ndarray:
    """RGBA. A kind has a shape, two colours and a pattern, which vary from one copy to the next."""
    own = np.random.default_rng(kind)
    sides = own.uniform(0.24, 0.4, 2) * height * random.uniform(0.85, 1.15)
    x, y = np.meshgrid(*(np.linspace(-1, 1, round(side)) for side in sides))
    angle, waves = own.uniform(0, np.pi) + random.normal(0, 0.2), own.uniform(5, 11)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    stripes = np.sin(waves * along + random.uniform(0, 7))
    patterns = stripes, stripes * np.sin(waves * across), np.sin(waves * np.hypot(x, y))
    colours = (own.uniform(0, 255, (2, 3)) + random.normal(0, 12, (2, 3))) * random.uniform(
        0.8, 1.1
    )
    roundness = own.choice([2, 3, 8])
    cover = abs(x) ** roundness + abs(y) ** roundness <= 1.05
    return np.dstack([colours[(patterns[own.integers(3)] > 0).astype(int)], cover])


def paste(picture: np.ndarray, sprite: np.ndarray, middle: np.ndarray) -> tuple[int, ...]:
    sides = np.array(sprite.shape[1::-1])
    x, y = np.rint(middle - sides / 2).clip(0, picture.shape[1::-1] - sides).astype(int)
    under = picture[y : y + sides[1], x : x + sides[0]]
    under += sprite[..., 3:] * (sprite[..., :3] - under)
    return x, y, *sides
