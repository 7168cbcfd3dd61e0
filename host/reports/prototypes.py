"""The prototypes that speak most for each class, and what they match in one of its clips."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eded.errors import EdedError
from eded.golden import config as c
from eded.golden.matching import similarity
from eded.golden.patches import mirror_patches
from eded.host.backends.cpu import CpuBackend
from eded.host.cpu.pipeline import patch_runs, step_runs
from eded.host.model import Model
from eded.host.reports import glyphs, pictures
from eded.host.video import Clip

_A_CLASS, _IN_ALL = 3, 72  # many classes get fewer each, down to one
_SEARCHED_FRAMES = 250
_SIDE = c.PATCH * c.SIZE_STEP  # of a patch, in pixels
_AROUND = _SIDE // 2


@dataclass(frozen=True)
class Match:
    patch: np.ndarray
    pictures: list[str]  # one a step


@dataclass(frozen=True)
class StepDrawing:
    """A learned prototype accepts many motions, so the bits that its match shares stand out."""

    edges: str  # SVG paths
    arrows: str
    accepted: str  # the arrows of the whole prototype
    heading: str
    picture: str | None  # twice as wide as the patch, which is in its middle


@dataclass(frozen=True)
class Prototype:
    number: int
    phase: int  # the state that it speaks for, from 1
    weight: int
    steps: list[StepDrawing]


def strongest(model: Model, examples: Mapping[str, Clip]) -> dict[str, list[Prototype]]:
    """For each class, in the order of its phases."""
    count = max(1, min(max(_A_CLASS, model.config.states), _IN_ALL // len(model.classes)))
    seen = {}
    for label, clip in examples.items():
        with suppress(EdedError):  # the drawings can stand without a clip that has gone
            seen[label] = _matches(model, clip)
    drawn = {}
    for label, weights in zip(map(str, model.classes), model.parameters.weights, strict=True):
        votes = np.maximum(weights, 0).astype(float)
        others = [matches for other, matches in seen.items() if other != label]
        if label in seen and others:  # a heavy prototype that matches every class says little
            votes *= np.maximum(seen[label] - np.mean(others, axis=0), 1)
        telling = islice(_distinct(model.parameters.prototypes, votes), count)
        chosen = sorted(telling, key=lambda pair: pair[0])
        patches = model.parameters.prototypes[[number for _, number in chosen]]
        matched: list[Match | None] = [None] * len(patches)
        if label in seen:
            with suppress(EdedError):
                matched = _best_matches(model, patches, examples[label])
        drawn[label] = [
            Prototype(number, state + 1, int(weights[state, number]), _steps(patch, shown))
            for (state, number), patch, shown in zip(chosen, patches, matched, strict=True)
        ]
    return drawn


def _matches(model: Model, clip: Clip) -> np.ndarray:
    return CpuBackend(model).run(islice(model.frames(clip), _SEARCHED_FRAMES)).matches


def _distinct(prototypes: np.ndarray, votes: np.ndarray) -> Iterator[tuple[int, int]]:
    """(state, prototype), by falling vote, but no state has a second before each has had one.

    Those that only repeat or mirror an earlier one are left out.
    """
    left, waiting = votes.copy(), np.ones(len(votes), bool)
    while (left > 0).any():
        if not (left[waiting] > 0).any():
            waiting[:] = True
        state, number = divmod(int((left * waiting[:, None]).argmax()), len(prototypes))
        yield state, number
        waiting[state] = False
        for same in (prototypes[number], mirror_patches(prototypes[number])):
            left[:, (prototypes == same).all(axis=(1, 2, 3))] = 0


def _steps(prototype: np.ndarray, match: Match | None) -> list[StepDrawing]:
    shared = prototype & match.patch if match else prototype
    return [
        StepDrawing(
            _path(glyphs.edge_lines(codes)),
            _path(glyphs.arrow_lines(codes)),
            _path(glyphs.arrow_lines(prototype[..., step])),
            glyphs.heading(codes),
            match.pictures[step] if match else None,
        )
        for step, codes in enumerate(np.moveaxis(shared, -1, 0))
    ]


def _path(lines: Iterable[glyphs.Line]) -> str:
    """In units of a twentieth of a cell."""
    return "".join("M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*20 * np.ravel(line)) for line in lines)


def _best_matches(model: Model, prototypes: np.ndarray, clip: Clip) -> list[Match | None]:
    """For each prototype, the patch that is most like it."""
    frames = list(islice(model.frames(clip), _SEARCHED_FRAMES))
    tops = [0] * len(prototypes)
    best: list[tuple[np.ndarray, np.ndarray] | None] = [None] * len(prototypes)
    for run in patch_runs(step_runs(frames, model.config), model.config.min_patch_bits):
        patches = run.cut()
        for index, prototype in enumerate(prototypes):
            likeness = similarity(patches, prototype)
            if likeness.max(initial=0) > tops[index]:
                at = likeness.argmax()
                tops[index], best[index] = likeness[at], (patches[at], run.places()[at])
    return [Match(found[0], _crops(frames, *found[1])) if found else None for found in best]


def _crops(frames: list[np.ndarray], first: int, y: int, x: int) -> list[str]:
    # A position's square starts half a square into the picture, and patches start in the padding.
    border = _AROUND + c.PATCH_PADDING * c.SIZE_STEP - c.SIZE_STEP // 2
    top, left, side = y * c.SIZE_STEP, x * c.SIZE_STEP, _SIDE + 2 * _AROUND
    shown = (frames[(first + step + 1) * c.FRAMES_PER_STEP] for step in range(c.PATCH_STEPS))
    padded = (np.pad(frame, border, constant_values=128) for frame in shown)
    return [pictures.still(frame[top : top + side, left : left + side]) for frame in padded]
