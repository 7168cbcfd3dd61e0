"""The host's end of a board with a camera: its state in words, and its pictures."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from eded.boards import ports
from eded.errors import EdedError
from eded.golden import config as c
from eded.hdl.link import protocol
from eded.hdl.link.protocol import PICTURE, Kind, Packet
from eded.hdl.standalone.state import State, words

_ADVICE = {
    State.STARTING: "it has not finished a frame, so check the wires PCLK, HREF and VSYNC",
    State.NO_CAMERA: (
        "no OV7670 answers, so check its power, that RESET is high and PWDN low, and the wires "
        "XCLK, SIOC and SIOD"
    ),
    State.WRONG_BYTE_ORDER: (
        "the camera does not keep its settings, so check its power, and pull SIOD up with 4.7 kΩ"
    ),
    State.NO_PICTURE: (
        "the camera answers but its frames are missing or torn, so check and shorten the wires "
        "PCLK, HREF and VSYNC"
    ),
    State.BAD_MODEL: "the model in the flash is damaged, so run `eded flash` again",
}
_LONGEST_PACKET = 2 * protocol.MAX_PAYLOAD


class Picture(NamedTuple):
    number: int  # counts packets, modulo 256
    state: State
    rate: int
    pixels: np.ndarray | None


def fault(name: str, state: State) -> EdedError:
    return EdedError(f"{name}: {words(state)}; {_ADVICE[state]}")


def packets(port: ports.Port) -> Iterator[Packet]:
    """The intact packets, until there has been none for as long as a board may take."""
    rest, last = b"", time.monotonic()
    while time.monotonic() - last < ports.TIMEOUT_SECONDS and (data := port.read()):
        *frames, rest = (rest[-_LONGEST_PACKET:] + data).split(bytes([protocol.DELIMITER]))
        for packet in filter(None, map(protocol.decode, frames)):
            yield packet
            last = time.monotonic()


def unbroken_run(name: str, received: Iterator[Packet]) -> tuple[int, Iterator[np.ndarray]]:
    """Wait for a frame. Returns the frames a second, and the frames until one is missing."""
    pictures, deadline = filter(None, map(_picture, received)), None
    for first in pictures:
        if first.pixels is not None:
            return first.rate, _consecutive(first, pictures)
        deadline = deadline or time.monotonic() + ports.TIMEOUT_SECONDS
        if first.state in (State.NO_CAMERA, State.WRONG_BYTE_ORDER):
            raise fault(name, first.state)
        if time.monotonic() > deadline:
            raise fault(name, State.NO_PICTURE)
    raise EdedError(
        f"{name}: sends no pictures; check the port, and that the board holds a bitstream from "
        "`eded build --picture`"
    )


def _consecutive(first: Picture, rest: Iterator[Picture]) -> Iterator[np.ndarray]:
    for number, picture in enumerate(chain([first], rest), first.number):
        if picture.pixels is None or picture.number != number % 256:
            return
        yield picture.pixels


def _picture(packet: Packet) -> Picture | None:
    if packet.kind != Kind.PICTURE or len(packet.payload) < PICTURE.size:
        return None
    state, columns, rows, rate = PICTURE.unpack_from(packet.payload)
    pixels = np.frombuffer(packet.payload, np.uint8, offset=PICTURE.size)
    shape = rows * c.SIZE_STEP, columns * c.SIZE_STEP
    if state >= len(State) or not rate or pixels.size not in (0, shape[0] * shape[1]):
        return None
    frame = pixels.reshape(shape).copy() if pixels.size else None
    return Picture(packet.sequence, State(state), rate, frame)
