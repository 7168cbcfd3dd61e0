"""Reads the model from SPI flash, for chips whose large memories a bitstream cannot fill."""

import zlib

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import Parameters
from eded.hdl import streams
from eded.hdl.link.protocol import CRC, CRC_BYTES
from eded.hdl.settings import prototype_bytes, weight_bytes

PINS = {"cs": Out(1), "clk": Out(1), "copi": Out(1), "cipo": In(1)}
MODEL_ADDRESS = 0x20000  # past the largest iCE40 UltraPlus bitstream
_WAKE, _READ = 0xAB, 0x03
_WAKE_CLOCKS = 2048  # 40 µs at 50 MHz; common parts need 3 to 30


def flash_image(bitstream: bytes, parameters: Parameters) -> bytes:
    model = prototype_bytes(parameters) + weight_bytes(parameters)
    check = zlib.crc32(model).to_bytes(CRC_BYTES, "little")
    return bitstream.ljust(MODEL_ADDRESS, b"\xff") + model + check


class ModelLoader(wiring.Component):
    """Streams the prototypes and then the weights. `good` rises if the CRC after them matches,
    and `bad` if not.

    The streams cannot be stalled. SPI mode 0, at half the clock.

    Parameters
    ----------
    parameters: The model in the flash, which gives the sizes.

    Ports
    -----
    pins: The flash's.
    prototypes, weights: Out. The model's two streams of bytes.
    good, bad: Out, as above.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.sizes = len(prototype_bytes(parameters)), len(weight_bytes(parameters)), CRC_BYTES
        super().__init__(
            {
                "pins": Out(wiring.Signature(PINS)),
                "prototypes": Out(streams.BYTES),
                "weights": Out(streams.BYTES),
                "good": Out(1),
                "bad": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pins = self.pins
        m.submodules.crc = crc = CRC.create()
        # Counts half bits: 16 to a byte.
        count = Signal(range(max(16 * (4 + sum(self.sizes)), _WAKE_CLOCKS) + 1))
        byte, arrived, place = Signal(8), Signal(), count[4:]
        m.d.sync += [count.eq(count + 1), pins.cs.eq(0), pins.clk.eq(0), arrived.eq(0)]
        # The flash changes its output on the falling edge, so it is read just before the next.
        with m.If(pins.clk):
            m.d.sync += [byte.eq(Cat(pins.cipo, byte)), arrived.eq(count[:4] == 0)]
        m.d.comb += [port.eq(byte) for port in (self.prototypes.p, self.weights.p, crc.data)]

        def send(command: Const) -> None:
            bit = command[::-1].bit_select(count[1:6], 1)
            m.d.sync += [pins.cs.eq(1), pins.clk.eq(count[0]), pins.copi.eq(bit)]

        def until(done: object, then: str, *, restart: bool = False) -> None:
            with m.If(done):
                m.next = then
                if restart:
                    m.d.sync += count.eq(0)

        with m.FSM():
            with m.State("WAKE"):  # an iCE40 puts its flash to sleep after configuration
                send(Const(_WAKE, 8))
                until(count == 15, "PAUSE")
            with m.State("PAUSE"):
                until(count == _WAKE_CLOCKS, "ADDRESS", restart=True)
            read, end = Const(_READ << 24 | MODEL_ADDRESS, 32), 4
            with m.State("ADDRESS"):
                send(read)
                until(arrived & (place == end), "PART 0")
            for part, port in enumerate([self.prototypes, self.weights, None]):
                end += self.sizes[part]
                with m.State(f"PART {part}"):
                    send(read)
                    m.d.comb += crc.valid.eq(arrived)
                    if port is not None:
                        m.d.comb += port.valid.eq(arrived)
                    until(arrived & (place == end), f"PART {part + 1}" if port else "DONE")
            with m.State("DONE"):
                m.d.comb += [self.good.eq(crc.match_detected), self.bad.eq(~self.good)]
        return m
