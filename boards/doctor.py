"""Checks of a desk. Each returns a line on what it found, or raises one that says what to do."""

import os
import subprocess
import time
from contextlib import closing
from itertools import chain
from pathlib import Path

from serial.tools import list_ports

from eded.boards import BOARDS, camera, find_board, ports
from eded.boards.build import find_tool
from eded.boards.flashing import find_loader, usb_permission
from eded.boards.tops import TEXT_BAUD
from eded.errors import EdedError
from eded.golden import config as c
from eded.hdl.link import protocol
from eded.hdl.link.protocol import Kind, Packet
from eded.hdl.standalone.state import ENQUIRY, State, answer

USB_NODES = Path("/dev/bus/usb")
_FTDI = 0x0403  # every board's bridge is theirs, or says that it is
_LOADER_SECONDS = 10
_ASKING_SECONDS = 0.2  # between enquiries to a board that is still starting


def tools() -> str:
    names = {"yosys"}
    for board in map(find_board, BOARDS):
        names |= {board.chip.place_and_route(board.platform())[0], board.chip.pack()[0]}
    for name in sorted(names):
        find_tool(name)
    return f"tools: {', '.join(sorted(names))}"


def loader() -> str:
    tool = find_loader()
    try:
        done = subprocess.run(
            [tool, "-V"], capture_output=True, text=True, errors="replace", timeout=_LOADER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EdedError(f"{tool}: does not run ({error}); install it again") from error
    said = " ".join((done.stdout + done.stderr).split())
    if done.returncode:
        raise EdedError(f"{tool}: does not run ({said or 'no message'}); install it again")
    return f"loader: {said}"


def usb() -> str:
    """Nothing is opened, since a port may belong to something else."""
    bridges = sorted(port for port in list_ports.comports() if port.vid == _FTDI)
    if not bridges:
        raise EdedError("USB: no board was found; plug it in, with a cable that carries data")
    faults = []
    for bridge in bridges:
        if Path(bridge.device).is_absolute() and not _may_use(Path(bridge.device)):
            faults.append(f"{bridge.device}: you may not use it; {ports.SERIAL_PERMISSION}")
        # The loader opens the USB device itself. Only Linux has this path.
        if folder := getattr(bridge, "usb_device_path", None):
            bus, device = (int(Path(folder, name).read_text()) for name in ("busnum", "devnum"))
            if not _may_use(node := USB_NODES / f"{bus:03}" / f"{device:03}"):
                faults.append(f"{node}: the loader may not use it; {usb_permission()}")
    if faults:
        raise EdedError(*dict.fromkeys(faults))
    return f"USB: {', '.join(f'{bridge.device} ({bridge.description})' for bridge in bridges)}"


def board(address: str) -> str:
    """Ask as each kind of bitstream expects. None takes harm from the other's question."""
    found = _by_packet(address) or (not address.startswith("ftdi://") and _by_text(address))
    if not found:
        raise EdedError(
            f"{address}: no answer; run `eded flash`, and if the board has two ports use the second"
        )
    return f"{address}: {found}"


def _may_use(path: Path) -> bool:
    return os.access(path, os.R_OK | os.W_OK)


def _by_packet(address: str) -> str | None:
    with closing(ports.open_port(address)) as port:
        port.write(protocol.encode(Packet(Kind.PING, 0)))
        received = camera.packets(port)
        for packet in received:
            if packet.kind == Kind.STATUS:
                return _limits(address, packet.payload)
            if packet.kind == Kind.PICTURE:
                rate, frames = camera.unbroken_run(address, chain([packet], received))
                frame = next(frames)
                return (
                    f"sends pictures of {frame.shape[1]}×{frame.shape[0]}, {rate} a second, "
                    f"with levels from {frame.min()} to {frame.max()}"
                )
            if packet.kind != Kind.RESULT:  # an echo, say; a result is left from an earlier run
                break
    return None


def _limits(address: str, payload: bytes) -> str:
    if 8 * len(payload) != protocol.STATUS.size or payload[0] != protocol.VERSION:
        raise EdedError(
            f"{address}: the bitstream is from another version of eded; "
            "run `eded build` again and flash the result"
        )
    status = protocol.STATUS.from_bits(int.from_bytes(payload, "little"))
    return (
        f"ready for models of up to {status.columns * c.SIZE_STEP}×{status.rows * c.SIZE_STEP}, "
        f"{status.prototypes} prototypes and {status.classes} classes"
    )


def _by_text(address: str) -> str | None:
    with closing(ports.open_port(address, TEXT_BAUD)) as port:
        deadline = time.monotonic() + ports.TIMEOUT_SECONDS
        while (state := _ask(port)) is State.STARTING and time.monotonic() < deadline:
            time.sleep(_ASKING_SECONDS)
    if state not in (None, State.RUNNING):
        raise camera.fault(address, state)
    return "stands alone, and is running" if state is State.RUNNING else None


def _ask(port: ports.Port) -> State | None:
    port.write(bytes([ENQUIRY]))
    heard, deadline = b"", time.monotonic() + ports.TIMEOUT_SECONDS
    while time.monotonic() < deadline and (data := port.read()):
        heard += data
        for state in State:
            if answer(state) in heard:
                return state
    return None
