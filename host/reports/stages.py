"""A sheet with a labelled picture of each stage."""

import os
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from eded.errors import EdedError, one_line
from eded.golden import Result
from eded.golden import config as c
from eded.golden.patches import bits_set
from eded.host.detection.annotating import draw_motion
from eded.host.model import Model
from eded.host.reports import glyphs
from eded.host.reports.snapshots import Snapshot, snapshot, snapshots
from eded.host.runtime.files import replacing
from eded.host.video import Clip, write_video

Colour = tuple[int, int, int]

_WIDTH, _HEIGHT, _TITLE, _GAP, _COLUMNS = 400, 300, 44, 8, 4
_PAPER, _INK, _SOFT, _ACCENT = (30, 34, 42), (240, 240, 240), (150, 158, 172), (0, 230, 255)
_EDGE_NAMES = ("level", "upright", "rising", "falling")
_EDGE_COLOURS = ((255, 170, 40), (80, 175, 255), (90, 230, 140), (255, 110, 200))
_PALETTE = np.zeros((1 << c.EDGE_BITS, 3), np.uint8)
_PALETTE[c.EDGE_PRESENT :] = np.repeat(_EDGE_COLOURS, 2, axis=0)  # both signs look alike
_SCORES_SHOWN = 10
_BARS_LEFT, _BARS_WIDTH = 155, 160


