"""The default method, which the hardware runs. docs/algorithm.md and docs/training.md tell how."""

import math
from dataclasses import dataclass

from eded.golden import DEFAULT
from eded.golden.config import Background
from eded.host.backends import DEFAULT_BACKEND
from eded.host.methods.options import MirroringOptions, option

SENSITIVITY = ("edge_threshold", "change_threshold", "min_patch_bits")  # training may halve these

_FAINT = "{}, or half for faint actions".format


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    """Those up to `portrait` are the fields of `Config`, which checks them."""

    width: int = option(DEFAULT.width, "Largest working width.")
    height: int = option(DEFAULT.height, "Largest working height.")
    prototypes: int = option(DEFAULT.prototypes, "Patches to learn.")
    background: Background = option(DEFAULT.background, "How still edges go.")
    stabilise: bool = option(DEFAULT.stabilise, "Remove the camera's motion.")
    edge_threshold: int | None = option(
        None, "Least strength of an edge.", shown=_FAINT(DEFAULT.edge_threshold)
    )
    change_threshold: int | None = option(
        None, "Least change of a moving pixel.", shown=_FAINT(DEFAULT.change_threshold)
    )
    min_patch_bits: int | None = option(
        None, "Least motion in a patch.", shown=_FAINT(DEFAULT.min_patch_bits)
    )
    states: int = option(DEFAULT.states, "Phases of an action, which must come in order.")
    adapt: bool = option(DEFAULT.adapt, "Lower the thresholds in dim or flat pictures.")
    deflicker: bool = option(DEFAULT.deflicker, "Remove flicker and rolling bands.")
    row_gain: bool = option(DEFAULT.row_gain, "Expect each row to have its own gain.", flag=False)
    portrait: bool = option(DEFAULT.portrait, "Turn the size for upright video.", flag=False)
    false_alarms_per_hour: float = option(
        1.0, "How many events may come when nobody makes a gesture.", (0, math.inf)
    )
    augment: bool = option(True, "Train on resized, retimed, turned and shaken copies too.")
    backend: str = option(DEFAULT_BACKEND, "What predictions run on.", flag=False, saved=False)
