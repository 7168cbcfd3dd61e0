"""Boards, and the way from a model to a bitstream. docs/boards.md is the guide."""

import runpy
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from eded.errors import EdedError
from eded.extras import missing_extra

if TYPE_CHECKING:
    from eded.boards.board import Board

# name: (module, attribute)
BOARDS = {
    "ulx3s-25f": ("ulx3s", "ULX3S_25F"),
    "ulx3s-85f": ("ulx3s", "ULX3S_85F"),
    "icebreaker": ("icebreaker", "BOARD"),
    "tang-nano-9k": ("tang_nano_9k", "BOARD"),
}


def find_board(name: str) -> "Board":
    """A board by its name, or from a Python file that defines BOARD. The file is run."""
    try:
        from eded.boards.board import Board

        if name.lower() in BOARDS:
            module, attribute = BOARDS[name.lower()]
            return getattr(import_module(f"{__name__}.{module}"), attribute)
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, "fpga") from error
    if Path(name).suffix.lower() != ".py":
        raise EdedError(f"{name}: unknown board; choose {', '.join(BOARDS)}, or give a .py file")
    try:
        board = runpy.run_path(name).get("BOARD")
    except Exception as error:
        raise EdedError(
            f"{name}: cannot load the board ({type(error).__name__}: {error})"
        ) from error
    if not isinstance(board, Board):
        raise EdedError(f"{name}: the file must set BOARD to an eded.boards.board.Board")
    return board
