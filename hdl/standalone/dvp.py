"""Takes grey pixels from a camera's parallel port."""

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.scaler import SENSOR_HEIGHT, SENSOR_WIDTH

# A camera cannot wait, so this is not a stream.
SAMPLES = data.StructLayout(
    {
        "valid": 1,
        "grey": c.PIXEL_BITS,
        "x": range(SENSOR_WIDTH),
        "y": range(SENSOR_HEIGHT),
        "whole": 1,  # the frame is over, and was not torn
    }
)


class Capture(wiring.Component):
    """Runs on the camera's clock, and expects VGA lines of Y U Y V.

    `torn` rises at the first sign of a line or frame of the wrong size, or on `overrun`.
    It stays up, and no pixel comes out, until the next frame begins.

    Ports
    -----
    data, href, vsync: The camera's pins.
    overrun: In, if a sample was not taken.
    o: Brightness samples.
    torn: Out, as above.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "data": In(8),
                "href": In(1),
                "vsync": In(1),
                "overrun": In(1),
                "o": Out(SAMPLES),
                "torn": Out(1, init=1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        href, vsync, was_href, was_vsync = Signal(), Signal(), Signal(), Signal()
        byte, line = Signal(range(2 * SENSOR_WIDTH + 1)), Signal(range(SENSOR_HEIGHT + 1))
        m.d.sync += [
            self.o.grey.eq(self.data),
            href.eq(self.href),
            vsync.eq(self.vsync),
            was_href.eq(href),
            was_vsync.eq(vsync),
        ]
        line_full, frame_full = byte == 2 * SENSOR_WIDTH, line == SENSOR_HEIGHT
        line_ends = was_href & ~href
        m.d.comb += [
            self.o.valid.eq(href & ~byte[0] & ~line_full & ~frame_full & ~self.torn),
            self.o.x.eq(byte[1:]),
            self.o.y.eq(line),
            self.o.whole.eq(vsync & frame_full & ~self.torn),
        ]
        with m.If(href):
            m.d.sync += byte.eq(byte + 1)
        with m.Else():
            m.d.sync += [byte.eq(0), line.eq(line + line_ends)]
        with m.If(was_vsync & ~vsync):
            m.d.sync += [line.eq(0), self.torn.eq(0)]
        too_long = href & (line_full | frame_full | was_vsync)
        too_short = line_ends & ~line_full | vsync & ~frame_full
        with m.If(too_long | too_short | self.overrun):
            m.d.sync += self.torn.eq(1)
        return m
