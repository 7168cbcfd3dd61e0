"""The OV7670's registers, and the SCCB master that sets them and reads them back.

They select 640×480 in YUV with Y first and PCLK equal to XCLK, and add blank lines until the frame
rate is the model's. Exposure and gain stay automatic, with a gain of at most 8. The banding filter
is on up to 40 MHz, above which a lamp's period no longer fits its register. The bus runs at 25 kHz,
which leaves SIOD 20 µs to rise. The registers follow Linux's `ov7670` driver; that a blank line
adds one line's time is unconfirmed.
"""

from enum import IntEnum
from fractions import Fraction
from math import ceil

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from eded.hdl.plumbing import Counter, lookup

XCLK_MHZ = (10, 48)
_WRITE_ADDRESS = 0x42
CLOCKS_PER_LINE, _LINES = 2 * 784, 510
_SCCB_HZ = 25_000  # the limit is 400 kHz, but SIOD may have only the FPGA's weak pull-up
_SLOTS = 32  # bit times for a transfer and the pause after it
_RESET_SECONDS = 0.01  # twice what Linux's driver waits
_RESET = 0x12, 0x80  # COM7: reset, which selects VGA and YUV
_IDENTITY = [(0x0A, 0x76), (0x0B, 0x73)]  # PID and VER
_BYTE_ORDER = [
    (0x3A, 0x04),  # TSLB: Y comes first, and the window is set below
    (0x3D, 0xC0),  # COM13: gamma on; with TSLB, the order is Y U Y V
]


def fastest(xclk_mhz: float) -> float:
    """Frames a second, with no blank lines."""
    return xclk_mhz * 1e6 / (CLOCKS_PER_LINE * _LINES)


def blank_lines(xclk_mhz: float, rate: Fraction) -> int:
    """The lines to add to each frame to slow the camera to `rate` frames a second."""
    if not XCLK_MHZ[0] <= xclk_mhz <= XCLK_MHZ[1]:
        raise ValueError("the camera needs a clock of {} to {} MHz".format(*XCLK_MHZ))
    most = fastest(xclk_mhz)
    lines = round(_LINES * most / rate) - _LINES
    if not 0 <= lines <= 0xFFFF:
        slowest = most * _LINES / (_LINES + 0xFFFF)
        raise ValueError(
            f"the camera gives {slowest:.2f} to {most:.1f} frames a second, "
            f"but the model needs {float(rate):.4g}; train with --rate {int(most)} or less"
        )
    return lines


def frame_clocks(xclk_mhz: float, rate: Fraction) -> int:
    return CLOCKS_PER_LINE * (_LINES + blank_lines(xclk_mhz, rate))


def registers(xclk_mhz: float, rate: Fraction) -> list[tuple[int, int]]:
    """What is written after the reset."""
    blank = blank_lines(xclk_mhz, rate)
    return [
        *_BYTE_ORDER,  # first, so that reading them back shows any later loss of power
        (0x11, 0x40),  # CLKRC: bypass the divider, so that PCLK is XCLK
        (0x6B, 0x0A),  # DBLV: no PLL
        (0x40, 0xC0),  # COM15: levels from 0 to 255
        (0x17, 0x13),  # HSTART, HSTOP and HREF: columns 158 to 14, of 784
        (0x18, 0x01),
        (0x32, 0xB6),
        (0x19, 0x02),  # VSTRT, VSTOP and VREF: rows 10 to 490
        (0x1A, 0x7A),
        (0x03, 0x0A),
        (0x92, blank & 0xFF),  # DM_LNL and DM_LNH
        (0x93, blank >> 8),
        (0x14, 0x28),  # COM9: a gain of at most 8, since noise looks like motion
        *_banding_filter(xclk_mhz),
    ]


