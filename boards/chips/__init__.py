"""FPGA families: their memories, their clocks and their tools."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from amaranth import ClockDomain, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import io


class LogicCost(NamedTuple):
    """LUTs, as measured after packing. Memories built from LUTs come on top.

    A camera build's settings are constants, which saves most of what its own cores cost.
    """

    pipeline: dict[int, int]  # by speed grade, for those that the family can hold
    stabiliser: int
    link: int
    camera: int
    picture: int = 1000  # a whole build, which has no pipeline


@dataclass(frozen=True)
class Chip(ABC):
    luts: int
    brams: int

    block_shapes: ClassVar[dict[int, int]]  # width: depth
    byte: ClassVar[int]  # the fewest bits that a wide block can write
    lut_ram: ClassVar[bool] = True
    sprams: ClassVar[int] = 0
    cost: ClassVar[LogicCost]
    bitstream_suffix: ClassVar[str]
    # nextpnr's names for the cells of each kind
    cells: ClassVar[dict[str, tuple[str, ...]]]

    def clock(
        self, m: Module, pin: io.PortLike, in_mhz: float, out_mhz: float
    ) -> tuple[Value, Value]:
        """The system clock, and whether it has settled."""
        if out_mhz == in_mhz:
            return buffered(m, pin), Value.cast(1)
        clock, locked = Signal(name="system_clock"), Signal()
        self.pll(m, pin, in_mhz, self.dividers(in_mhz, out_mhz), clock, locked)
        return clock, locked

    def pll(
        self,
        m: Module,
        pin: io.PortLike,
        in_mhz: float,
        dividers: tuple[int, int, int],
        clock: Signal,
        locked: Signal,
    ) -> None:
        """Needed only by a chip that has `dividers`."""
        raise NotImplementedError

    def dividers(self, in_mhz: float, out_mhz: float) -> tuple[int, int, int]:
        """The PLL's input, feedback and output dividers."""
        raise ValueError(f"eded runs this chip only at its oscillator's {in_mhz:g} MHz")

    def pad_register(self, m: Module, clock: Value, bit: Value, *, inward: bool) -> Value:
        """`bit`, a clock later, as near to its pad as the chip allows. It is 1 at power-up."""
        m.submodules += (inner := Module())
        inner.domains.pad = pad = ClockDomain(reset_less=True, local=True)
        later = Signal(init=1)
        inner.d.comb += pad.clk.eq(clock)
        inner.d.pad += later.eq(bit)
        return later

    @abstractmethod
    def synthesis(self) -> str:
        """The Yosys command."""

    @abstractmethod
    def place_and_route(self, platform: Platform) -> list[str]:
        """nextpnr's name and the options particular to this chip. It reads top.json."""

    @abstractmethod
    def pack(self) -> list[str]:
        """The command that makes the bitstream, "top" with its suffix."""


def buffered(m: Module, pin: io.PortLike) -> Value:
    m.submodules.oscillator = buffer = io.Buffer("i", pin)
    return buffer.i


def no_pll_setting(in_mhz: float, out_mhz: float) -> ValueError:
    return ValueError(f"the PLL cannot make {out_mhz:g} MHz from {in_mhz:g} MHz within its limits")
