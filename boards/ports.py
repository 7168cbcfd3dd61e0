"""The byte transports to a real board."""

import errno
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import serial
from pyftdi.ftdi import Ftdi
from pyftdi.usbtools import UsbToolsError
from serial.tools import list_ports

from eded.errors import EdedError
from eded.hdl.link.protocol import BAUD

# The slowest build takes under a second over a frame that moves everywhere.
TIMEOUT_SECONDS = 3.0
_BITS_IN_FLIGHT = 10 * 2048  # the largest buffer of any board, which a slow line must first fill
_USB_CHUNK = 1 << 16  # pyftdi waits for each transfer, so small ones leave the bus idle
SERIAL_PERMISSION = "join the port's group (Debian: sudo adduser $USER dialout) and log in again"


def present() -> str:
    found = [port.device for port in list_ports.comports() if port.vid]
    return f"found {', '.join(found)}" if found else "no USB serial port was found"


def open_port(address: str, baud: int = BAUD) -> "Port":
    """`address` is a serial port, with @BAUD if it is not `baud`, or an ftdi:// URL."""
    if address.startswith("ftdi://"):
        return FifoPort(address)
    port, _, given = address.rpartition("@")
    if port and given.isdecimal() and int(given):
        return SerialPort(port, int(given))
    return SerialPort(address, baud)


def _serial_advice(error: Exception) -> str:
    number = getattr(error, "errno", None)
    # On Windows, pyserial keeps only the text of the error, and a port in use is "denied".
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "another program is using it, so close that"
    if number == errno.EACCES:
        return SERIAL_PERMISSION
    return f"check its name, and that the cable carries data; {present()}"


@contextmanager
def _worded(
    name: str, failure: str, advise: Callable[[Exception], str] | None = None
) -> Iterator[None]:
    try:
        yield
    except (OSError, OverflowError, ValueError, UsbToolsError) as error:
        cause, advice = " ".join(str(error).split()), f"; {advise(error)}" if advise else ""
        raise EdedError(f"{name}: {failure} ({cause}){advice}") from error


class SerialPort:
    def __init__(self, name: str, baud: int) -> None:
        self.name = name
        timeout = TIMEOUT_SECONDS + _BITS_IN_FLIGHT / baud
        with _worded(name, "cannot open the port", _serial_advice):
            self._port = serial.Serial(
                name, baud, timeout=timeout, write_timeout=timeout, exclusive=True
            )
        # FTDI bridges otherwise hold each confirmation for 16 ms. Not every driver offers this.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)

    def write(self, data: bytes) -> None:
        with _worded(self.name, "the board was disconnected"):
            self._port.write(data)

    def read(self) -> bytes:
        with _worded(self.name, "the board was disconnected"):
            return bytes(self._port.read(self._port.in_waiting or 1))

    def close(self) -> None:
        self._port.close()


class FifoPort:
    """An FT232H. A thread reads, since a device with unread replies stops taking input."""

    def __init__(self, url: str) -> None:
        self.name, self._chip = url, Ftdi()
        opening = _worded(url, "cannot open the FT232H", lambda _: "`eded doctor` may say why")
        with opening, ExitStack() as on_failure:
            on_failure.callback(self._release)
            self._chip.open_from_url(url)
            self._chip.set_bitmode(0xFF, Ftdi.BitMode.RESET)
            self._chip.set_bitmode(0xFF, Ftdi.BitMode.SYNCFF)
            self._chip.set_latency_timer(2)
            self._chip.set_flowctrl("hw")  # FTDI asks for it in this mode, or data is lost
            self._chip.write_data_set_chunksize(_USB_CHUNK)
            self._chip.purge_buffers()
            on_failure.pop_all()
        self._replies: queue.Queue[bytes | EdedError] = queue.Queue()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read_on, daemon=True)
        self._reader.start()

    def write(self, data: bytes) -> None:
        with _worded(self.name, "the board was disconnected, or takes no data"):
            self._chip.write_data(data)

    def read(self) -> bytes:
        try:
            reply = self._replies.get(timeout=TIMEOUT_SECONDS)
        except queue.Empty:
            return b""
        if isinstance(reply, EdedError):
            self._replies.put(reply)  # the reader has stopped, so this answers every later read
            raise reply
        return reply

    def close(self) -> None:
        self._closing.set()
        self._reader.join()
        self._release()

    def _release(self) -> None:
        with suppress(OSError):  # it may have been unplugged
            self._chip.close()

    def _read_on(self) -> None:
        try:
            with _worded(self.name, "the board was disconnected"):
                while not self._closing.is_set():
                    if data := self._chip.read_data(4096):
                        self._replies.put(bytes(data))
        except EdedError as error:
            self._replies.put(error)


Port = SerialPort | FifoPort
