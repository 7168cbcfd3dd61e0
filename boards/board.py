"""What eded needs to know about a board."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from amaranth.build import Attrs, Clock, Pins, PinsN, Platform, Resource, Subsignal

from eded.boards.chips import Chip
from eded.golden import DEFAULT, Config
from eded.hdl.link import ft232h

Connector = tuple[str, int] | None


@dataclass(frozen=True)
class Board:
    """The platform must have a default clock and a `uart`."""

    name: str
    platform: Callable[[], Platform]
    chip: Chip
    clock_mhz: float
    speed: int
    loader: str  # openFPGALoader's name for the board
    config: Config = DEFAULT  # the largest model that `eded train --board` tries
    # Stand-alone builds share their clock with the camera. 24 to 27 MHz suits it.
    camera_mhz: float = 24
    leds: Sequence[tuple[str, int]] = ()  # resources, lowest bit first
    resources: Sequence[Resource] = ()  # added to the platform's, such as those below

    @property
    def pulse_pins(self) -> int:
        return sum(resource.name == "pulse" for resource in self.resources)

    def check_clock(self, mhz: float) -> None:
        """Raise ValueError unless the oscillator or the PLL gives this clock."""
        oscillator_mhz = self.platform().default_clk_frequency / 1e6
        if mhz != oscillator_mhz:
            self.chip.dividers(oscillator_mhz, mhz)


def camera(pins: dict[str, str], attrs: Attrs, pull_up: Attrs, conn: Connector = None) -> Resource:
    """An OV7670. `pins` has data (D0 first), pclk, href, vsync, xclk, scl and sda."""
    return Resource(
        "camera",
        0,
        *(
            Subsignal(name, Pins(pins[name], dir="i", conn=conn))
            for name in ("data", "pclk", "href", "vsync")
        ),
        *(Subsignal(name, Pins(pins[name], dir="o", conn=conn)) for name in ("xclk", "scl")),
        Subsignal("sda", Pins(pins["sda"], dir="io", conn=conn), pull_up),
        attrs,
    )


def pulses(pins: str, attrs: Attrs, conn: Connector = None) -> list[Resource]:
    """Outputs for a stand-alone build's events: the first class's, the second's, and so on."""
    return [
        Resource("pulse", number, Pins(pin, dir="o", conn=conn), attrs)
        for number, pin in enumerate(pins.split())
    ]


def fifo(pins: dict[str, str], attrs: Attrs, conn: Connector = None) -> Resource:
    """An FT232H. `pins` has data (D0 first), clkout, rxf, txe, rd, wr and oe."""
    clock = Clock(ft232h.CLOCK_MHZ * 1e6)
    return Resource(
        "ft232h",
        0,
        Subsignal("data", Pins(pins["data"], dir="io", conn=conn)),
        Subsignal("clkout", Pins(pins["clkout"], dir="i", conn=conn), clock),
        *(Subsignal(name, PinsN(pins[name], dir="i", conn=conn)) for name in ("rxf", "txe")),
        *(Subsignal(name, PinsN(pins[name], dir="o", conn=conn)) for name in ("rd", "wr", "oe")),
        attrs,
    )
