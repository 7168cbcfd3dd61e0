"""For each class, the object that `--method interaction` found and where it lay."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from eded.errors import EdedError
from eded.host.dataset import group_of
from eded.host.dataset.labels import Label, is_none
from eded.host.detection.annotating import draw_boxes
from eded.host.features.working import resized
from eded.host.reports import pictures
from eded.host.runtime.files import path_of
from eded.host.runtime.streams import occurrences
from eded.host.video import timed_frames

if TYPE_CHECKING:
    from eded.host.methods.interaction.recognizer import Chosen

_EXAMPLES, _DOTS = 5, 100
_SCENE_SIDE, _OBJECT_SIDE = 240, 96
_UNIT = 100  # of the map, to the person's diagonal; it shows that much each way
_CELLS = 50
_INK = np.array([255, 60, 200])
_ASIDE, _HEIGHTS = 0.15, (-0.15, 0.15)


@dataclass(frozen=True)
class Example:
    name: str
    scene: str
    object: str


@dataclass(frozen=True)
class ObjectSummary:
    where: str
    density: str
    person: list[float]  # width and height on the map
    places: list[list[float]]
    examples: list[Example]


def found_objects(method: Any) -> dict[Label, ObjectSummary]:
    """Empty unless the method has chosen objects."""
    by_class: dict[Label, list[Chosen]] = {}
    for chosen in getattr(method, "chosen_", []):
        if not is_none(chosen.label):
            by_class.setdefault(chosen.label, []).append(chosen)
    return {label: _summary(chosen, method.frame_rate) for label, chosen in by_class.items()}


def _summary(chosen: list["Chosen"], rate: Fraction) -> ObjectSummary:
    places = np.array([each.pair.relation[:2] for each in chosen], float)
    person = np.median([each.pair.person[0, 2:] for each in chosen], axis=0).astype(float)
    looks = np.array([each.pair.appearance for each in chosen])
    examples = []
    typical = [chosen[n] for n in np.argsort(-looks @ looks.mean(axis=0), kind="stable")]
    for each in _varied(typical)[:_EXAMPLES]:
        with suppress(EdedError):  # a clip that has gone must not cost the whole report
            examples.append(_example(each, rate))
    return ObjectSummary(
        _in_words(places),
        _density(places),
        (_UNIT * person / np.hypot(*person)).round(1).tolist(),
        (_UNIT * places[:_DOTS].clip(-1, 1)).round(1).tolist(),
        examples,
    )


def _varied(chosen: list["Chosen"]) -> list["Chosen"]:
    """The first clip of each group comes before the second of any."""
    groups = [group_of(path) if (path := path_of(each.clip)) else each for each in chosen]
    return [chosen[n] for n in np.argsort(list(occurrences(groups)), kind="stable")]


def _in_words(places: np.ndarray) -> str:
    height = ("high", "halfway up", "low")[np.digitize(np.median(places[:, 1]), _HEIGHTS)]
    return f"{height}, {'to the side' if np.median(abs(places[:, 0])) > _ASIDE else 'central'}"


def _density(places: np.ndarray) -> str:
    from eded.host.methods.interaction.objects import RELATION_WIDTHS

    cells = (2 * np.arange(_CELLS) + 1) / _CELLS - 1
    across, down = np.exp(-(((places.T[..., None] - cells) / RELATION_WIDTHS[0]) ** 2) / 2)
    density = down.T @ across
    shade = 0.8 * density[..., None] / max(density.max(), 1e-9)
    return pictures.still((255 + shade * (_INK - 255)).astype(np.uint8))


def _example(chosen: "Chosen", rate: Fraction) -> Example:
    pair, middle = chosen.pair, len(chosen.pair.times) // 2
    frames = timed_frames(chosen.clip, rate, colour=True)
    frame = next((frame for seconds, frame in frames if seconds >= pair.times[middle]), None)
    if frame is None:
        raise EdedError(f"{chosen.clip}: is shorter than it was")
    x, y, width, height = pair.object[middle]
    crop = frame[int(y) : int(y + height) + 1, int(x) : int(x + width) + 1]
    scene = _fitted(frame, _SCENE_SIDE).copy()
    person, thing = (
        np.rint(boxes[middle] * max(scene.shape) / max(frame.shape)).astype(int).tolist()
        for boxes in (pair.person, pair.object)
    )
    draw_boxes(scene, person, thing, 1)
    name = path.name if (path := path_of(chosen.clip)) else "array"
    return Example(name, pictures.still(scene), pictures.still(_fitted(crop, _OBJECT_SIDE)))


def _fitted(picture: np.ndarray, side: int) -> np.ndarray:
    height, width = (max(1, round(n * side / max(picture.shape[:2]))) for n in picture.shape[:2])
    return resized(picture, (width, height))
