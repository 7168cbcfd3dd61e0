"""The pipeline with no link in front, to measure the rate of the cores themselves."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from amaranth import Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.errors import EdedError
from eded.golden import Config, Parameters, Result
from eded.hdl import streams
from eded.hdl.hardware import Hardware
from eded.hdl.pipeline import Pipeline
from eded.hdl.plumbing import shifted_in
from eded.hdl.settings import RESET_CLOCKS, SETTINGS, pack_settings, prototype_bytes, weight_bytes
from eded.sim.simulator import Simulator

_WORD_BITS = 64
_FINAL_BIT = streams.RESULTS.members["payload"].shape["final"].offset


class _Word(IntEnum):
    SETTINGS = 0
    RESET = 1
    PROTOTYPES = 2
    WEIGHTS = 3
    PIXELS = 4
    END = 5


class _Direct(wiring.Component):
    def __init__(self, hardware: Hardware) -> None:
        self.pipeline = Pipeline(hardware)
        words = streams.of(data=_WORD_BITS, kind=_Word)
        super().__init__({"i": In(words), "o": Out(streams.RESULTS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipeline, word, settings = self.pipeline, self.i.p, Signal(SETTINGS)
        is_a = {kind: self.i.valid & (word.kind == kind) for kind in _Word}
        m.submodules.pipeline = ResetInserter(is_a[_Word.SETTINGS] | is_a[_Word.RESET])(pipeline)
        with m.If(is_a[_Word.SETTINGS]):
            m.d.sync += settings.eq(shifted_in(settings, word.data[:8]))
        m.d.comb += [
            pipeline.settings.eq(settings),
            pipeline.prototypes.valid.eq(is_a[_Word.PROTOTYPES]),
            pipeline.prototypes.p.eq(word.data),
            pipeline.weights.valid.eq(is_a[_Word.WEIGHTS]),
            pipeline.weights.p.eq(word.data),
            pipeline.i.valid.eq(is_a[_Word.PIXELS] | is_a[_Word.END]),
            pipeline.i.p.pixels.eq(word.data),
            pipeline.i.p.end.eq(word.kind == _Word.END),
            self.i.ready.eq(pipeline.i.ready | (word.kind < _Word.PIXELS)),
        ]
        wiring.connect(m, pipeline.o, wiring.flipped(self.o))
        return m


class DirectPipeline:
    def __init__(self, hardware: Hardware, config: Config, parameters: Parameters) -> None:
        self._config, self._classes = config, len(parameters.bias)
        self._hop = parameters.rule.clip_hop
        self._simulator = Simulator(
            f"Direct({hardware})", lambda: _Direct(hardware), hardware, tapping=False
        )
        self._configure(hardware.width, hardware.height)
        self._send(_Word.PROTOTYPES, np.frombuffer(prototype_bytes(parameters), np.uint8))
        self._send(_Word.WEIGHTS, np.frombuffer(weight_bytes(parameters), np.uint8))

    def run(self, frames: Iterable[np.ndarray]) -> tuple[Result, int]:
        """A clip's result, and the clocks from its first pixel to its label."""
        clip, simulator = np.array(list(frames)), self._simulator
        self._configure(clip.shape[2], clip.shape[1])
        start = simulator.clocks
        self._send(_Word.PIXELS, clip.ravel().view(f"<u{simulator.hardware.lanes}"))
        self._send(_Word.END, np.zeros(1))
        words = np.empty(0, np.uint64)
        while not len(words) or not words[-1] >> _FINAL_BIT:
            if not len(more := simulator.receive()):
                raise EdedError("the simulated hardware gave no result")
            words = np.concatenate([words, more])
        hops = words.astype(np.int32).reshape(-1, self._config.prototypes + self._classes + 1)
        result = streams.clip_result(streams.unpack_result(hop, self._classes) for hop in hops)
        return result, simulator.clocks - start

    def _configure(self, width: int, height: int) -> None:
        settings = pack_settings(self._config, self._classes, width, height, self._hop)
        self._send(_Word.SETTINGS, np.array(list(settings.to_bytes(SETTINGS.size // 8, "little"))))
        self._send(_Word.RESET, np.zeros(RESET_CLOCKS))

    def _send(self, kind: _Word, data: np.ndarray) -> None:
        self._simulator.send(data, kind)
