"""Sipeed's Tang Nano 9K. A camera goes on the header pins that the LCD connectors share."""

from dataclasses import replace

from amaranth.build import Attrs
from amaranth_boards.resources import LEDResources
from amaranth_boards.tang_nano_9k import TangNano9kPlatform

from eded.boards.board import Board, camera, pulses
from eded.boards.chips.gowin import LittleBee
from eded.golden import DEFAULT

# 35 is a clock input. SIOD is read as well as driven, so it avoids the configuration pins.
_CAMERA = dict(
    data="25 26 27 28 29 30 33 34", pclk="35", href="40", vsync="41", xclk="42", scl="51", sda="49"
)
# The LEDs' bank runs at 1.8 V, though the platform says 3.3.
_LEDS = LEDResources("lamp", pins="10 11 13 14 15 16", invert=True, attrs=Attrs(IO_TYPE="LVCMOS18"))

BOARD = Board(
    name="tang-nano-9k",
    platform=TangNano9kPlatform,
    chip=LittleBee(luts=8640, brams=26, family="GW1N-9C"),
    clock_mhz=27,
    speed=1,
    loader="tangnano9k",
    config=replace(DEFAULT, width=128, height=96, stabilise=False),
    camera_mhz=27,
    leds=[("lamp", number) for number in range(6)],
    resources=[
        *_LEDS,
        camera(_CAMERA, Attrs(IO_TYPE="LVCMOS33"), Attrs(PULL_MODE="UP")),
        # More of the LCD's pins. From 68 on, the HDMI socket shares them too.
        *pulses("54 55 56 57 68 69 70 71 72 73 74 75", Attrs(IO_TYPE="LVCMOS33")),
    ],
)
