"""A model of format 1 never learned to reject noise, so the host's motion gate does it.

Other models pass unchecked, and are spared the time that the gate takes to import.
"""

from collections.abc import Sequence

import numpy as np

from eded.golden import Result
from eded.host.backends import Backend
from eded.host.model import Model
from eded.host.video import Clip


def run_checked(model: Model, backend: Backend, clip: Clip) -> tuple[Result, bool]:
    """A clip's result, and False if the check took it for noise."""
    if model.rejects_noise:
        return backend.run(model.frames(clip)), True
    from eded.host.features.gate import MotionCheck, takes_any_motion

    check = MotionCheck(model.config)
    result = backend.run(check.through(model.frames(clip)))
    return result, check.moved or takes_any_motion(model.config)


def is_noise(model: Model, codes: Sequence[np.ndarray]) -> bool:
    """The same check for an event, from the cell codes of its steps."""
    if model.rejects_noise:
        return False
    from eded.host.features.gate import Coherence, is_mostly_motion

    return not is_mostly_motion(Coherence().measure(np.concatenate(codes)))
