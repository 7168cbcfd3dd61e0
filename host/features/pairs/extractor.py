"""From a clip and the people in it to tracks of people and of candidate objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from eded.host.features import Run
from eded.host.features.boxes import corners_of, non_max_suppression
from eded.host.features.pairs import looks
from eded.host.features.pairs.objectness import COLOURS, Objectness
from eded.host.features.pairs.tracks import Templates, carried, person_tracks
from eded.host.features.pairs.tubes import moving_boxes
from eded.host.features.people.detector import STRIDES
from eded.host.features.people.shots import People, Shot, from_bytes, shots, to_bytes
from eded.host.features.trajectories.frame_pairs import FramePair, frame_pairs
from eded.host.video import Clip, timed_frames

SIZES = {"looks": 1024, "colours": COLOURS, "scene": 2048, "pose": looks.BANDS * 2048}

_WINDOWS, _TUBES = 64, 48
_FITTING_ROUNDS = 5
_SAME_TUBE = 0.75  # overlap


@dataclass(frozen=True)
class Pairs:
    """A run for each shot. Boxes are float32 x, y, width and height, in the source's pixels.

    times: [frame], in seconds
    people: [person, frame, 4], the main one first. If `nobody`, the whole picture stands in.
    objects: [candidate, frame, 4], of which there is at least one
    objectness, is_tube: [candidate]; a tube comes from motion, and the rest from a sliding window
    looks, colours: uint8 [candidate, dimension], square roots
    scene, pose: uint8 [dimension], square roots
    track: float32 [dimension], the main person's 3D HOG; not for a still
    """

    people: People

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        frames = timed_frames(clip, rate, colour=True)
        return map(self.of_shot, shots(frames, rate, self.people.pixels))

    def of_shot(self, shot: Shot, detected: Run | None = None) -> Run:
        detected = detected or self.people.of_shot(shot)
        pictures = [shot.frames[number] for number in shot.followed]
        greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures]
        keys, pairs = shot.keys(self.people.key_rate), list(frame_pairs(greys, "dis", True))
        whole = np.array([[0, 0, *greys[0].shape[::-1]]], np.float32)
        people = person_tracks(detected, keys, pairs)
        nobody = not len(people)
        people = np.tile(whole, (1, len(greys), 1)) if nobody else people
        seen = [Objectness(pictures[key]) for key in keys]
        objects, is_tube = _candidates(pictures, seen, keys, pairs)

        sums: dict[str, np.ndarray] = {}
        for number, (key, picture) in enumerate(zip(keys, seen, strict=True)):
            middle, coarse = (from_bytes(detected[name][number]) for name in STRIDES)
            boxes = objects[:, key]
            now = {
                "looks": looks.pooled(middle, STRIDES["middle"], boxes),
                "colours": picture.colours(boxes) * 15,  # fills the range of a byte
                "scene": coarse.mean(axis=(0, 1)),
                "pose": looks.pooled(
                    coarse, STRIDES["coarse"], looks.bands(people[0, key])
                ).ravel(),
                "objectness": picture.fitted(boxes, 0)[1],
            }
            sums = {name: sums.get(name, 0) + value / len(keys) for name, value in now.items()}
        zoom = np.tile(np.array(shot.size, np.float32) / whole[0, 2:], 2)
        return {
            "times": np.array(shot.times)[shot.followed],
            "nobody": np.array(nobody),
            "people": _inside(people, whole[0]) * zoom,
            "objects": _inside(objects, whole[0]) * zoom,
            "is_tube": is_tube,
            "objectness": sums.pop("objectness"),
            **{name: to_bytes(value) for name, value in sums.items()},
            **({"track": looks.hog_3d(greys, people[0])} if pairs else {}),
        }


def _candidates(
    pictures: Sequence[np.ndarray],
    seen: Sequence[Objectness],
    keys: np.ndarray,
    pairs: Sequence[FramePair],
) -> tuple[np.ndarray, np.ndarray]:
    """Windows from the middle key frame and tubes from each, and which are the tubes."""
    middle = len(keys) // 2
    boxes = [seen[middle].windows(_WINDOWS)[0]]
    for key, picture in zip(keys, seen, strict=True):
        # The flow spills over a moving thing's outline, so its box is drawn in to the edges.
        fitted, scores = picture.fitted(moving_boxes(pairs[key:]), _FITTING_ROUNDS)
        boxes.append(fitted[non_max_suppression(fitted, scores, _SAME_TUBE)[: _TUBES // len(keys)]])
    starts = np.repeat([keys[middle], *keys], list(map(len, boxes)))
    every = np.concatenate(boxes)
    templates = Templates(pictures, every, starts) if pairs else None
    return carried(every, starts, pairs, templates), np.arange(len(every)) >= len(boxes[0])


def _inside(boxes: np.ndarray, whole: np.ndarray) -> np.ndarray:
    starts = boxes[..., :2].clip(0, whole[2:] - 1)
    ends = corners_of(boxes)[..., 2:].clip(starts + 1, whole[2:])
    return np.concatenate([starts, ends - starts], axis=-1)
