"""An OV7670: its SCCB port, the registers that shape its output, and its VGA timing."""

from typing import NamedTuple

import numpy as np

_ADDRESS = 0x42
_VREF, _CLKRC, _COM7, _HSTART, _HSTOP, _VSTART, _VSTOP = 0x03, 0x11, 0x12, 0x17, 0x18, 0x19, 0x1A
_HREF, _TSLB, _DBLV, _DM_LNL, _DM_LNH = 0x32, 0x3A, 0x6B, 0x92, 0x93
_PID, _VER, _COM8, _COM11, _BD50ST, _BD60ST = 0x0A, 0x0B, 0x13, 0x3B, 0x9D, 0x9E
_DEFAULTS = {
    _PID: 0x76,
    _VER: 0x73,
    _CLKRC: 0x80,
    _HSTART: 0x11,
    _HSTOP: 0x61,
    _HREF: 0x80,
    _VSTART: 0x03,
    _VSTOP: 0x7B,
    _TSLB: 0x0D,
    _DBLV: 0x0A,
}
_COLUMNS, _LINES, _VSYNC_LINES, _LINES_BEFORE = 784, 510, 3, 17
_ORIGIN = 158, 10  # where the picture starts among the sensor's columns and rows
_RESET_SECONDS = 5e-3  # as long as Linux's driver waits
_SCL_LOW_SECONDS, _SCL_HIGH_SECONDS = 1.3e-6, 0.6e-6
_RISE_SECONDS = 10e-6  # of SIOD, with 100 kΩ and 80 pF
_FLICKER, _FREE_EXPOSURE = 0.25, 100  # a lamp's depth; and the lines exposed, with no filter
HREF, VSYNC, PCLK = 1 << 8, 1 << 9, 1 << 10


class Line(NamedTuple):
    row: int | None = None  # of the window
    vsync: bool = False
    extra_bytes: int = 0


class Ov7670:
    """Just powered up. A breach of the SCCB's rules, or a mode not modelled, is a ValueError.

    Without `wired` its control bus is cut, and it ignores writes to the registers in `stuck`.
    `mains_hz` lights the scene with a lamp that flickers.
    """

    def __init__(self, xclk_mhz: float) -> None:
        self.registers, self._line_seconds = self._defaults(), 2 * _COLUMNS / xclk_mhz / 1e6
        self.wired, self.mains_hz = True, 0
        self.stuck: set[int] = set()
        self.sda = self._scl = self._sda = True  # the first is what the sensor leaves on the line
        self._selected = 0
        self._bits: list[bool] | None = None
        self._scl_changed = self._sda_changed = self._ready = 0.0

    def listen(self, seconds: float, scl: bool, sda: bool) -> None:
        """Take the master's lines after a change."""
        if scl != self._scl:
            least = _SCL_LOW_SECONDS if scl else _SCL_HIGH_SECONDS
            if self._bits is not None and (sda != self._sda or seconds - self._scl_changed < least):
                raise ValueError("SCL changed too soon, or together with SDA")
            if scl and self._bits is not None:
                if sda and seconds - self._sda_changed < _RISE_SECONDS:
                    raise ValueError("SDA had no time to rise on a weak pull-up")
                self._bits.append(sda)
            elif self._bits is not None:
                self.sda = self._answer(self._bits)
            self._scl_changed = seconds
        elif scl and sda != self._sda:
            if sda and self._bits is not None:
                self._transfer(seconds, self._bits[:-1])  # the last clock belongs to the stop
            self._bits = None if sda or seconds < self._ready or not self.wired else []
        if sda != self._sda:
            self._sda_changed = seconds
        self._scl, self._sda = scl, sda

    def frame(self) -> list[Line]:
        first, stop = self._rows()
        dummies = self.registers[_DM_LNH] << 8 | self.registers[_DM_LNL]
        lines = [Line(vsync=True)] * _VSYNC_LINES + [Line()] * _LINES_BEFORE
        lines += map(Line, range(stop - first))
        return lines + [Line()] * (_LINES + dummies - len(lines))

    def waveform(self, line: Line, picture: np.ndarray) -> np.ndarray:
        """The pins on each clock of XCLK."""
        r = self.registers
        if r[_COM7] or r[_DBLV] >> 6:
            raise ValueError("only VGA in YUV, with no PLL, is modelled")
        words = np.full(2 * _COLUMNS, 0x55 | VSYNC * line.vsync, np.uint16)
        if line.row is not None:
            first = r[_HSTART] << 3 | r[_HREF] & 7
            width = ((r[_HSTOP] << 3 | r[_HREF] >> 3 & 7) - first) % _COLUMNS
            row = picture[(self._rows()[0] - _ORIGIN[1] + line.row) % len(picture)]
            luma = row.take(np.arange(_COLUMNS) + first - _ORIGIN[0], mode="wrap")
            if self.mains_hz:
                luma = np.minimum(luma * self._light(line.row), 255).round().astype(np.uint8)
            pair = [luma, ~luma]  # chroma that cannot pass for luma
            count = 2 * width + line.extra_bytes
            data = np.stack(pair[::-1] if r[_TSLB] & 8 else pair, axis=1).ravel()
            words[:count] = data[:count].astype(np.uint16) | HREF
        divider = 1 if r[_CLKRC] & 0x40 else (r[_CLKRC] & 0x3F) + 1
        if r[_CLKRC] == 0:  # Linux's driver records that this divides by 2, whatever is claimed
            divider = 2
        words = words.repeat(divider)
        words[divider - 1 :: divider] |= PCLK
        return words

    def _rows(self) -> tuple[int, int]:
        r = self.registers
        return r[_VSTART] << 2 | r[_VREF] & 3, r[_VSTOP] << 2 | r[_VREF] >> 2 & 3

    def _light(self, row: int) -> float:
        """The lamp's mean brightness while a row is exposed."""
        r, periods_a_line = self.registers, 2 * self.mains_hz * self._line_seconds
        takes_50 = self.mains_hz == 50 if r[_COM11] & 0x10 else r[_COM11] & 0x08
        lines = r[_BD50ST if takes_50 else _BD60ST] if r[_COM8] & 0x20 else _FREE_EXPOSURE
        depth = _FLICKER * np.sinc(lines * periods_a_line)
        return float(1 + depth * np.cos(2 * np.pi * row * periods_a_line))

    def _answer(self, bits: list[bool]) -> bool:
        """The sensor's level for the bit after these."""
        address = np.packbits(bits[:8]).tolist() if len(bits) >= 8 else []
        if address == [_ADDRESS | 1] and len(bits) > 8:
            return len(bits) > 16 or bool(self.registers[self._selected] >> 16 - len(bits) & 1)
        return len(bits) % 9 != 8 or address[0] & ~1 != _ADDRESS

    def _transfer(self, seconds: float, bits: list[bool]) -> None:
        if len(bits) not in (18, 27) or not all(bits[8::9]):
            raise ValueError("a transfer is two or three bytes, with SDA released after each")
        address, register, *values = np.packbits(np.reshape(bits, (-1, 9))[:, :8]).tolist()
        if address & 1 and (values or not all(bits[9:])):
            raise ValueError("a read is one byte, with SDA released")
        if address != _ADDRESS:
            return
        self._selected = register
        if values and register == _COM7 and values[0] & 0x80:
            self.registers, self._ready = self._defaults(), seconds + _RESET_SECONDS
        elif values and register not in self.stuck:
            self.registers[register] = values[0]

    @staticmethod
    def _defaults() -> list[int]:
        return [_DEFAULTS.get(register, 0) for register in range(256)]
