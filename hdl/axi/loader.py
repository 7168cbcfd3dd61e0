"""A model as words, and the core that hands those words to the pipeline."""

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.parameters import Parameters
from eded.hdl import streams
from eded.hdl.axi.registers import WORD_BYTES
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, Raster, taken
from eded.hdl.settings import (
    NUMBER_BYTES,
    RULE_BYTES,
    SETTINGS,
    STATE_NUMBERS,
    Geometry,
    prototype_bytes,
    weight_bytes,
)


def model_words(parameters: Parameters) -> np.ndarray:
    content = prototype_bytes(parameters) + weight_bytes(parameters)
    return np.frombuffer(content + bytes(-len(content) % WORD_BYTES), "<u4")


class Loader(wiring.Component):
    """Counts a model's bytes, so that it is known to be `whole`. It drops any after those.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: The model, a word a beat.
    settings: In. They give the model's size.
    prototypes, weights: Out. The model's two streams of bytes.
    whole: Out, once every byte has come.
    """

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        super().__init__(
            {
                "i": In(stream.Signature(8 * WORD_BYTES)),
                "settings": In(SETTINGS),
                "prototypes": Out(streams.BYTES),
                "weights": Out(streams.BYTES),
                "whole": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, sizes = self.hardware, Geometry(m, self.settings, self.hardware)
        byte, moved = Counter(m, WORD_BYTES - 1), Signal()
        with m.If(moved):
            byte.step()
            m.d.comb += self.i.ready.eq(byte.is_last)

        def counter(name: str, more: int = 0) -> Counter:
            limit = getattr(hardware, name) + more - 1
            return Counter(m, sizes.fixed(getattr(sizes, name) + more - 1, limit), limit)

        def send(port: stream.Interface, place: Counter | Raster, then: str) -> None:
            m.d.comb += [
                port.valid.eq(self.i.valid),
                port.p.eq(self.i.p.word_select(byte.value, 8)),
                moved.eq(taken(port)),
            ]
            with m.If(moved):
                place.step()
                with m.If(place.is_last):
                    m.next = then

        prototypes = Raster(m, Counter(m, c.PATCH_BITS // 8 - 1), counter("prototypes"))
        states = Counter(m, sizes.last_state, hardware.states - 1)
        weights = Raster(m, counter("prototypes", STATE_NUMBERS * NUMBER_BYTES), states)
        classes, rule = counter("classes"), Counter(m, RULE_BYTES - 1)
        with m.FSM():
            with m.State("PROTOTYPES"):
                send(self.prototypes, prototypes, "WEIGHTS")
            with m.State("WEIGHTS"):
                send(self.weights, weights, "OPPOSITE")
            with m.State("OPPOSITE"):
                send(self.weights, classes, "RULE")
                with m.If(moved & ~classes.is_last):
                    m.next = "WEIGHTS"
            with m.State("RULE"):
                send(self.weights, rule, "WHOLE")
            with m.State("WHOLE"):
                m.d.comb += [self.whole.eq(1), self.i.ready.eq(1)]
        return m
