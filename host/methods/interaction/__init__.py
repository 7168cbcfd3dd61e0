"""Actions with objects, in stills and in video. docs/interaction.md describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from eded.host.methods.options import CommonOptions, option

CueName = Literal["scene", "pose", "object", "relation", "interaction", "track"]


@dataclass(kw_only=True, eq=False, repr=False)
class Options(CommonOptions):
    cues: Sequence[CueName] = option(get_args(CueName), "The cues that vote.")
    candidates: Literal["regions", "tubes", "windows", "both"] = option(
        "regions", "What a training clip's object is chosen from."
    )
    key_rate: float = option(3.0, "Person detections a second.")
