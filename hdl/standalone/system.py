"""The stand-alone recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from amaranth import Cat, Module, ResetInserter, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import Config, Parameters
from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.hardware import Hardware
from eded.hdl.pipeline import Pipeline
from eded.hdl.settings import pack_settings
from eded.hdl.standalone import flash
from eded.hdl.standalone.feed import Feed
from eded.hdl.standalone.labels import Labels
from eded.hdl.standalone.state import State

PULSE_SECONDS = 0.02  # events are at least a step apart, which is longer


@dataclass(frozen=True, eq=False)
class Baked:
    """A model, as a build holds it."""

    config: Config
    parameters: Parameters
    names: Sequence[str]
    rate: Fraction

    @property
    def actions(self) -> list[int]:
        """The classes that can be events."""
        return [label for label in range(len(self.names)) if label != self.parameters.rule.none]


class Standalone(wiring.Component):
    """Finds the events in a camera's video. The camera's XCLK must be this core's clock.

    A torn frame, an overrun or a silent camera clears `number` and starts a new stream, so that
    no event is ever made from video with a hole in it.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    model: What is baked in.
    clock_mhz: The clock.
    from_flash: Whether the model is read from the flash at power-up.

    Ports
    -----
    camera, flash: Their pins. There is a `flash` only with `from_flash`.
    o, number, pulses: The events, as `Labels` shows them, with a pulse for each of `actions`.
    state, request: The state, and a request to send it on `o`.
    """

    def __init__(
        self, hardware: Hardware, model: Baked, clock_mhz: float, from_flash: bool
    ) -> None:
        if hardware.lanes != 1:
            raise ValueError("a camera gives one pixel at a time, so the speed must be 1 or 2")
        self.model, self.from_flash = model, from_flash
        self.feed = Feed(Scaling.within(model.config), clock_mhz, model.rate)
        self.pipeline = Pipeline(hardware, None if from_flash else model.parameters, live=True)
        self.labels = Labels(model.names, round(PULSE_SECONDS * clock_mhz * 1e6))
        members = {
            "camera": self.feed.signature.members["camera"],
            "o": Out(streams.BYTES),
            "number": Out(range(len(model.names) + 1)),
            "pulses": Out(len(model.actions)),
            "state": Out(State),
            "request": In(1),
        }
        if from_flash:
            members["flash"] = Out(wiring.Signature(flash.PINS))
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        model, pipeline, scaling = self.model, self.pipeline, self.feed.scaling
        m.submodules.feed = feed = self.feed
        m.submodules.labels = labels = self.labels
        m.d.comb += self.state.eq(feed.state)
        loaded, loading = self._load(m)
        m.submodules.pipeline = ResetInserter(~feed.running & ~loading)(pipeline)

        shape = len(model.names), scaling.width, scaling.height
        settings = pack_settings(model.config, *shape, model.parameters.rule.hop, stream=True)
        m.d.comb += [
            pipeline.settings.eq(settings),
            feed.enable.eq(loaded),
            labels.clear.eq(~feed.running),
            labels.request.eq(self.request),
            labels.state.eq(self.state),
            self.number.eq(labels.number),
            self.pulses.eq(Cat(labels.pulses[label] for label in model.actions)),
        ]
        wiring.connect(m, feed.camera, wiring.flipped(self.camera))
        wiring.connect(m, feed.o, pipeline.i)
        wiring.connect(m, pipeline.o, labels.i)
        wiring.connect(m, labels.o, wiring.flipped(self.o))
        return m

    def _load(self, m: Module) -> tuple[Value, Value]:
        """Whether the model is in place, and whether it is on its way."""
        if not self.from_flash:
            return Value.cast(1), Value.cast(0)
        m.submodules.loader = loader = flash.ModelLoader(self.model.parameters)
        wiring.connect(m, loader.pins, wiring.flipped(self.flash))
        wiring.connect(m, loader.prototypes, self.pipeline.prototypes)
        wiring.connect(m, loader.weights, self.pipeline.weights)
        with m.If(loader.bad):
            m.d.comb += self.state.eq(State.BAD_MODEL)
        return loader.good, loader.pins.cs
