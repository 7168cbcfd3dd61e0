"""The payloads that pass between cores.

A beat with `end` set carries no data: it closes the clip, and each core passes it on in order.
"""

from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from functools import reduce

import numpy as np
from amaranth import signed
from amaranth.lib import data, stream

from eded.golden import config as c
from eded.golden.classifier import Result

WHITE = (1 << c.PIXEL_BITS) - 1
POSITION_BITS = c.PATCH_STEPS * c.CODE_BITS
MATCH = range(c.MAX_MATCH + 1)
SHIFT = range(-c.SHIFT_RANGE, c.SHIFT_RANGE + 1)
COLUMN = data.ArrayLayout(c.PIXEL_BITS, c.KERNEL)  # top row first
NO_LABEL = c.MAX_CLASSES


class Item(IntEnum):
    MATCH = 0
    SCORE = 1
    LABEL = 2


def of(**fields: object) -> stream.Signature:
    return stream.Signature(data.StructLayout(fields))


def per_pixel(lanes: int, **fields: object) -> stream.Signature:
    """`lanes` neighbouring pixels a beat, leftmost first, in raster order."""
    return of(**{name: data.ArrayLayout(shape, lanes) for name, shape in fields.items()}, end=1)


def pixels(lanes: int) -> stream.Signature:
    return per_pixel(lanes, pixels=c.PIXEL_BITS)


def pairs(lanes: int) -> stream.Signature:
    return per_pixel(lanes, now=c.PIXEL_BITS, before=c.PIXEL_BITS)


def columns(lanes: int, *names: str) -> stream.Signature:
    """Columns of five pixels. `whole` is set where each completes a 5×5 window."""
    return of(**dict.fromkeys(names, data.ArrayLayout(COLUMN, lanes)), whole=1, end=1)


def padding(lanes: int) -> int:
    """The lanes at the start of a row of edges that hold none, since they complete no window."""
    return (c.KERNEL - 1) % lanes


def edge_pairs(lanes: int) -> stream.Signature:
    """If rows have `padding`, then `padded` marks the beats that start with it."""
    edges = data.ArrayLayout(c.EDGE_BITS, lanes)
    return of(kept=edges, before=edges, **({"padded": 1} if padding(lanes) else {}), end=1)


BYTES = stream.Signature(8)
PROFILES = of(sum=c.PROFILE_BITS, last=1)
SHIFTS = of(dy=SHIFT, dx=SHIFT)
CODES = of(code=c.CODE_BITS, end=1)
# A patch is 16 beats, a position each. `bits` counts the set bits of the whole patch.
# Here `end` closes a hop. `final` marks the clip's last hop, from here to the label.
PATCHES = of(codes=POSITION_BITS, bits=range(c.PATCH_BITS + 1), end=1, final=1)
MATCHES = of(match=MATCH, last=1, final=1)
# For each hop: a MATCH a prototype, a SCORE a class, and the LABEL.
RESULTS = of(value=signed(c.SCORE_BITS), item=Item, final=1)


def unpack_result(values: np.ndarray, classes: int) -> Result:
    """A hop's result from the values of its RESULTS beats."""
    matches, scores, (label,) = np.split(values, [-1 - classes, -1])
    return Result(matches, scores, None if label == NO_LABEL else int(label))


def clip_result(hops: Iterable[Result]) -> Result:
    """The last hop's scores and label, with the best matches of all."""
    return reduce(
        lambda so_far, hop: replace(hop, matches=np.maximum(so_far.matches, hop.matches)), hops
    )
