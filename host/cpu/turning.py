"""Turning one picture on its side. Only upright video needs it, so it is compiled apart."""

import numpy as np
from numpy import intp, uint8

from eded.host.cpu.pictures import with_whole_rows
from eded.host.cpu.transposing import LEAST_SIDE, transpose
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native


def transposed(picture: np.ndarray) -> np.ndarray:
    if min(picture.shape) < LEAST_SIDE:
        return picture.T.copy()
    held, out = with_whole_rows([picture]), np.empty(picture.shape[::-1], np.uint8)
    _transpose_one(handles(held, picture.shape), out)
    return out


@native(reads(intp, 1), writes(uint8, 2))
def _transpose_one(picture: np.ndarray, out: np.ndarray) -> None:
    transpose(v.picture(picture[0]), out)