def is_picture(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".png"


def write_stages(
    path: str | os.PathLike[str], model: Model, video: Clip, frame: int | None = None
) -> int | None:
    """Write a PNG of `frame` or of the busiest, and say which that was; or a video of them all."""
    if not is_picture(path):
        if frame is not None:
            raise EdedError(f"{path}: one frame makes a picture; end the name in .png")
        write_video(path, (sheet(model, taken) for taken in snapshots(model, video)), model.rate)
        return None
    taken = snapshot(model, video, frame)
    with replacing(path) as temporary:
        Image.fromarray(sheet(model, taken)).save(temporary, "PNG")
    return taken.number


def sheet(model: Model, taken: Snapshot) -> np.ndarray:
    """An RGB picture, of one size whatever the video's."""
    stages, (height, width) = taken.stages, taken.frame.shape
    zoom = min(_WIDTH / width, _HEIGHT / height)

    def enlarged(picture: np.ndarray) -> np.ndarray:
        colour = np.dstack([picture] * 3) if picture.ndim == 2 else picture
        size = round(width * zoom), round(height * zoom)
        return cv2.resize(colour, size, interpolation=cv2.INTER_NEAREST)

    def edges(stage: str) -> np.ndarray:
        return enlarged(_PALETTE[np.pad(stages[stage], c.KERNEL // 2)])

    motion, pooled = enlarged(taken.frame // 2), enlarged(taken.frame // 3)
    draw_motion(motion, stages["codes"])
    if "pooled" in stages:
        side = c.SIZE_STEP * zoom
        _draw_codes(pooled, stages["pooled"], (side / 2, side / 2), side)
    change = cv2.convertScaleAbs(cv2.absdiff(taken.frame, stages["aligned"]), alpha=3)
    patches = stages.get("patches", np.empty((0, c.PATCH, c.PATCH, c.PATCH_STEPS), np.uint16))
    seconds, config = float(taken.number / model.rate), model.config
    evened = ", aligned" * config.stabilise + ", deflickered" * config.deflicker
    edge = _threshold(taken.config.edge_threshold, config.edge_threshold)
    changed = _threshold(taken.config.change_threshold, config.change_threshold)
    rejected = taken.result.matches.any() and taken.result.label is None
    panels = [
        _panel(
            "1 Frame",
            f"number {taken.number}, at {seconds:.2f} s, {width}x{height}",
            enlarged(taken.frame),
        ),
        _panel("2 Change", f"from the last frame{evened}; 3x contrast", enlarged(change)),
        _with_key(_panel(f"3 Edges, {edge}", "of the last frame:", edges("edges"))),
        _panel(
            f"4 Moving edges, {changed}" if config.background == "eded" else "4 Moving edges",
            f"{np.count_nonzero(stages['kept'])} pixels of this frame kept",
            edges("kept"),
        ),
        _panel("5 Motion", f"{np.count_nonzero(stages['codes'])} cells move", motion),
        _panel("6 Max filter", "motion and edges of the last step", pooled),
        _panel("7 Patches", f"{len(patches)} have enough motion", _fullest(patches)),
        _panel(
            "8 Scores so far" + ", too low for a label" * bool(rejected),
            _last_event(model, taken.event),
            _scores(model, taken.result),
        ),
    ]
    return np.vstack([np.hstack(panels[n : n + _COLUMNS]) for n in range(0, len(panels), _COLUMNS)])


def _threshold(used: int, full: int) -> str:
    return f"threshold {used}" + f" (of {full})" * (used != full)


def _last_event(model: Model, event: tuple[int, int] | None) -> str:
    if event is None:
        return "no event yet"
    return f"last event: {one_line(model.classes[event[0]])[:18]}, at frame {event[1]}"


def _panel(title: str, note: str, picture: np.ndarray) -> np.ndarray:
    panel = np.full((_TITLE + _HEIGHT + _GAP, _WIDTH + 2 * _GAP, 3), _PAPER, np.uint8)
    top, left = _TITLE + (_HEIGHT - len(picture)) // 2, _GAP + (_WIDTH - picture.shape[1]) // 2
    panel[top : top + len(picture), left : left + picture.shape[1]] = picture
    _write(panel, title, _GAP, 20, _INK, 0.58)
    _write(panel, note, _GAP, 37, _SOFT)
    return panel


def _with_key(panel: np.ndarray) -> np.ndarray:
    for place, (name, colour) in enumerate(zip(_EDGE_NAMES, _EDGE_COLOURS, strict=True)):
        _write(panel, name, 160 + 62 * place, 37, colour)
    return panel


def _fullest(patches: np.ndarray) -> np.ndarray:
    picture = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
    if len(patches):
        patch, side = patches[bits_set(patches).argmax()], 30
        _write(picture, "the fullest:", _GAP, 60, _SOFT)
        for step in range(c.PATCH_STEPS):
            left, top, across = _GAP + step * (c.PATCH * side + 12), 75, c.PATCH * side
            cv2.rectangle(picture, (left, top), (left + across, top + across), _SOFT)
            _draw_codes(picture, patch[..., step], (left, top), side)
            _write(picture, f"step {step + 1}", left, top + across + 20, _SOFT)
            _write(picture, glyphs.heading(patch[..., step]), left, top + across + 38, _INK)
    return picture


def _scores(model: Model, result: Result) -> np.ndarray:
    picture = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
    if not result.matches.any():
        _write(picture, "no motion yet", _GAP, 24, _SOFT)
        return picture
    shown = np.argsort(-result.scores.astype(float), kind="stable")[:_SCORES_SHOWN].tolist()
    scores = [0, *result.scores[shown].tolist()]
    zero, *ends = (
        _BARS_LEFT + (score - min(scores)) * _BARS_WIDTH // max(1, max(scores) - min(scores))
        for score in scores
    )
    for row, (place, end) in enumerate(zip(shown, ends, strict=True)):
        y, colour = 24 + 29 * row, _ACCENT if place == result.label else _SOFT
        _write(picture, one_line(model.classes[place])[:18], _GAP, y, _INK)
        cv2.rectangle(picture, (zero, y - 12), (end, y + 2), colour, cv2.FILLED)
        _write(picture, str(result.scores[place]), 325, y, colour)
    cv2.line(picture, (zero, 6), (zero, y + 8), _INK)
    return picture


def _draw_codes(
    picture: np.ndarray, codes: np.ndarray, corner: tuple[float, float], side: float
) -> None:
    def draw(lines: Iterable[glyphs.Line], colour: Colour, thickness: int) -> None:
        ends = [np.rint(np.array(line) * side + corner).astype(np.int32) for line in lines]
        cv2.polylines(picture, ends, False, colour, thickness, cv2.LINE_AA)

    draw(glyphs.edge_lines(codes), (95, 100, 110), 1)
    draw(glyphs.arrow_lines(codes), _ACCENT, 1 + (side > 25))


def _write(
    picture: np.ndarray, text: str, x: int, y: int, colour: Colour, size: float = 0.45
) -> None:
    plain = text.encode(errors="replace").decode()  # a folder's name need not be valid Unicode
    cv2.putText(picture, plain, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
