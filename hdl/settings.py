"""A model as the cores receive it: a word of settings and two streams of bytes."""

import numpy as np
from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.parameters import Parameters
from eded.hdl.hardware import SIZE_SHIFT, Hardware

# Settings may change only in reset, which must then last this many more clocks.
RESET_CLOCKS = 4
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
        "_": 3,
    }
)


def pack_settings(
    config: Config, classes: int, width: int, height: int, hop: int = 0, motion_field: bool = False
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
    }
    return int(SETTINGS.const(fields).as_bits())


def settings_fit(settings: data.View, hardware: Hardware) -> Value:
    """Whether a build can run with these settings."""
    fewest = c.MIN_SIDE // c.SIZE_STEP
    ranges = [
        (settings.columns, fewest, hardware.width // c.SIZE_STEP),
        (settings.rows, fewest, hardware.height // c.SIZE_STEP),
        (settings.prototypes, 1, hardware.prototypes),
        (settings.classes, 2, hardware.classes),
        (settings.stabilise, 0, int(hardware.stabilise)),
    ]
    within = Cat((value >= low) & (value <= high) for value, low, high in ranges)
    return within.all() & settings.min_patch_bits.any()


def prototype_bytes(parameters: Parameters) -> bytes:
    return parameters.prototypes.astype("<u2").tobytes()


def weight_bytes(parameters: Parameters) -> bytes:
    """Each prototype's weights, then each class's bias: the order in which they are used."""
    return np.transpose(parameters.weights).tobytes() + parameters.bias.astype("<i4").tobytes()


class Geometry:
    """Sizes that follow from the settings, each no wider than the build needs."""

    def __init__(self, m: Module, settings: data.View, hardware: Hardware) -> None:
        self._m = m
        self.width = _narrow(settings.columns, hardware.width // c.SIZE_STEP) << SIZE_SHIFT
        self.height = _narrow(settings.rows, hardware.height // c.SIZE_STEP) << SIZE_SHIFT
        self.prototypes = _narrow(settings.prototypes, hardware.prototypes)
        self.classes = _narrow(settings.classes, hardware.classes)

    def fixed(self, value: Value, limit: int) -> Signal:
        """Register a value from 0 to `limit`, to keep its arithmetic off the critical path."""
        signal = Signal(range(limit + 1), reset_less=True)
        self._m.d.sync += signal.eq(value)
        return signal


def _narrow(value: Value, limit: int) -> Value:
    return value[: limit.bit_length()]