def _banding_filter(xclk_mhz: float) -> list[tuple[int, int]]:
    """Expose for whole periods of a lamp's flicker, which would otherwise roll down the picture."""
    at_50, at_60 = (round(xclk_mhz * 1e6 / CLOCKS_PER_LINE / (2 * mains)) for mains in (50, 60))
    if at_50 > 0xFF:
        return []
    return [
        (0x9D, at_50),  # BD50ST and BD60ST: the lines in a period
        (0x9E, at_60),
        (0xA5, _LINES // at_50 - 1),  # BD50MAX and BD60MAX: the periods in a frame, less one
        (0xAB, _LINES // at_60 - 1),
        (0x3B, 0x12),  # COM11: tell 50 Hz from 60, and allow less than a period in bright light
        (0x13, 0xE7),  # COM8: the filter on, with automatic exposure, gain and white balance
    ]


class _Transfer(IntEnum):
    PAUSE = 0
    WRITE = 1  # a register and its value
    SELECT = 2  # the register that is read next
    READ = 3  # the value that it should have


class Setup(wiring.Component):
    """On `start`, resets the sensor, writes its registers, and reads some back.

    Parameters
    ----------
    clock_mhz: The clock.
    writes: Each register's address and value.

    Ports
    -----
    start: In.
    scl, sda_low, sda: The camera's control bus. `sda_low` pulls the data line down.
    busy: Out, until all is done.
    absent: Out, if the last to answer was no OV7670.
    unset: Out, if the last reading of the byte order was not what had been written.
    """

    def __init__(self, clock_mhz: float, writes: list[tuple[int, int]]) -> None:
        def checks(pairs: list[tuple[int, int]]) -> list[tuple[_Transfer, int, int]]:
            kinds = _Transfer.SELECT, _Transfer.READ
            return [
                (kind, byte, 0) for pair in pairs for kind, byte in zip(kinds, pair, strict=True)
            ]

        self.clock_mhz = clock_mhz
        self.steps = [(_Transfer.WRITE, *_RESET)]
        self.steps += [(_Transfer.PAUSE, 0, 0)] * ceil(_RESET_SECONDS * _SCCB_HZ / _SLOTS)
        self.steps += checks(_IDENTITY)
        self.identified = len(self.steps) - 1
        self.steps += [(_Transfer.WRITE, *write) for write in writes] + checks(_BYTE_ORDER)
        outputs = dict.fromkeys(["sda_low", "busy", "absent", "unset"], Out(1))
        super().__init__({"start": In(1), "scl": Out(1, init=1), "sda": In(1, init=1), **outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A slot is one bit's time, in four quarters. SCL is high for the third.
        timer = Counter(m, round(self.clock_mhz * 1e6 / _SCCB_HZ / 4) - 1)
        quarter, slot, step = Signal(2), Signal(range(_SLOTS)), Counter(m, len(self.steps) - 1)
        columns = zip(*self.steps, strict=True)
        kind, first, second = (lookup(m, step.value, column) for column in columns)
        reading = kind == _Transfer.READ
        # The start bit, three bytes from the top bit down with a free bit after each, and the stop.
        # A transfer of two bytes has its stop where the third, which is 0, would begin.
        address = Cat(reading, Const(_WRITE_ADDRESS >> 1, 7))
        bits = Cat(0, *(Cat(byte[::-1], 1) for byte in (address, first, second)), 0)
        bit = Signal()
        m.d.sync += bit.eq(bits.bit_select(slot, 1))
        stop = Mux(kind == _Transfer.WRITE, len(bits) - 1, len(bits) - 10)
        sending = self.busy & (kind != _Transfer.PAUSE) & (slot <= stop)
        listening = reading & (slot >= 10) & (slot < 18)

        high = (quarter == 2) | (slot == 0) & ~quarter[1] | (slot == stop) & quarter[1]
        sda, differs = Signal(), Signal()
        m.submodules.sda = FFSynchronizer(self.sda, sda, init=1)
        with m.If(self.busy):
            timer.step()
        with m.Elif(self.start):
            m.d.sync += self.busy.eq(1)
        with m.If(timer.is_last):
            m.d.sync += [
                Cat(quarter, slot).eq(Cat(quarter, slot) + 1),
                self.scl.eq(~sending | high),
                self.sda_low.eq(sending & ~listening & ~bit),
            ]
            # The pins are a quarter behind, so this is the end of SCL's high time.
            with m.If(listening & quarter.all() & (sda != bit)):
                m.d.sync += differs.eq(1)
            with m.If(quarter.all() & slot.all()):
                step.step()
                with m.If(step.value == self.identified):
                    m.d.sync += [self.absent.eq(differs), differs.eq(0)]
                with m.If(step.is_last):
                    m.d.sync += [self.unset.eq(differs), differs.eq(0), self.busy.eq(0)]
        return m
