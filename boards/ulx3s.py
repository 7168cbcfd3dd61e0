"""Radiona's ULX3S. A camera or an FT232H goes on pairs 0 to 6 of J1, which nothing else uses."""

from dataclasses import replace

from amaranth.build import Attrs, Pins, Resource
from amaranth_boards.ulx3s import ULX3S_25F_Platform, ULX3S_85F_Platform

from eded.boards.board import Board, camera, fifo, pulses
from eded.boards.chips.ecp5 import Ecp5

_IO, _J1 = Attrs(IO_TYPE="LVCMOS33"), ("gpio", 0)
_DATA = "3+ 3- 4+ 4- 5+ 5- 6+ 6-"
# 0+ is a clock input.
_CAMERA = dict(data=_DATA, pclk="0+", xclk="0-", href="1+", vsync="1-", scl="2+", sda="2-")
_FIFO = dict(data=_DATA, clkout="0+", oe="0-", rxf="1+", txe="1-", rd="2+", wr="2-")
# Pairs 11 to 17 are shared with the ESP32 and the ADC.
_PULSES = " ".join(f"{pair}+ {pair}-" for pair in (7, 8, 9, 10, 18, 19, 20, 21))
# The ESP32 loads a bitstream of its own if its GPIO0 stays low. That pin is L2 up to board 3.0,
# and F1 from 3.1 on. F1 is the ESP32's enable on the older boards, so it is only pulled up.
_ESP32 = [
    Resource("held_high", 0, Pins("L2", dir="o"), _IO),
    Resource("undriven", 0, Pins("F1", dir="io"), Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")),
]

ULX3S_25F = Board(
    name="ulx3s-25f",
    platform=ULX3S_25F_Platform,
    chip=Ecp5(luts=24288, brams=56),
    clock_mhz=62.5,
    speed=3,
    loader="ulx3s",
    camera_mhz=25,
    leds=[("led", number) for number in range(8)],
    resources=[
        camera(_CAMERA, _IO, Attrs(PULLMODE="UP"), _J1),
        fifo(_FIFO, Attrs(IO_TYPE="LVCMOS33", SLEWRATE="FAST"), _J1),
        *pulses(_PULSES, _IO, _J1),
        *_ESP32,
    ],
)
ULX3S_85F = replace(
    ULX3S_25F,
    name="ulx3s-85f",
    platform=ULX3S_85F_Platform,
    chip=Ecp5(luts=83640, brams=208),
    speed=5,
)
