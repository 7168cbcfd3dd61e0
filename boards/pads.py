"""Joins a top level to a board's oscillator and pins."""

from amaranth import Elaboratable, Module, Value
from amaranth.build import Platform
from amaranth.lib import io, wiring

from eded.boards.board import Board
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
            if member.is_signature:
                pins = platform.request(name, dir="-")
                _connect(m, getattr(top, name), pins)
                if name == "camera":
                    drive(pins.xclk, clock)
                if (
                    name == "spi_flash_1x"
                ):  # let it be read, whether or not the board pulls these up
                    for spare in (
                        getattr(pins, pin) for pin in ("wp", "hold") if hasattr(pins, pin)
                    ):
                        drive(spare, Value.cast(0))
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
