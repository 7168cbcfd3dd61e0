"""Brings each stage's output out of a design, for comparison with the golden model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from amaranth import Module, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from eded.golden import config as c
from eded.hdl.hardware import Hardware
from eded.hdl.pipeline import Pipeline
from eded.hdl.plumbing import taken
from eded.hdl.streams import POSITION_BITS


class Tap(NamedTuple):
    core: str
    field: str
    element_bits: int
    elements: Callable[[Hardware], int]  # a word


def _lanes(hardware: Hardware) -> int:
    return min(hardware.lanes, c.CELL)


_WORDS = 2  # for each tap; a beat of eight lanes is given as two of four

# By the golden model's names for the stages, in their order.
TAPS = {
    "aligned": Tap("deflicker", "before", c.PIXEL_BITS, _lanes),
    "edges": Tap("background", "before", c.EDGE_BITS, _lanes),
    "kept": Tap("background", "kept", c.EDGE_BITS, _lanes),
    "codes": Tap("motion", "code", c.CODE_BITS, lambda _: 1),
    "pooled": Tap("max_filter", "code", c.CODE_BITS, lambda _: 1),
    "patches": Tap("patches", "codes", c.CODE_BITS, lambda _: POSITION_BITS // c.CODE_BITS),
}


def unpack(words: np.ndarray, stage: str, hardware: Hardware) -> np.ndarray:
    """A tap's beats as the flattened output of the golden stage."""
    tap = TAPS[stage]
    shifts = np.arange(tap.elements(hardware), dtype=np.uint64) * tap.element_bits
    return (words[:, None] >> shifts & (1 << tap.element_bits) - 1).astype(np.uint16).ravel()


class Tapped(wiring.Component):
    """A design with streams `i` and `o` and a `pipeline` inside. Bit 63 marks a tap's word."""

    def __init__(self, design: wiring.Component) -> None:
        self.design = design
        members = design.signature.members
        taps = Out(64 * _WORDS * len(TAPS))
        super().__init__({"i": members["i"], "o": members["o"], "taps": taps})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.design = self.design
        wiring.connect(m, wiring.flipped(self.i), self.design.i)
        wiring.connect(m, self.design.o, wiring.flipped(self.o))
        pipeline: Pipeline = self.design.pipeline
        for index, tap in enumerate(TAPS.values()):
            port: stream.Interface = getattr(pipeline, tap.core).o
            beat = Value.cast(port.p[tap.field])
            bits = tap.element_bits * tap.elements(pipeline.hardware)
            for part in range(len(beat) // bits):
                word = self.taps.word_select(_WORDS * index + part, 64)
                is_padding = port.p.padded if not part and "padded" in port.p.shape().members else 0
                m.d.comb += word[:63].eq(beat.word_select(part, bits))
                m.d.comb += word[63].eq(taken(port) & ~(port.p.end | is_padding))
        return m
