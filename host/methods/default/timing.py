"""The event rule's times, from how long the user's actions take."""

from collections.abc import Sequence

import numpy as np

from eded.golden import Rule
from eded.golden import config as c
from eded.host.methods.default.examples import Motion

_REST = 0.22  # seconds
_GAP = (0.8, 1.5)  # seconds, the least and the most
_TURN = 1.6  # seconds for which a hand may rest before its return stroke
_USUAL = 0.75  # the quantile of the clips that the times allow for
_PAUSE = 2  # lengths of an action
_GAPS_A_PAUSE = 3  # an endless action is found again this often, and must stay one event
_FORGETTING = 4.0  # nats in the length of an action
_BRIEFEST = 2.0  # seconds; a short action done slowly must not be forgotten halfway


def timed_rule(actions: Sequence[Motion], none: np.ndarray, steps_a_second: float) -> Rule:
    """`none` flags the classes that stand for no action."""
    length = float(np.quantile([len(motion) for motion in actions], _USUAL))
    held = np.quantile([np.diff(motion.times).max(initial=1) for motion in actions], _USUAL)
    gap = np.clip(held + 1, *np.multiply(_GAP, steps_a_second))

    turn, remembered = _TURN * steps_a_second, max(length, _BRIEFEST * steps_a_second)
    return Rule(
        whole_clips=False,
        leak=min(round(_FORGETTING * c.NAT / remembered), c.MAX_LEAK),
        rest=_hops(_REST * steps_a_second),
        gap=_hops(gap),
        pause=_hops(max(_PAUSE * length, turn + length, _GAPS_A_PAUSE * gap)),
        turn=max(0, _hops(turn) - _hops(gap)),
        none=int(none.argmax()) if none.any() else None,
    )


def _hops(steps: float) -> int:
    return int(np.clip(round(steps), 1, c.MAX_HOPS))
