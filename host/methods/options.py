"""How a method declares its options, once for its constructor, checks, docstring and flags."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from numbers import Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from eded.golden.config import check_range
from eded.host.runtime.batch import Workers
from eded.host.video.frames import parse_rate


@dataclass(frozen=True)
class Option:
    """`kind` is the annotation, or the first of a union: a type, a Literal or a Sequence of one."""

    name: str
    kind: Any
    default: Any
    help: str
    within: range | tuple[float, float] | None = None  # whole numbers, or an open interval
    shown: str | None = None  # the default in words
    needs: tuple[str, str] | None = None  # an option and its value, without which this one is idle
    flag: bool = True  # whether `eded train` offers it
    saved: bool = True  # whether a model file records it

    @property
    def is_list(self) -> bool:
        return get_origin(self.kind) is Sequence

    @property
    def choices(self) -> tuple[str, ...]:
        single = get_args(self.kind)[0] if self.is_list else self.kind
        return get_args(single) if get_origin(single) is Literal else ()

    def check(self, value: Any) -> None:
        if not isinstance(value, np.ndarray) and value == self.default and self.shown:
            return  # it stands for a value that training chooses
        if isinstance(within := self.within, range):
            check_range(self.name, plain(value), within[0], within[-1], within.step)
        elif wanted := self._unmet(value):
            raise ValueError(f"{self.name} must be {wanted}, not {value!r}")

    def _unmet(self, value: Any) -> str | None:
        if self.within:
            low, high = self.within
            if not (isinstance(value, Real) and low < float(value) < high):
                return f"a number between {low:g} and {high:g}"
        if self.kind is bool and value not in (True, False):
            return f"{self.default!r}, True or False" if self.shown else "True or False"
        if self.choices and not self.is_list and value not in self.choices:
            return f"one of {', '.join(self.choices)}"
        is_list = isinstance(value, Collection) and not isinstance(value, str) and len(value)
        if self.choices and self.is_list and not (is_list and set(value) <= set(self.choices)):
            return f"a list from {', '.join(self.choices)}"
        return None


def option(default: Any, help: str, within: Any = None, **more: Any) -> Any:
    """A field of a method's `Options`. `Option` says what the arguments mean."""
    return field(default=default, metadata={"help": help, "within": within, **more})


def plain(value: Any) -> Any:
    """A parameter grid often holds NumPy's scalars."""
    return value.item() if isinstance(value, np.generic) else value


@dataclass(kw_only=True, eq=False, repr=False)
class CommonOptions:
    rate: Fraction | float | None = option(  # noqa: RUF009
        None, "The model's frames a second.", shown="that of the clips", saved=False
    )
    seed: int = option(0, "Decides every random choice.", range(2**32), flag=False)
    jobs: int | None = option(
        None, "Threads, which never change a result.", shown="one a core", flag=False, saved=False
    )
    verbose: bool = option(False, "Progress bars, on a terminal.", flag=False, saved=False)

    @classmethod
    def declared(cls) -> list[Option]:
        """The method's own options, then those that all share."""
        found = []
        for each in sorted(fields(cls), key=lambda each: hasattr(MirroringOptions, each.name)):
            is_union = get_origin(each.type) in (Union, UnionType)
            kind = get_args(each.type)[0] if is_union else each.type
            found.append(Option(each.name, kind, each.default, **each.metadata))
        return found

    @classmethod
    def from_flags(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The constructor's arguments for the flags that `eded train` was given."""
        return given

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs, self.verbose)

    def check_parameters(self) -> None:
        """Raise the ValueError that `fit` would."""
        for each in self.declared():
            each.check(getattr(self, each.name))
        self._rate()

    def _rate(self) -> Fraction | None:
        return None if self.rate is None else parse_rate(self.rate)


@dataclass(kw_only=True, eq=False, repr=False)
class MirroringOptions(CommonOptions):
    mirror: bool | Literal["auto"] = option(
        "auto", "Train on mirrored clips too.", shown="where the clips show that it helps"
    )
