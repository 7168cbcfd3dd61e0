"""A model as the cores receive it: a word of settings and two streams of bytes."""

import numpy as np
from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.parameters import Parameters, Rule
from eded.hdl.hardware import SIZE_SHIFT, Hardware

# Settings may change only in reset, which must then last this many more clocks.
RESET_CLOCKS = 4
# From bit 0 up. A START packet holds this word, low byte first.
SETTINGS = data.StructLayout(
    {
        "columns": 8,  # frame width / 8
        "rows": 8,  # frame height / 8
        "prototypes": 16,
        "classes": 8,
        "edge_threshold": 8,
        "change_threshold": 8,
        "min_patch_bits": 8,
        "hop": 8,  # if not 0, there is also a result after every this many steps
        "ded": 1,
        "stabilise": 1,
        "motion_field": 1,  # the results are rows of cell codes
        "adapt": 1,
        "deflicker": 1,
        "stream": 1,  # labels are events
        "last_state": range(c.MAX_STATES),  # states − 1
        "row_gain": 1,
        "_": 7,
    }
)
NUMBER_BYTES = c.SCORE_BITS // 8
STATE_NUMBERS = 3  # after a state's weights
RULE_BYTES = 3 * NUMBER_BYTES + 4  # after the last class
NO_ACTION = c.MAX_CLASSES  # in place of a class's opposite
# No score comes near this, and within it a threshold can be negated and have a leak added.
_FARTHEST_THRESHOLD = (1 << c.SCORE_BITS - 1) - 1 - c.MAX_LEAK


def pack_settings(
    config: Config,
    classes: int,
    width: int,
    height: int,
    hop: int = 0,
    motion_field: bool = False,
    stream: bool = False,
) -> int:
    """The SETTINGS word for frames of this size."""
    fields = {
        "columns": width // c.SIZE_STEP,
        "rows": height // c.SIZE_STEP,
        "prototypes": config.prototypes,
        "classes": classes,
        "edge_threshold": config.edge_threshold,
        "change_threshold": config.change_threshold,
        "min_patch_bits": config.min_patch_bits,
        "hop": hop,
        "ded": config.background == "ded",
        "stabilise": config.stabilise,
        "motion_field": motion_field,
        "adapt": config.adapt,
        "deflicker": config.deflicker,
        "row_gain": config.row_gain,
        "stream": stream,
        "last_state": config.states - 1,
    }
    return int(SETTINGS.const(fields).as_bits())


def settings_fit(settings: data.View, hardware: Hardware) -> Value:
    """Whether a build can run with these settings."""
    fewest = c.MIN_SIDE // c.SIZE_STEP
    ranges = [
        (settings.columns, fewest, hardware.widest // c.SIZE_STEP),
        (settings.rows, fewest, hardware.tallest // c.SIZE_STEP),
        (settings.prototypes, 1, hardware.prototypes),
        (settings.classes, 2, hardware.classes),
        (settings.last_state, 0, hardware.states - 1),
        (settings.stabilise, 0, int(hardware.stabilise)),
    ]
    within = Cat((value >= low) & (value <= high) for value, low, high in ranges)
    shorter = min(hardware.width, hardware.height) // c.SIZE_STEP
    one_side_short = (settings.columns <= shorter) | (settings.rows <= shorter)
    return within.all() & one_side_short & settings.min_patch_bits.any()


def prototype_bytes(parameters: Parameters) -> bytes:
    return parameters.prototypes.astype("<u2").tobytes()


def weight_bytes(parameters: Parameters) -> bytes:
    """The weights and the rule, in the order in which the classifier uses them in each hop.

    Each state of a class has a signed byte a prototype, and three signed 32-bit numbers: the bias,
    the leak and minus the leak. After its states a class has a byte, for its opposite or NO_ACTION.
    Last come three numbers (minus the label threshold, minus the event threshold, and the event
    threshold plus the leak) and a byte for each of `rule_times`.
    """
    rule, parts = parameters.rule, []

    def numbers(*values: int) -> bytes:
        return np.array(values, "<i4").tobytes()

    for label, states in enumerate(parameters.weights):
        for weights, bias in zip(states, parameters.bias[label], strict=True):
            parts += [weights.tobytes(), numbers(bias, rule.leak, -rule.leak)]
        parts.append(bytes([NO_ACTION if label == rule.none else rule.opposite(label)]))
    for_label, for_event = (
        max(-_FARTHEST_THRESHOLD, min(threshold, _FARTHEST_THRESHOLD))
        for threshold in (rule.label_threshold, rule.event_threshold)
    )
    parts.append(numbers(-for_label, -for_event, for_event + rule.leak))
    return b"".join(parts) + bytes(rule_times(rule))


def rule_times(rule: Rule) -> list[int]:
    return [rule.rest, rule.gap, rule.gap + rule.turn, rule.pause]


def weight_count(prototypes: int, states: int, classes: int) -> int:
    """The length of `weight_bytes`."""
    return classes * (states * (prototypes + STATE_NUMBERS * NUMBER_BYTES) + 1) + RULE_BYTES


class Geometry:
    """Sizes that follow from the settings, each no wider than the build needs."""

    def __init__(self, m: Module, settings: data.View, hardware: Hardware) -> None:
        self._m = m
        self.width = _narrow(settings.columns, hardware.widest // c.SIZE_STEP) << SIZE_SHIFT
        self.height = _narrow(settings.rows, hardware.tallest // c.SIZE_STEP) << SIZE_SHIFT
        self.prototypes = _narrow(settings.prototypes, hardware.prototypes)
        self.classes = _narrow(settings.classes, hardware.classes)
        self.last_state = _narrow(settings.last_state, hardware.states - 1)

    def fixed(self, value: Value, limit: int) -> Signal:
        """Register a value from 0 to `limit`, to keep its arithmetic off the critical path."""
        signal = Signal(range(limit + 1), reset_less=True)
        self._m.d.sync += signal.eq(value)
        return signal


def _narrow(value: Value, limit: int) -> Value:
    return value[: limit.bit_length()]
