"""Seeded synthetic recordings of one room, in which gestures come among other motion."""

from collections.abc import Iterator, Sequence

import numpy as np

from eded.host.video.gestures import GESTURES, RATE, draw_hand, draw_room, hand_path

DISTRACTIONS = ("ball", "lamp", "fan", "jolt")

_SIZE = np.array([160, 120])  # as that of a gesture's clip, before any zoom
_LENGTH, _PAUSE = 32, 25  # frames
_MARGIN = 4  # pixels of the room that only a jolt shows

Sprite = tuple[np.ndarray, np.ndarray]  # grey levels, and how much of each pixel they cover


def timetable(script: Sequence[str]) -> list[tuple[str, float, float]]:
    """The name, start and end in seconds of each gesture in a recording of this script."""
    starts = (_PAUSE + number * (_LENGTH + _PAUSE) for number in range(len(script)))
    return [
        (name, float(start / RATE), float((start + _LENGTH) / RATE))
        for name, start in zip(script, starts, strict=True)
        if name in GESTURES
    ]


def recording(script: Sequence[str], seed: int, zoom: int = 1) -> Iterator[np.ndarray]:
    """Frames in which each of GESTURES or DISTRACTIONS that the script names comes in turn."""
    random = np.random.default_rng(seed)
    level, side = random.uniform(70, 185), round(_SIZE[1] * random.uniform(0.32, 0.4))
    width, height = (_SIZE + 2 * _MARGIN).tolist()
    room = draw_room(random, width, height, level).repeat(zoom, 0).repeat(zoom, 1)
    contrast = np.copysign(random.uniform(60, 95), 128 - level)
    hand = draw_hand(random, side * zoom, level + contrast, zoom)
    places, (fan_x, fan_y) = _hand_places(random, script, side), random.uniform(0, 1, 2)
    fan_place = _SIZE * (0.85 * round(fan_x), 0.05 + 0.1 * fan_y) + _MARGIN
    moments = [("pause", 0.0)] * _PAUSE
    for name in script:
        moments += [(name, (n + 1) / _LENGTH) for n in range(_LENGTH)] + [("pause", 0.0)] * _PAUSE

    for (name, share), place in zip(moments, places, strict=True):
        picture, corner = room.astype(np.float32), np.full(2, _MARGIN * zoom)
        turned = 4 * np.pi * share if name == "fan" else 0
        _paste(picture, _fan(24 * zoom, turned, level + contrast), fan_place * zoom)
        _paste(picture, hand, (place + _MARGIN) * zoom)
        if name == "ball":
            rise = abs(np.cos(1.5 * np.pi * share)) * (1 - share / 2)
            spot = _SIZE * (0.15 + 0.7 * fan_y + 0.2 * (share - 0.5), 1.1 - 1.25 * rise)
            _paste(picture, _ball(14 * zoom, level - contrast), spot * zoom)
        elif name == "lamp":
            picture *= 1 - 0.45 * np.sin(np.pi * share)
        elif name == "jolt":
            corner += np.rint(random.uniform(-3, 3, 2) * (1 - share) * zoom).astype(int)
        (left, top), (right, bottom) = corner, corner + _SIZE * zoom
        yield picture[top:bottom, left:right].clip(0, 255).astype(np.uint8)


def _hand_places(random: np.random.Generator, script: Sequence[str], side: int) -> np.ndarray:
    """[frame, x y]. Each gesture starts where the last one ended."""
    room, parts = _SIZE - side, [np.zeros((_PAUSE, 2))]
    for name in script:
        moves = name in GESTURES
        path = hand_path(random, name, _LENGTH, room * 0.7) if moves else np.zeros((_LENGTH, 2))
        parts.append(parts[-1][-1] + np.pad(path, [(0, _PAUSE), (0, 0)], "edge"))
    places = np.concatenate(parts)
    return places - places.min(axis=0) + (room - np.ptp(places, axis=0)) / 2


def _square(side: int) -> np.ndarray:
    axis = np.linspace(-1, 1, side)
    return axis + 1j * axis[:, None]


def _ball(side: int, level: float) -> Sprite:
    points = _square(side)
    return level + 30 * (1 - abs(points + 0.4 + 0.4j)), ((1 - abs(points)) * side / 2).clip(0, 1)


def _fan(side: int, turned: float, level: float) -> Sprite:
    points = _square(side)
    reach = 0.6 + 0.4 * np.cos(4 * (np.angle(points) - turned))
    return np.full(points.shape, level), ((reach - abs(points)) * side / 2).clip(0, 1)


def _paste(picture: np.ndarray, sprite: Sprite, corner: np.ndarray) -> None:
    """Whatever falls outside the picture is cut off."""
    (left, top), side = np.rint(corner).astype(int).tolist(), len(sprite[0])
    under = picture[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    shades, cover = (
        each[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]] for each in sprite
    )
    under += (shades - under) * cover
