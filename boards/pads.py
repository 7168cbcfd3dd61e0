"""Joins a top level to a board's oscillator and pins."""

from typing import Any

from amaranth import Elaboratable, Module, Value
from amaranth.build import Platform
from amaranth.lib import io, wiring

from eded.boards.board import Board
from eded.boards.chips import Chip
from eded.boards.tops import Top


class Padded(Elaboratable):
    def __init__(self, top: Top, board: Board) -> None:
        self.top, self.board = top, board

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.submodules.eded = top = self.top
        clock, locked = self.board.chip.clock(
            m,
            platform.request(platform.default_clk, dir="-"),
            platform.default_clk_frequency / 1e6,
            top.clock_mhz,
        )
        m.d.comb += [top.clock.eq(clock), top.locked.eq(locked)]

        def drive(pin: io.PortLike, value: Value) -> None:
            m.submodules += (buffer := io.Buffer("o", pin))
            m.d.comb += buffer.o.eq(value)

        for led, lit in zip(self.board.leds, top.leds, strict=False):
            drive(platform.request(*led, dir="-"), lit)
        for number, pulse in enumerate(getattr(top, "pulses", ())[: self.board.pulse_pins]):
            drive(platform.request("pulse", number, dir="-"), pulse)
        for spare in self.board.resources:
            if spare.name == "held_high":
                drive(platform.request(spare.name, spare.number, dir="-"), Value.cast(1))
            elif spare.name == "undriven":  # a pin has its own pull only if the design has the pin
                m.submodules += io.Buffer("io", platform.request(spare.name, spare.number, dir="-"))
        for name, member in top.signature.members.items():
            if name == "ft232h":
                _connect_fifo(m, top.ft232h, platform.request(name, dir="-"), self.board.chip)
            elif member.is_signature:
                pins = platform.request(name, dir="-")
                _connect(m, getattr(top, name), pins)
                if name == "camera":
                    drive(pins.xclk, clock)
                # Let a flash be read, whether or not the board pulls these up.
                for guard in ("wp", "hold"):
                    if name == "spi_flash_1x" and hasattr(pins, guard):
                        drive(getattr(pins, guard), Value.cast(0))
        return m


def _connect(m: Module, ports: wiring.PureInterface, pins: object) -> None:
    """`x` is a plain pin. `x_i`, `x_o` and `x_oe` are the parts of a two-way pin."""
    buffers: dict[str, io.Buffer] = {}
    for name, member in ports.signature.members.items():
        pin, _, part = name.partition("_")
        plain = "i" if member.flow == wiring.In else "o"
        if pin not in buffers:
            buffers[pin] = io.Buffer("io" if part else plain, getattr(pins, pin))
            m.submodules += buffers[pin]
        inner, outer = getattr(ports, name), getattr(buffers[pin], part or plain)
        m.d.comb += inner.eq(outer) if plain == "i" else outer.eq(inner)


def _connect_fifo(m: Module, ports: wiring.PureInterface, pins: Any, chip: Chip) -> None:
    """No logic lies between a pad and its register, and every strobe is idle until CLKOUT runs."""

    def pad(direction: str, pin: io.PortLike) -> io.Buffer:
        m.submodules += (buffer := io.Buffer(direction, pin))
        return buffer

    def registered(bit: Value, *, inward: bool = False) -> Value:
        return chip.pad_register(m, ports.clkout, bit, inward=inward)

    m.d.comb += ports.clkout.eq(pad("i", pins.clkout).i)
    # These five are declared active low, so `~` gives the bare pin.
    for name in ("rxf", "txe"):
        level = pad("i", ~getattr(pins, name)).i
        m.d.comb += getattr(ports, name).eq(~registered(level, inward=True))
    for name in ("rd", "wr", "oe"):
        m.d.comb += pad("o", ~getattr(pins, name)).o.eq(registered(~getattr(ports, name)))
    for bit in range(len(pins.data)):
        buffer = pad("io", pins.data[bit])
        m.d.comb += [
            ports.data_i[bit].eq(registered(buffer.i, inward=True)),
            buffer.o.eq(registered(ports.data_o[bit])),
            buffer.oe.eq(~registered(~ports.data_oe)),
        ]
