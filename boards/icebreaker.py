"""1BitSquared's iCEBreaker. A camera goes on PMOD 1A (data) and 1B (the rest)."""

from dataclasses import replace

from amaranth.build import Attrs
from amaranth_boards.icebreaker import ICEBreakerPlatform

from eded.boards.board import Board, camera, pulses
from eded.boards.chips.ice40 import Ice40UltraPlus
from eded.golden import DEFAULT

_CAMERA = dict(
    data=" ".join(f"pmod_0:{pin}" for pin in (1, 2, 3, 4, 7, 8, 9, 10)),
    pclk="pmod_1:1",
    href="pmod_1:2",
    vsync="pmod_1:3",
    xclk="pmod_1:7",
    scl="pmod_1:8",
    sda="pmod_1:9",
)

BOARD = Board(
    name="icebreaker",
    platform=ICEBreakerPlatform,
    chip=Ice40UltraPlus(luts=5280, brams=30),
    clock_mhz=24,
    speed=1,
    loader="ice40_generic",
    config=replace(DEFAULT, width=128, height=96, stabilise=False),
    leds=[("led", number) for number in range(2, 7)],  # on the snap-off section
    resources=[
        *ICEBreakerPlatform.break_off_pmod,
        camera(_CAMERA, Attrs(IO_STANDARD="SB_LVCMOS"), Attrs(PULLUP=1)),
        *pulses("4 10", Attrs(IO_STANDARD="SB_LVCMOS"), ("pmod", 1)),
    ],
)
