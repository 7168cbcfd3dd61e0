"""The most clocks that any video can take.

The worst scene has every cell busy and every patch full, so the time depends only on the sizes.
Each bound is for a model that fills the build, and for results that are taken at once.
"""

from eded.golden import config as c
from eded.hdl import classifier, flicker, streams
from eded.hdl.camera import search_clocks
from eded.hdl.dispatch import BLOCK_CELLS
from eded.hdl.hardware import Hardware

_OFFSET_ROWS, _BLOCK = 2 * c.SEARCH + 1, BLOCK_CELLS * c.CELL
# Upper bounds on the clocks that the cores spend around their inner loops.
_AROUND_A_CELL, _AROUND_A_JOB, _AT_A_POSITION, _AROUND_A_PATCH, _FOR_A_MATCH = 22, 4, 16, 4, 5

_SERIAL_PIXEL = 36  # two passes


def row_clocks(hardware: Hardware, width: int) -> int:
    """The edges of a row of pixels."""
    beat = _SERIAL_PIXEL if hardware.grade.frugal else 1
    return width // hardware.lanes * beat + flicker.ROW_DELAY


def band_clocks(hardware: Hardware, width: int) -> int:
    """The motion search over a row of cells."""
    rows, cells = hardware.grade.search_rows, c.cells(width)
    column = _OFFSET_ROWS // rows * (_BLOCK + rows)
    if hardware.grade.overlapped:  # no column is walked twice
        return (cells + BLOCK_CELLS - 1) * column + cells * _AROUND_A_JOB + _AROUND_A_CELL
    return cells * (BLOCK_CELLS * column + _AROUND_A_CELL)


def most_patches(width: int, height: int) -> int:
    """In a step."""
    across, down = (
        c.positions(side) + 2 * c.PATCH_PADDING - c.PATCH + 1 for side in (width, height)
    )
    return across * down


def step_clocks(hardware: Hardware, width: int, height: int) -> int:
    """A step, from its patches to its label."""
    bits, patches = hardware.grade.match_bits, most_patches(width, height)
    filling = c.PATCH_BITS // min(bits, streams.POSITION_BITS)
    sweeps = -(-patches // hardware.grade.engines)
    return (
        (c.positions(width) + 1) * c.positions(height) * _AT_A_POSITION
        + patches * (filling + _AROUND_A_PATCH)
        + sweeps * hardware.prototypes * (c.PATCH_BITS // bits)
        + hardware.prototypes * _FOR_A_MATCH
        + classifier.clocks(hardware)
    )


def frame_clocks(hardware: Hardware, width: int, height: int) -> int:
    """No clip takes more than this for each of its frames, from its first pixel to its label.

    One part or another is always at work, so it is their sum, as if they never overlapped.
    """
    storing = width * height // hardware.lanes + hardware.stabilise * search_clocks(hardware)
    return (
        storing
        + height * row_clocks(hardware, width)
        + c.cells(height) * band_clocks(hardware, width)
        + -(-step_clocks(hardware, width, height) // c.FRAMES_PER_STEP)
    )
