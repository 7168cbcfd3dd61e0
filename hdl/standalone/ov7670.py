"""The OV7670's registers, and the SCCB writer that sets them."""

from fractions import Fraction

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.hdl.plumbing import Counter, lookup

XCLK_MHZ = (10, 48)
_WRITE_ADDRESS = 0x42
CLOCKS_PER_LINE, _LINES = 2 * 784, 510
_SCCB_HZ = 100_000  # the limit is 400 kHz
_PAUSE_SECONDS = 0.002  # between writes; a soft reset takes 1 ms


def blank_lines(xclk_mhz: float, rate: Fraction) -> int:
    """The lines to add to each frame to slow the camera to `rate` frames a second."""
    if not XCLK_MHZ[0] <= xclk_mhz <= XCLK_MHZ[1]:
        raise ValueError("the camera needs a clock of {} to {} MHz".format(*XCLK_MHZ))
    fastest = xclk_mhz * 1e6 / (CLOCKS_PER_LINE * _LINES)
    lines = round(_LINES * fastest / rate) - _LINES
    if not 0 <= lines <= 0xFFFF:
        slowest = fastest * _LINES / (_LINES + 0xFFFF)
        raise ValueError(
            f"the camera gives {slowest:.2f} to {fastest:.1f} frames a second, "
            f"but the model needs {float(rate):.4g}; train with --rate {int(fastest)} or less"
        )
    return lines


def frame_clocks(xclk_mhz: float, rate: Fraction) -> int:
    return CLOCKS_PER_LINE * (_LINES + blank_lines(xclk_mhz, rate))


def registers(blank_lines: int) -> list[tuple[int, int]]:
    return [
        (0x12, 0x80),  # COM7: reset, which selects VGA and YUV
        (0x11, 0x40),  # CLKRC: bypass the divider, so that PCLK is XCLK
        (0x6B, 0x0A),  # DBLV: no PLL
        (0x3A, 0x04),  # TSLB: Y comes first, and the window is set below
        (0x3D, 0xC0),  # COM13: gamma on; with TSLB, the order is Y U Y V
        (0x40, 0xC0),  # COM15: levels from 0 to 255
        (0x17, 0x13),  # HSTART, HSTOP and HREF: columns 158 to 14, of 784
        (0x18, 0x01),
        (0x32, 0xB6),
        (0x19, 0x02),  # VSTRT, VSTOP and VREF: rows 10 to 490
        (0x1A, 0x7A),
        (0x03, 0x0A),
        (0x92, blank_lines & 0xFF),  # DM_LNL and DM_LNH
        (0x93, blank_lines >> 8),
    ]


class Setup(wiring.Component):
    """Writes the registers on `start`. `sda_low` pulls the data line down.

    Parameters
    ----------
    clock_mhz: The clock.
    writes: Each register's address and value.

    Ports
    -----
    start: In.
    scl, sda_low: Out, to the camera's control bus.
    busy: Out, until all is written.
    """

    def __init__(self, clock_mhz: float, writes: list[tuple[int, int]]) -> None:
        self.clock_mhz, self.writes = clock_mhz, writes
        super().__init__({"start": In(1), "scl": Out(1, init=1), "sda_low": Out(1), "busy": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A slot is one bit's time, in four quarters.
        timer = Counter(m, round(self.clock_mhz * 1e6 / _SCCB_HZ / 4) - 1)
        quarter, slot = Signal(2), Signal(round(_PAUSE_SECONDS * _SCCB_HZ).bit_length())
        write = Counter(m, len(self.writes) - 1)
        register, value = (
            lookup(m, write.value, column) for column in zip(*self.writes, strict=True)
        )
        # The start bit, three bytes from the top bit down with a free bit after each, and the stop.
        bits = Cat(
            0, *(Cat(byte[::-1], 1) for byte in (Const(_WRITE_ADDRESS, 8), register, value)), 0
        )
        # Each write ends a run of slots. The rest of the run is the pause.
        sending, place = slot[5:].all() & (slot[:5] < len(bits)), slot[:5]

        with m.If(self.busy):
            timer.step()
            with m.If(timer.is_last):
                m.d.sync += Cat(quarter, slot).eq(Cat(quarter, slot) + 1)
                with m.If(quarter.all() & slot.all()):
                    write.step()
                    m.d.sync += self.busy.eq(~write.is_last)
        with m.Elif(self.start):
            m.d.sync += self.busy.eq(1)

        is_start, is_stop = place == 0, place == len(bits) - 1
        high = (quarter[0] ^ quarter[1]) | is_start & (quarter == 0) | is_stop & (quarter == 3)
        m.d.sync += [
            self.scl.eq(~sending | high),
            self.sda_low.eq(sending & ~bits.bit_select(place, 1)),
        ]
        return m
