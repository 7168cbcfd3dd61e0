"""The most clocks that any scene can take, against those that the camera allows.

A camera cannot wait. The worst scene has every cell busy and every patch full, so the time depends
only on the sizes. Three parts of the pipeline must each keep up, since buffers join them.
"""

from fractions import Fraction
from typing import NamedTuple

from eded.golden import config as c
from eded.golden.scaler import Scaling
from eded.hdl import classifier, flicker, streams
from eded.hdl.hardware import Hardware
from eded.hdl.standalone import ov7670

_OFFSET_ROWS, _BLOCK = 2 * c.SEARCH + 1, 3 * c.CELL
# Upper bounds on the clocks that the cores spend around their inner loops.
_AROUND_A_CELL, _AT_A_POSITION, _AROUND_A_PATCH, _FOR_A_MATCH = 22, 16, 4, 5

_SERIAL_PIXEL = 36  # two passes


class Load(NamedTuple):
    work: str
    needed: int
    allowed: int

    @property
    def share(self) -> float:
        return self.needed / self.allowed


def row_load(hardware: Hardware, scaling: Scaling) -> Load:
    """The edges of a row, in the time of the camera's lines that make one."""
    needed = scaling.width * (_SERIAL_PIXEL if hardware.grade.frugal else 1) + flicker.ROW_DELAY
    return Load("a row of pixels", needed, scaling.factor * ov7670.CLOCKS_PER_LINE)


def search_load(hardware: Hardware, scaling: Scaling) -> Load:
    """The motion search over a row of cells, in the time of the camera's lines that make one."""
    rows = hardware.grade.search_rows
    walk = _OFFSET_ROWS // rows * (_BLOCK // c.CELL) * (_BLOCK + rows)
    needed = c.cells(scaling.width) * (walk + _AROUND_A_CELL)
    return Load("a row of cells", needed, c.CELL * scaling.factor * ov7670.CLOCKS_PER_LINE)


def most_patches(scaling: Scaling) -> int:
    """In a step."""
    across, down = (
        c.positions(side) + 2 * c.PATCH_PADDING - c.PATCH + 1
        for side in (scaling.width, scaling.height)
    )
    return across * down


def step_load(
    hardware: Hardware, scaling: Scaling, clock_mhz: float, rate: Fraction, line_clocks: int
) -> Load:
    """A step from its patches to its line of text, for a model that fills the build."""
    bits = hardware.grade.match_bits
    filling = c.PATCH_BITS // min(bits, streams.POSITION_BITS)
    patch = filling + hardware.prototypes * (c.PATCH_BITS // bits) + _AROUND_A_PATCH
    positions = (c.positions(scaling.width) + 1) * c.positions(scaling.height)
    needed = positions * _AT_A_POSITION + most_patches(scaling) * patch
    needed += hardware.prototypes * _FOR_A_MATCH + classifier.clocks(hardware) + line_clocks
    return Load("a step", needed, c.FRAMES_PER_STEP * ov7670.frame_clocks(clock_mhz, rate))
