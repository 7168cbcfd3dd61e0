"""Whether an action is so small, like the tap of a finger, that it needs lower thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from eded.golden import Config
from eded.golden import config as c
from eded.host.cpu.patches import patch_bits
from eded.host.dataset.labels import Label, is_none
from eded.host.features.prepared import PreparedClip

_SHARE = 0.25  # of a class's clips


def too_faint(
    clips: Sequence[PreparedClip],
    classes: Sequence[Label],
    targets: np.ndarray,
    usual: Config,
    finer: Config,
    rate: Fraction,
) -> bool:
    """True if many clips of some action fill patches only with `finer`, and are not noise."""
    # With the usual size of patch, since a smaller one would waive the check for noise.
    checked = replace(finer, min_patch_bits=usual.min_patch_bits)

    def is_faint(clip: PreparedClip, config: Config) -> bool:
        fullest = patch_bits(clip.steps(config, rate)).max(axis=(1, 2), initial=0)
        return int(np.sum(fullest >= config.min_patch_bits)) < min(c.PATCH_STEPS, len(fullest))

    def gains(clip: PreparedClip) -> bool:
        return is_faint(clip, usual) and not is_faint(clip, finer)

    actions = (
        [clips[index] for index in np.flatnonzero(targets == target).tolist()]
        for target, label in enumerate(classes)
        if not is_none(label)
    )
    return usual != finer and any(
        np.mean(list(map(gains, members))) >= _SHARE
        and any(x.moves(checked, rate) for x in members)
        for members in actions
    )
