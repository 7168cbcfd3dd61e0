"""The most clocks that any scene can take, against those that the camera allows.

A camera cannot wait. Three parts of the pipeline must each keep up, since buffers join them.
"""

from fractions import Fraction
from typing import NamedTuple

from eded.golden import config as c
from eded.golden.scaler import Scaling
from eded.hdl import worst_case
from eded.hdl.hardware import Hardware
from eded.hdl.standalone import ov7670


class Load(NamedTuple):
    work: str
    needed: int
    allowed: int

    @property
    def share(self) -> float:
        return self.needed / self.allowed


def row_load(hardware: Hardware, scaling: Scaling) -> Load:
    """The edges of a row, in the time of the camera's lines that make one."""
    needed = worst_case.row_clocks(hardware, scaling.width)
    return Load("a row of pixels", needed, scaling.factor * ov7670.CLOCKS_PER_LINE)


def search_load(hardware: Hardware, scaling: Scaling) -> Load:
    """The motion search over a row of cells, in the time of the camera's lines that make one."""
    needed = worst_case.band_clocks(hardware, scaling.width)
    return Load("a row of cells", needed, c.CELL * scaling.factor * ov7670.CLOCKS_PER_LINE)


def step_load(
    hardware: Hardware, scaling: Scaling, clock_mhz: float, rate: Fraction, line_clocks: int
) -> Load:
    """A step from its patches to its line of text, for a model that fills the build."""
    needed = worst_case.step_clocks(hardware, scaling.width, scaling.height) + line_clocks
    return Load("a step", needed, c.FRAMES_PER_STEP * ov7670.frame_clocks(clock_mhz, rate))
