"""Names for signals and expressions, taken from the Python variables that hold them."""

import re
import sys
from collections.abc import Iterator
from importlib.resources import files
from itertools import chain, count
from types import FrameType

from amaranth import Elaboratable, Fragment, Value, ValueCastable
from amaranth.lib.wiring import PureInterface

from eded.hdl.plumbing import Counter, Raster

# Those of SystemVerilog, and a few that simulators add.
KEYWORDS = frozenset(files(__package__).joinpath("keywords.txt").read_text("ascii").split())

Variables = dict[int, tuple[str, Value]]  # by id, with the value so that the id stays its own


def fragment_of(top: Elaboratable) -> tuple[Fragment, Variables]:
    """The design, and what its components' methods called each value when they returned."""
    variables: Variables = {}

    def note(frame: FrameType, event: str, _: object) -> None:
        if event != "return" or frame.f_globals.get("__name__", "").startswith("amaranth"):
            return
        if isinstance(frame.f_locals.get("self"), Elaboratable):
            given = frame.f_code.co_varnames[: frame.f_code.co_argcount]
            own = [item for item in frame.f_locals.items() if item[0] not in given]
            # A value keeps its first name, since later ones are those of loops.
            found = [pair for name, held in own for pair in _values(name, held)]
            variables.update({id(value): (name, value) for name, value in reversed(found)})

    profiler = sys.getprofile()
    if profiler and not callable(profiler):  # one written in C, which could not be put back
        return Fragment.get(top, None), variables
    sys.setprofile(note)
    try:
        return Fragment.get(top, None), variables
    finally:
        sys.setprofile(profiler)


def _values(name: str, held: object) -> Iterator[tuple[str, Value]]:
    if isinstance(held, Value | ValueCastable):
        yield name, Value.cast(held)
    elif isinstance(held, list | tuple):
        for index, part in enumerate(held):
            yield from _values(f"{name}{index}", part)
    elif isinstance(held, Counter | Raster | PureInterface):
        for key, part in vars(held).items():
            yield from _values(name if key == "value" else f"{name}_{key}", part)
        if isinstance(held, Counter):
            yield f"{name}_last", held.is_last.operands[1]


class Namespace:
    """Hands out identifiers, each once."""

    def __init__(self, *reserved: str) -> None:
        self._taken = {*KEYWORDS, *reserved}

    def take(self, wanted: str, numbered: bool = False) -> str:
        stem = re.sub(r"[\W_]+", "_", wanted, flags=re.ASCII).strip("_") or "net"
        plain = [] if numbered else [f"{stem}_" if stem in KEYWORDS else stem]
        choices = chain(plain, (f"{stem}_{number}" for number in count(1)))
        name = next(choice for choice in choices if choice not in self._taken)
        self._taken.add(name)
        return name
