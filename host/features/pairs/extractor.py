"""From a clip and the people in it to tracks of people and of candidate objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from eded.host.features import Run
from eded.host.features.boxes import corners_of, non_max_suppression
from eded.host.features.pairs import looks
from eded.host.features.pairs.linking import linked
from eded.host.features.pairs.objectness import Objectness
from eded.host.features.pairs.regions import regions
from eded.host.features.pairs.tracks import Templates, carried, person_tracks
from eded.host.features.pairs.tubes import moving_boxes
from eded.host.features.people.detector import STRIDES
from eded.host.features.people.encoder import encode
from eded.host.features.people.shots import People, Shot, from_bytes, shots, to_bytes
from eded.host.features.trajectories.frame_pairs import FramePair, frame_pairs
from eded.host.runtime.threads import stop_if_abandoned
from eded.host.video import Clip, timed_frames

_WINDOWS, _TUBES = 64, 48
_FITTING_ROUNDS = 5
_SAME_TUBE = 0.75  # overlap
_AROUND = 2  # pairs of frames on each side of a key frame, over which speed is measured
_COLOUR_GAIN = 15  # fills the range of a byte


@dataclass(frozen=True)
class Pairs:
    """A run for each shot. Boxes are float32 x, y, width and height, in the source's pixels.

    times: [frame], in seconds
    people: [person, frame, 4], the main one first. If `nobody`, the whole picture stands in.
    objects: [candidate, frame, 4], of which there is at least one
    objectness: [candidate]
    looks, colours: [candidate, dimension]
    scene, pose: uint8 [dimension], square roots of the detector's last map
    track: float32 [dimension], the main person's 3D HOG; not for a still

    With `regions`, the candidates are linked regions and the encoder gives their looks:

    prior: [candidate], for being the object of an action
    encoded_scene, encoded_pose: float32 [dimension]

    Otherwise they are the papers', and their looks come from the detector's middle map:

    is_tube: [candidate]; a tube comes from motion, and the rest from a sliding window
    """

    people: People
    regions: bool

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
        if self.regions:
            candidates = _linked_regions(pictures, keys, pairs, detected, people)
        else:
            candidates = _tubes_and_windows(pictures, keys, pairs, detected)
        maps = from_bytes(detected["coarse"])
        zoom = np.tile(np.array(shot.size, np.float32) / whole[0, 2:], 2)
        return {
            **candidates,
            "times": np.array(shot.times)[shot.followed],
            "nobody": np.array(nobody),
            "people": _inside(people, whole[0]) * zoom,
            "objects": _inside(candidates["objects"], whole[0]) * zoom,
            "scene": to_bytes(maps.mean(axis=(0, 1, 2))),
            "pose": to_bytes(looks.pose(maps, people[0, keys] / STRIDES["coarse"])),
            **({"track": looks.hog_3d(greys, people[0])} if pairs else {}),
        }


def _linked_regions(
    pictures: Sequence[np.ndarray],
    keys: np.ndarray,
    pairs: Sequence[FramePair],
    detected: Run,
    people: np.ndarray,
) -> Run:
    size, found, encodings = np.array(pictures[0].shape[1::-1]), [], []
    for number, key in enumerate(keys):
        stop_if_abandoned()
        encodings.append(encode(pictures[key]))
        own, around = detected["thing_keys"] == number, pairs[max(0, key - _AROUND) : key + _AROUND]
        things = detected["things"][own], detected["thing_scores"][own]
        found.append(regions(pictures[key], encodings[-1], *things, people[:, key], around))
    tracks = _carried([each["boxes"] for each in found], keys, pictures, pairs)
    run = linked(found, keys, tracks, np.hypot(*people[0, :, 2:].mean(axis=0)))
    maps = np.array([each.patches for each in encodings])
    return {
        **run,
        "colours": to_bytes(_COLOUR_GAIN * run["colours"]),
        "encoded_scene": np.mean([each.whole for each in encodings], axis=0),
        "encoded_pose": looks.pose(maps, people[0, keys] * np.tile(maps.shape[2:0:-1] / size, 2)),
    }


def _tubes_and_windows(
    pictures: Sequence[np.ndarray], keys: np.ndarray, pairs: Sequence[FramePair], detected: Run
) -> Run:
    """Windows from the middle key frame, and tubes from each."""
    seen, middle = [Objectness(pictures[key]) for key in keys], len(keys) // 2
    boxes = [seen[middle].windows(_WINDOWS)[0]]
    for key, picture in zip(keys, seen, strict=True):
        # The flow spills over a moving thing's outline, so its box is drawn in to the edges.
        fitted, scores = picture.fitted(moving_boxes(pairs[key:]), _FITTING_ROUNDS)
        boxes.append(fitted[non_max_suppression(fitted, scores, _SAME_TUBE)[: _TUBES // len(keys)]])
    objects = _carried(boxes, np.r_[keys[middle], keys], pictures, pairs)
    by_key = objects[:, keys].swapaxes(0, 1)
    maps = zip(from_bytes(detected["middle"]), by_key, strict=True)
    scored = list(zip(seen, by_key, strict=True))
    pooled = [looks.pooled(cells, STRIDES["middle"], now) for cells, now in maps]
    colours = [picture.colours(now) for picture, now in scored]
    return {
        "objects": objects,
        "is_tube": np.arange(len(objects)) >= len(boxes[0]),
        "objectness": np.mean([picture.fitted(now, 0)[1] for picture, now in scored], axis=0),
        "looks": to_bytes(np.mean(pooled, axis=0)),
        "colours": to_bytes(_COLOUR_GAIN * np.mean(colours, axis=0)),
    }


def _carried(
    boxes: Sequence[np.ndarray],
    frames: np.ndarray,
    pictures: Sequence[np.ndarray],
    pairs: Sequence[FramePair],
) -> np.ndarray:
    """The tracks of the `boxes` that lie in each of `frames`."""
    every, starts = np.concatenate(boxes), np.repeat(frames, list(map(len, boxes)))
    return carried(every, starts, pairs, Templates(pictures, every, starts) if pairs else None)


def _inside(boxes: np.ndarray, whole: np.ndarray) -> np.ndarray:
    starts = boxes[..., :2].clip(0, whole[2:] - 1)
    ends = corners_of(boxes)[..., 2:].clip(starts + 1, whole[2:])
    return np.concatenate([starts, ends - starts], axis=-1)
