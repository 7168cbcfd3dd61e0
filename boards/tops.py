"""Everything on the chip but its PLL and pads, so that a simulation can drive the same pins."""

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.hardware import Hardware
from eded.hdl.link import ft232h, uart
from eded.hdl.link.device import Device
from eded.hdl.plumbing import Queue, Skid, chain
from eded.hdl.standalone.system import Baked, Standalone

TEXT_BAUD = 115_200
# iCE40 block RAM reads as zero for about 3 µs after configuration.
_POWER_UP_MICROSECONDS = 20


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
        pins = wiring.Signature({"rx": In(1, init=1), "tx": Out(1, init=1)})
        super().__init__(clock_mhz, uart=Out(pins), leds=Out(1))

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
    """The LEDs show the last event's class in binary, counted from 1.

    `pulses` has a bit for each class. The camera's XCLK is `clock`.
    """

    def __init__(
        self, hardware: Hardware, model: Baked, clock_mhz: float, baud: int, from_flash: bool
    ) -> None:
        self.system, self.baud = Standalone(hardware, model, clock_mhz, from_flash), baud
        members = self.system.signature.members
        super().__init__(
            clock_mhz,
            camera=members["camera"],
            uart=Out(wiring.Signature({"tx": Out(1, init=1)})),
            leds=members["number"],
            pulses=members["pulses"],
            **({"spi_flash_1x": members["flash"]} if from_flash else {}),
        )

    def elaborate(self, platform: object) -> Module:
        m = self.start()
        m.submodules.system = system = self.system
        m.submodules.transmitter = transmitter = uart.Transmitter(self.clock_mhz * 1e6 / self.baud)
        wiring.connect(m, system.o, transmitter.i)
        wiring.connect(m, system.camera, wiring.flipped(self.camera))
        if system.from_flash:
            wiring.connect(m, system.flash, wiring.flipped(self.spi_flash_1x))
        m.d.comb += [
            self.uart.tx.eq(transmitter.tx),
            self.leds.eq(system.number),
            self.pulses.eq(system.pulses),
        ]
        return m
