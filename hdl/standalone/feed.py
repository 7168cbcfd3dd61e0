"""Turns a camera into runs of whole, consecutive, scaled frames."""

from fractions import Fraction

from amaranth import ClockDomain, DomainRenamer, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.plumbing import taken
from eded.hdl.standalone import ov7670
from eded.hdl.standalone.dvp import Capture
from eded.hdl.standalone.scaler import SCALED, Scaler
from eded.hdl.standalone.state import State

PINS = {
    "pclk": In(1),
    "href": In(1),
    "vsync": In(1),
    "data": In(8),
    "scl": Out(1, init=1),
    "sda_oe": Out(1),  # pulls the line down
    "sda_i": In(1, init=1),
}
_QUEUE = 16  # only crosses clocks: the pipeline has its own room for its slow stages
_SILENT_FRAMES = 4  # after at least this many without a pixel, the camera is set up blind


class Feed(wiring.Component):
    """`running` falls at a torn frame, an overrun or a gap, before the frame at fault is complete.

    A camera that has lost power sends frames of the right size with the bytes in another order.
    So at first, and after each fault, it is set up once it has been heard from. It is not believed
    until its identity and its byte order have been read back.

    Parameters
    ----------
    scaling: From the camera's picture to the model's size.
    clock_mhz: The clock, which is also the camera's.
    rate: The model's frames a second.

    Ports
    -----
    camera: Its pins.
    enable: In. Once up, it must stay up.
    o: Pixels at the model's size.
    running: Out, as above.
    state: Out. It is RUNNING from the first whole frame of a run.
    """

    def __init__(self, scaling: Scaling, clock_mhz: float, rate: Fraction) -> None:
        self.scaling, self.clock_mhz = scaling, clock_mhz
        self.frame_clocks = round(clock_mhz * 1e6 / rate)
        self.writes = ov7670.registers(clock_mhz, rate)
        super().__init__(
            {
                "camera": Out(wiring.Signature(PINS)),
                "enable": In(1),  # must stay up
                "o": Out(streams.pixels(1)),
                "running": Out(1),
                "state": Out(State),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pixels, torn = self._capture(m)
        m.submodules.setup = setup = ov7670.Setup(self.clock_mhz, self.writes)
        beat, running, attempted = SCALED(pixels.r_data), self.running, Signal()
        configured = attempted & ~setup.absent & ~setup.unset

        silence = Signal((_SILENT_FRAMES * self.frame_clocks).bit_length() + 1)
        m.d.sync += silence.eq(silence + 1)
        with m.If(pixels.r_rdy | setup.busy):
            m.d.sync += silence.eq(0)
        # Counting up, all of a number's ones first appear together at that number.
        gap = (silence & self.frame_clocks) == self.frame_clocks

        begins = pixels.r_rdy & beat.first & ~torn & ~setup.busy & self.enable
        fails = running & (torn | gap) | silence[-1]
        with m.If(fails):
            m.d.sync += [running.eq(0), attempted.eq(0)]
        with m.Elif(begins):
            m.d.sync += [running.eq(configured), attempted.eq(1)]
        self._report(m, setup, fails, frame_begins=taken(self.o) & beat.first)
        m.d.comb += [
            setup.start.eq(begins & ~configured | silence[-1]),
            self.o.valid.eq(running & pixels.r_rdy),
            self.o.p.pixels.eq(beat.grey),
            pixels.r_en.eq(running & self.o.ready | ~running & ~(begins & configured)),
            self.camera.scl.eq(setup.scl),
            self.camera.sda_oe.eq(setup.sda_low),
            setup.sda.eq(self.camera.sda_i),
        ]
        return m

    def _report(self, m: Module, setup: ov7670.Setup, fails: Value, frame_begins: Value) -> None:
        """A fault stands until it is disproved, so that each new attempt does not hide it."""
        picture, has_begun = Signal(State), Signal()
        with m.If(fails):
            m.d.sync += [picture.eq(State.NO_PICTURE), has_begun.eq(0)]
        with m.Elif(frame_begins & has_begun):
            m.d.sync += picture.eq(State.RUNNING)
        with m.Elif(frame_begins):
            m.d.sync += has_begun.eq(1)
        with m.If(setup.absent):
            m.d.comb += self.state.eq(State.NO_CAMERA)
        with m.Elif(setup.unset):
            m.d.comb += self.state.eq(State.WRONG_BYTE_ORDER)
        with m.Else():
            m.d.comb += self.state.eq(picture)

    def _capture(self, m: Module) -> tuple[AsyncFIFO, Value]:
        """Scaled pixels, and whether the frame is torn, both brought from the camera's clock."""
        m.domains.camera = domain = ClockDomain(reset_less=True, local=True)
        capture, scaler, torn = Capture(), Scaler(self.scaling), Signal()
        m.submodules.capture = DomainRenamer("camera")(capture)
        m.submodules.scaler = DomainRenamer("camera")(scaler)
        m.submodules.pixels = pixels = AsyncFIFO(
            width=SCALED.size, depth=_QUEUE, w_domain="camera", r_domain="sync"
        )
        m.submodules.torn = FFSynchronizer(capture.torn, torn, init=1)
        m.d.comb += [
            domain.clk.eq(self.camera.pclk),
            capture.data.eq(self.camera.data),
            capture.href.eq(self.camera.href),
            capture.vsync.eq(self.camera.vsync),
            scaler.i.eq(capture.o),
            pixels.w_data.eq(scaler.o),
            pixels.w_en.eq(scaler.valid),
            capture.overrun.eq(scaler.valid & ~pixels.w_rdy),
        ]
        return pixels, torn
