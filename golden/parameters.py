"""What training hands to the pipeline."""

from dataclasses import dataclass

import numpy as np

from eded.golden import config as c
from eded.golden.patches import PATCH_SHAPE

LOWEST_SCORE = -(1 << c.SCORE_BITS - 1)


@dataclass(frozen=True)
class Rule:
    """When scores become a label or an event. Times are in hops.

    hop: the steps whose matches are taken together.
    whole_clips: a clip is a single hop, however long.
    label_threshold, event_threshold: the least score of a clip's label, and of an event.
    leak: what a stream's scores lose in each hop with motion.
    rest: an action has ended when its score has not risen for this long.
    gap: stillness for this long ends an action, and lets the same action count again.
    pause: for this long after an action, its repeat and its opposite are not events.
    turn: this much stillness beyond the gap lets its opposite count too.
    none: the class that stands for no action, if there is one.
    opposites: for each class, the one that its return stroke looks like, or else itself.
    """

    hop: int = 1
    whole_clips: bool = True
    label_threshold: int = LOWEST_SCORE
    event_threshold: int = 0
    leak: int = 128
    rest: int = 2
    gap: int = 8
    pause: int = 32
    none: int | None = None
    opposites: tuple[int, ...] = ()
    turn: int = 0

    def __post_init__(self) -> None:
        for name in ("hop", "rest", "gap", "pause"):
            c.check_range(name, getattr(self, name), 1, c.MAX_HOPS)
        for name in ("label_threshold", "event_threshold"):
            value = getattr(self, name)
            c.check_range(name, value, LOWEST_SCORE, -LOWEST_SCORE - 1, c.THRESHOLD_STEP)
        c.check_range("turn", self.turn, 0, c.MAX_HOPS - self.gap)
        c.check_range("leak", self.leak, 0, c.MAX_LEAK)
        if not isinstance(self.whole_clips, bool):
            raise ValueError(f"whole_clips must be True or False, not {self.whole_clips!r}")

    @property
    def clip_hop(self) -> int:
        return 0 if self.whole_clips else self.hop

    def opposite(self, label: int) -> int:
        return self.opposites[label] if self.opposites else label


@dataclass(frozen=True, eq=False)
class Parameters:
    """Everything that is learned."""

    prototypes: np.ndarray  # uint16 [prototype, y, x, step]
    weights: np.ndarray  # int8 [class, state, prototype]
    bias: np.ndarray  # int32 [class, state]
    rule: Rule = Rule()

    def __post_init__(self) -> None:
        if self.bias.ndim != 2:
            raise ValueError("bias must have a row for each class, and a column for each state")
        count, (classes, states) = self.prototypes.size // c.PATCH_CODES, self.bias.shape
        c.check_range("the number of prototypes", count, 1, c.MAX_PROTOTYPES)
        c.check_range("the number of classes", classes, 2, c.MAX_CLASSES)
        c.check_range("the number of states", states, 1, c.MAX_STATES)
        for name, dtype, shape in [
            ("prototypes", "uint16", (count, *PATCH_SHAPE)),
            ("weights", "int8", (classes, states, count)),
            ("bias", "int32", (classes, states)),
        ]:
            array = getattr(self, name)
            if array.dtype != dtype or array.shape != shape:
                raise ValueError(f"{name} must be {dtype} {shape}, not {array.dtype} {array.shape}")
        # A score adds up one term for each state, and must stay inside SCORE_BITS.
        c.check_range("prototypes times states", count * states, 1, c.MAX_PROTOTYPES)
        if abs(self.bias.astype(np.int64)).sum(axis=1).max() > c.MAX_BIAS:
            raise ValueError(f"the sizes of a class's biases must add up to at most {c.MAX_BIAS}")
        if len(self.rule.opposites) not in (0, classes):
            raise ValueError("opposites must have an entry for each class")
        for label in (*self.rule.opposites, 0 if self.rule.none is None else self.rule.none):
            c.check_range("a class in the rule", label, 0, classes - 1)
