"""Starts, stops and loads."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eded.golden.scaler import Scaling
from eded.hdl.axi.registers import REGISTERS
from eded.hdl.hardware import SIZE_SHIFT, Hardware
from eded.hdl.plumbing import Counter
from eded.hdl.settings import RESET_CLOCKS, SETTINGS, settings_fit

SETTING_REGISTERS = ("size", "mode", "model", "tuning", "hop")


class Control(wiring.Component):
    """Applies the setting registers at a start or a load, if they fit.

    The pipeline is in reset unless `working`, which is low for long enough after any change.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    baked_settings: The packed settings that hold from reset.
    scaling: If there is one, no size fits but the one that it gives.

    Ports
    -----
    command, and each setting register: In. Their contents.
    faulty, loaded: In. The video had a fault; the model is whole.
    settings: Out. What the pipeline runs with.
    seek: Out. The video may be in mid-frame: it is live, or nothing has started it since reset.
    status: Out. The content of STATUS.
    working, settling, refused: Out. The pipeline runs; a change is under way; one did not fit.
    """

    def __init__(
        self, hardware: Hardware, baked_settings: int, scaling: Scaling | None = None
    ) -> None:
        self.hardware, self.scaling = hardware, scaling
        super().__init__(
            {
                **{name: In(REGISTERS[name].layout) for name in ("command", *SETTING_REGISTERS)},
                "faulty": In(1),
                "loaded": In(1),
                "settings": Out(SETTINGS, init=SETTINGS.from_bits(baked_settings)),
                "seek": Out(1, init=1),
                "status": Out(REGISTERS["status"].layout),
                "working": Out(1),
                "settling": Out(1),
                "refused": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, status = self.command, self.status
        wanted, fits = self._wanted(m)
        # Reset restores the baked settings but not the baked memories, so this must outlive it.
        overwritten = Signal(reset_less=True)
        running, loading, reloaded, same_shape = Signal(init=1), Signal(), Signal(), Signal()
        live = Signal()
        m.d.sync += same_shape.eq(
            (wanted.prototypes == self.settings.prototypes)
            & (wanted.classes == self.settings.classes)
            & (wanted.last_state == self.settings.last_state)
        )
        m.d.comb += [
            status.has_model.eq(reloaded | ~overwritten),
            status.running.eq(running & status.has_model),
            status.loading.eq(loading),
            self.settling.eq((status.running | loading) & ~self.working),
        ]
        pause = Counter(m, RESET_CLOCKS)
        with m.If(self.settling):
            pause.step()
            m.d.sync += self.working.eq(pause.is_last)

        def become(*, run: Value | int = 0, load: int = 0) -> None:
            pause.restart()
            m.d.sync += [self.working.eq(0), running.eq(run), loading.eq(load)]

        apply = [self.settings.eq(wanted), live.eq(self.mode.live), self.seek.eq(self.mode.live)]
        with m.If(command.stop):
            become()
        with m.Elif(command.load & fits):
            become(load=1)
            m.d.sync += [*apply, overwritten.eq(1), reloaded.eq(0)]
        with m.Elif(command.start & fits & same_shape & status.has_model):
            become(run=1)
            m.d.sync += apply
        with m.Elif(command.load | command.start):
            become()
            m.d.comb += self.refused.eq(1)
        with m.Elif(self.faulty):
            become(run=live)
        with m.Elif(loading & self.working & self.loaded):
            become()
            m.d.sync += reloaded.eq(1)
        return m

    def _wanted(self, m: Module) -> tuple[data.View, Value]:
        """The registers as a word of settings, and a clock later whether the build can run it."""
        wanted, fits = Signal(SETTINGS), Signal()
        m.d.comb += [
            wanted.columns.eq(self.size.width >> SIZE_SHIFT),
            wanted.rows.eq(self.size.height >> SIZE_SHIFT),
            wanted.stream.eq(self.mode.stream.any()),
            wanted.hop.eq(Mux(self.hop.whole_clips & ~wanted.stream, 0, self.hop.steps)),
            wanted.prototypes.eq(self.model.prototypes),
            wanted.classes.eq(self.model.classes),
            wanted.last_state.eq(self.model.states - 1),
            *(wanted[name].eq(self.tuning[name]) for name in self.tuning.shape().members),
        ]
        s = self.scaling
        m.d.sync += fits.eq(
            settings_fit(wanted, self.hardware)
            & ((self.size.width == s.width) & (self.size.height == s.height) if s else 1)
            & self.hop.steps.any()
            & (self.model.states == wanted.last_state + 1)
            & (self.size.width == wanted.columns.shift_left(SIZE_SHIFT))
            & (self.size.height == wanted.rows.shift_left(SIZE_SHIFT))
        )
        return wanted, fits
