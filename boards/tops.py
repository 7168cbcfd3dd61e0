"""Everything on the chip but its PLL and pads, so that a simulation can drive the same pins."""

from fractions import Fraction

from amaranth import ClockDomain, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.hardware import Hardware
from eded.hdl.link import ft232h, uart
from eded.hdl.link.device import Device
from eded.hdl.link.framer import Framer
from eded.hdl.plumbing import Queue, Skid, chain
from eded.hdl.standalone import ov7670
from eded.hdl.standalone.feed import Feed
from eded.hdl.standalone.pictures import Pictures
from eded.hdl.standalone.state import ENQUIRY, State
from eded.hdl.standalone.system import Baked, Standalone

TEXT_BAUD = 115_200
# iCE40 block RAM reads as zero for about 3 µs after configuration.
_POWER_UP_MICROSECONDS = 20
_UART = wiring.Signature({"rx": In(1, init=1), "tx": Out(1, init=1)})
_BLINK_BITS = 24  # at a camera's clock, lit for a third of a second and then dark
_WIRE_SHARE = 0.97  # for pixels; the rest is for headers and the gaps between bytes


class Top(wiring.Component):
    """A member named after a board's resource holds that resource's pins."""

    def __init__(self, clock_mhz: float, **members: wiring.Member) -> None:
        self.clock_mhz = clock_mhz
        super().__init__({"clock": In(1), "locked": In(1), **members})

    def start(self) -> Module:
        """A module that stays in reset until a while after the clock has settled."""
        m = Module()
        m.domains.sync = sync = ClockDomain(local=True)
        locked = Signal()
        waited = Signal(
            round(_POWER_UP_MICROSECONDS * self.clock_mhz).bit_length() + 1, reset_less=True
        )
        m.submodules.lock = FFSynchronizer(self.locked, locked)
        with m.If(~locked):
            m.d.sync += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.sync += waited.eq(waited + 1)
        m.d.comb += [sync.clk.eq(self.clock), sync.rst.eq(~waited[-1])]
        return m


class UartTop(Top):
    """The first LED is lit while a model is loaded and no packet has been damaged."""

    def __init__(self, hardware: Hardware, clock_mhz: float, baud: int, buffer: int) -> None:
        self.device, self.baud = Device(hardware, buffer), baud
        super().__init__(clock_mhz, uart=Out(_UART), leds=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = self.start()
        clocks_per_bit = self.clock_mhz * 1e6 / self.baud
        m.submodules.receiver = receiver = uart.Receiver(clocks_per_bit)
        m.submodules.transmitter = transmitter = uart.Transmitter(clocks_per_bit)
        cores: dict[str, wiring.Component] = {"waiting": Queue(streams.BYTES, self.device.buffer)}
        if not self.device.hardware.grade.frugal:  # block RAM answers too late for a fast parser
            cores["skid"] = Skid(streams.BYTES)
        chain(m, receiver.o, transmitter.i, **cores, device=self.device)
        m.d.comb += [
            receiver.rx.eq(self.uart.rx),
            self.uart.tx.eq(transmitter.tx),
            self.device.lost.eq(receiver.lost),
            self.leds.eq(self.device.running),
        ]
        return m


class FifoTop(Top):
    def __init__(self, hardware: Hardware, clock_mhz: float) -> None:
        self.device = Device(hardware)
        super().__init__(clock_mhz, ft232h=Out(wiring.Signature(ft232h.PINS)), leds=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = self.start()
        m.submodules.usb = usb = ft232h.Ft232h()
        chain(m, usb.o, usb.i, device=self.device)
        wiring.connect(m, usb.pins, wiring.flipped(self.ft232h))
        m.d.comb += self.leds.eq(self.device.running)
        return m


class CameraTop(Top):
    """The LEDs show the last event's class in binary, counted from 1, or else blink the state.

    `pulses` has a bit for each class but `none`. The camera's XCLK is `clock`.
    """

    def __init__(
        self, hardware: Hardware, model: Baked, clock_mhz: float, baud: int, from_flash: bool
    ) -> None:
        self.system, self.baud = Standalone(hardware, model, clock_mhz, from_flash), baud
        members = self.system.signature.members
        super().__init__(
            clock_mhz,
            camera=members["camera"],
            uart=Out(_UART),
            leds=Out(max(len(self.system.number), len(self.system.state))),
            pulses=members["pulses"],
            **({"spi_flash_1x": members["flash"]} if from_flash else {}),
        )

    def elaborate(self, platform: object) -> Module:
        m = self.start()
        m.submodules.system = system = self.system
        clocks_per_bit = self.clock_mhz * 1e6 / self.baud
        m.submodules.receiver = receiver = uart.Receiver(clocks_per_bit)
        m.submodules.transmitter = transmitter = uart.Transmitter(clocks_per_bit)
        wiring.connect(m, system.o, transmitter.i)
        wiring.connect(m, system.camera, wiring.flipped(self.camera))
        if system.from_flash:
            wiring.connect(m, system.flash, wiring.flipped(self.spi_flash_1x))
        m.d.comb += [
            self.uart.tx.eq(transmitter.tx),
            receiver.rx.eq(self.uart.rx),
            receiver.o.ready.eq(1),
            system.request.eq(receiver.o.valid & (receiver.o.p == ENQUIRY)),
            self.leds.eq(Mux(system.number.any(), system.number, _blinking(m, system.state))),
            self.pulses.eq(system.pulses),
        ]
        return m


class PictureTop(Top):
    """Sends what a `CameraTop` would see, as fast as the UART allows. The LEDs blink the state."""

    def __init__(self, scaling: Scaling, clock_mhz: float, baud: int) -> None:
        carried = _WIRE_SHARE * baud / 10 / (scaling.width * scaling.height)
        self.rate, self.baud = int(min(carried, ov7670.fastest(clock_mhz))), baud
        if not self.rate:
            raise ValueError(f"{baud} baud carries less than a frame a second; raise --baud")
        self.feed = Feed(scaling, clock_mhz, Fraction(self.rate))
        self.pictures = Pictures(scaling, self.rate)
        camera = self.feed.signature.members["camera"]
        super().__init__(clock_mhz, camera=camera, uart=Out(_UART), leds=Out(State))

    def elaborate(self, platform: object) -> Module:
        m = self.start()
        m.submodules.feed = feed = self.feed
        m.submodules.transmitter = transmitter = uart.Transmitter(self.clock_mhz * 1e6 / self.baud)
        chain(m, feed.o, transmitter.i, pictures=self.pictures, framer=Framer())
        wiring.connect(m, feed.camera, wiring.flipped(self.camera))
        m.d.comb += [
            feed.enable.eq(1),
            self.pictures.running.eq(feed.running),
            self.pictures.state.eq(feed.state),
            self.uart.tx.eq(transmitter.tx),
            self.leds.eq(_blinking(m, feed.state)),
        ]
        return m


def _blinking(m: Module, state: Value) -> Value:
    time = Signal(_BLINK_BITS)
    m.d.sync += time.eq(time + 1)
    return Mux(time[-1], 0, state)
