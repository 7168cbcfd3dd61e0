"""Actions with objects, in stills and in video. docs/interaction.md describes it.

The source is Cordelia Schmid's slides "Action recognition in videos II", on three papers by Prest
and others: stills (PAMI 2012), interactions in video, and object detectors from tubes (CVPR 2012).
The slides give no formulas, so the energies and descriptors are this project's. Pretrained networks
stand in for their part-based person detector, GIST and bags of SURF. The object's detector is
learned from the chosen candidates, where the papers' tracker was trained on annotated boxes.
"""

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
    key_rate: float = option(3.0, "Frames a second that the networks see.")
