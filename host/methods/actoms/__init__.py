"""The Actom Sequence Model. docs/actoms.md describes it."""

import os
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from eded.golden.config import DEFAULT, Config
from eded.host.methods.options import MirroringOptions, option

Kind = Literal["actoms", "bag", "thirds"]

_FRONT_END = {field.name for field in fields(Config)} - {"prototypes", "states"}


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    features: Any = option(None, "An extractor of `Features`, or None for patches.", flag=False)
    words: int = option(1024, "The size of a codebook.", range(2, 4097, 2))
    layout: Kind = option("actoms", "Actoms, or a plain or three-part bag of features.")
    actom_count: int | None = option(
        None, "The actoms in an action.", shown="4, or as many as --actoms marks"
    )
    overlap: float = option(0.75, "How much neighbouring actoms share, from 0 to 1.")
    peakyness: float = option(0.75, "How far weights fall from an actom's centre, under 1.")
    actoms: os.PathLike | str | None = option(
        None, "A CSV of actom times.", shown="estimated from the clips"
    )
    threshold: float = option(0.2, "The least probability of an event.", flag=False)

    @classmethod
    def from_flags(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The default method's flags set the front end of the patches."""
        from eded.host.features.patches import PatchFeatures

        if "features" in given:
            raise ValueError("--method actoms has no --features")
        config = replace(DEFAULT, **{name: given[name] for name in given.keys() & _FRONT_END})
        rest = {name: given[name] for name in given.keys() - _FRONT_END}
        return rest | {"features": PatchFeatures(config)}
