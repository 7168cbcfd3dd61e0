"""Matching a model to a board, before any synthesis."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np

from eded.boards.board import Board
from eded.boards.design import BUFFERS, Design, Mode
from eded.errors import EdedError
from eded.golden import Config, Parameters
from eded.golden.patches import PATCH_SHAPE
from eded.golden.scaler import Scaling
from eded.hdl.hardware import Hardware
from eded.hdl.standalone.system import Baked

_PROTOTYPE_STEP = 32
_ROOMY_LUTS = 0.94  # of the chip; room for other models is not worth a failed route
_LIMITS = "width", "height", "prototypes", "states", "stabilise", "portrait"
_CAMERA_SPEED = 2  # a camera gives under one pixel a clock


def design_for(
    board: Board,
    config: Config,
    classes: int,
    mode: Mode = "uart",
    *,
    model: Baked | None = None,
    speed: int | None = None,
    baud: int | None = None,
) -> Design:
    """The design to build. With a link, it leaves room for other models if the chip has any."""
    if mode != "uart" and mode not in _fittings(board):
        raise EdedError(f"{board.name}: the board file gives no pins for a {mode}")
    if speed and speed not in board.chip.cost.pipeline:
        raise EdedError(f"{board.name}: the chip is too small for speed {speed}; use {board.speed}")
    if mode == "camera" and 0 < len(board.leds) < classes.bit_length():
        most = 2 ** len(board.leds) - 1
        raise EdedError(f"{board.name}: its LEDs can show {most} classes, not {classes}")
    try:
        board.check_clock(board.camera_mhz if mode == "camera" else board.clock_mhz)
        *roomy, snug = _candidates(board, config, classes, mode, speed)
        for hardware, buffer in product([*roomy, snug], BUFFERS[: None if mode == "uart" else 1]):
            design = Design(board, hardware, mode, model, baud, buffer)
            has_room = design.estimate.luts <= _ROOMY_LUTS * board.chip.luts
            if not design.excess() and (has_room or hardware is snug):
                return design
    except ValueError as error:
        raise EdedError(f"{board.name}: {error}") from error
    if speed and speed > board.speed:
        advice = f"use --speed {board.speed}"
    else:
        fitting = largest_config(board, classes)
        advice = (
            f"train with --board {board.name}, which picks {fitting.width}×{fitting.height}, "
            f"{fitting.prototypes} prototypes{'' if fitting.stabilise else ' and --no-stabilise'}"
        )
    raise EdedError(
        f"{board.name}: the model does not fit: it needs {' and '.join(design.excess())}; {advice}"
    )


def picture_design(board: Board, baud: int | None = None) -> Design:
    """The design that sends the camera's picture, at the size of the board's usual model."""
    if "camera" not in _fittings(board):
        raise EdedError(f"{board.name}: the board file gives no pins for a camera")
    try:
        board.check_clock(board.camera_mhz)
        *_, hardware = _candidates(board, board.config, Hardware.classes, "camera", None)
        design = Design(board, hardware, "picture", baud=baud)
        if excess := design.excess():
            raise ValueError(f"a frame does not fit: it needs {' and '.join(excess)}")
    except ValueError as error:
        raise EdedError(f"{board.name}: {error}") from error
    return design


def largest_config(board: Board, classes: int, start: Config | None = None) -> Config:
    """`start`, or the board's own choice, with as many prototypes as fit in every mode."""
    start = start or board.config
    modes: list[Mode] = ["uart"]
    if "camera" in _fittings(board):
        modes.append("camera")

    def fits(config: Config, mode: Mode) -> bool:
        *_, hardware = _candidates(board, config, classes, mode, None)
        model = _stand_in(config, classes) if mode == "camera" else None
        return not Design(board, hardware, mode, model).excess()

    count = start.prototypes
    while count:
        config = replace(start, prototypes=count)
        if all(fits(config, mode) for mode in modes):
            return config
        count = (count - max(1, count // 8)) // _PROTOTYPE_STEP * _PROTOTYPE_STEP
    raise EdedError(
        f"{board.name}: no model of {classes} classes at {start.width}×{start.height}"
        f"{' with --stabilise' if start.stabilise else ''} fits; "
        "use smaller settings or a larger board"
    )


def _fittings(board: Board) -> set[str]:
    return {resource.name for resource in board.resources}


def _candidates(
    board: Board, config: Config, classes: int, mode: Mode, speed: int | None
) -> Iterator[Hardware]:
    """From the roomiest to the one that just holds the model."""
    if mode == "camera":
        frame = Scaling.within(config)
        config = replace(config, width=frame.width, height=frame.height, portrait=False)
        yield Hardware.snug(config, classes, speed or min(board.speed, _CAMERA_SPEED))
        return
    speed = speed or board.speed
    roomy = {name: max(getattr(config, name), getattr(board.config, name)) for name in _LIMITS}
    yield Hardware.snug(replace(config, **roomy), max(classes, Hardware.classes), speed)
    yield Hardware.snug(config, classes, speed)


def _stand_in(config: Config, classes: int) -> Baked:
    """A model that is not trained yet. Random bits take the most room."""
    random, count = np.random.default_rng(0), config.prototypes
    parameters = Parameters(
        random.integers(0, 1 << 16, (count, *PATCH_SHAPE), np.uint16),
        random.integers(-128, 128, (classes, config.states, count), np.int8),
        np.zeros((classes, config.states), np.int32),
    )
    names = [f"gesture no. {number}" for number in range(classes)]
    return Baked(config, parameters, names, Fraction(10))
