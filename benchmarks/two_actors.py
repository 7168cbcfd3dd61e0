"""Videos in which two of Weizmann's actors do different things at once, and their scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.scenes import photographs
from eded.host.detection.events import Event
from eded.host.features.boxes import box_iou, enclosing
from eded.host.video import read_frames

RATE = Fraction(25)
LAYOUTS = ("side by side", "over photographs", "in one scene")

_LONGEST = 50  # frames
_ZOOMS = 0.8, 1.25
_NOISE = 1.5  # standard deviation in grey levels
_photographs = cache(photographs)


@dataclass(frozen=True, eq=False)
class Duet:
    frames: np.ndarray
    labels: list[str]
    masks: np.ndarray  # [actor, frame, y, x]

    def found(self, events: Sequence[Event]) -> bool:
        """Whether the two longest events are the two actors, with the right labels and boxes."""
        longest = sorted(events, key=lambda event: event.start - event.end)[:2]
        return all(
            any(event.label == label and min(_overlaps(event, masks)) >= 0.5 for event in longest)
            for label, masks in zip(self.labels, self.masks, strict=True)
        )


def duets(root: Path, actors: Sequence[str], layout: str, count: int, seed: int) -> Iterator[Duet]:
    """Up to five videos of two actors. In five, every action occurs once.

    "side by side" joins the two clips as they are. The other layouts cut the actors out: "over
    photographs" at different sizes, and "in one scene" where their paths may cross.
    """
    random = np.random.default_rng(seed)
    actions = sorted(folder.name for folder in (root / "weizmann").iterdir() if folder.is_dir())
    for labels in random.permutation(actions).reshape(-1, 2)[:count].tolist():
        pair = [_clip(root, actor, label) for actor, label in zip(actors, labels, strict=True)]
        length = min(_LONGEST, *(len(part) for clip in pair for part in clip))
        shots, masks = (np.array([clip[part][:length] for clip in pair]) for part in (0, 1))
        height, width = shots.shape[2:]
        if layout == "in one scene":
            scene = np.median(_clip(root, actors[0], "walk")[0], axis=0)
            middles = [np.nonzero(mask)[2].mean() for mask in masks]
            views = [(1.0, (0.3 + 0.4 * n) * width - middles[n]) for n in (0, 1)]
        else:
            picture = _photographs()[random.integers(len(_photographs()))]
            scene = cv2.resize(picture, (2 * width, 2 * height))[height // 2 :][:height]
            zooms = random.uniform(*_ZOOMS, 2) if layout == "over photographs" else (1.0, 1.0)
            views = [(zooms[n], (n + (1 - zooms[n]) / 2) * width) for n in (0, 1)]
        placed = [_placed(masks[n] * np.uint8(255), *views[n], scene.shape) > 127 for n in (0, 1)]
        if layout == "side by side":
            frames = np.concatenate(shots, axis=2)
        else:
            for n in (0, 1):
                scene = np.where(placed[n], _placed(shots[n], *views[n], scene.shape[-2:]), scene)
            frames = (scene + random.normal(0, _NOISE, scene.shape)).round().clip(0, 255)
        yield Duet(frames.astype(np.uint8), labels, np.array(placed))


def _clip(root: Path, actor: str, label: str) -> tuple[np.ndarray, np.ndarray]:
    (path,) = (root / "weizmann" / label).glob(f"{actor}_*")
    with np.load(root / "weizmann-masks.npz") as outlines:
        return np.array(list(read_frames(path, RATE))), outlines[path.stem]


def _placed(frames: np.ndarray, zoom: float, left: float, shape: tuple[int, ...]) -> np.ndarray:
    view = np.array([[zoom, 0, left], [0, zoom, (1 - zoom) * shape[0] / 2]])
    return np.array([cv2.warpAffine(frame, view, shape[::-1]) for frame in frames])


def _overlaps(event: Event, masks: np.ndarray) -> tuple[float, float]:
    """Of the event's box with all that the actor covers, and the mean of its track's boxes."""
    truth = {n: cv2.boundingRect(mask.view(np.uint8)) for n, mask in enumerate(masks) if mask.any()}
    whole = box_iou(np.array(event.box), np.array(enclosing(list(truth.values()))))
    track = np.array([event.box_at(float(n / RATE)) for n in truth])
    return float(whole), float(box_iou(track, np.array(list(truth.values()))).mean())
