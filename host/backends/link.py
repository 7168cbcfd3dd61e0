"""The host's end of the link: numbering, flow control, and faults in words."""

import secrets
from collections import deque
from typing import Any, Protocol

import numpy as np

from eded.errors import EdedError
from eded.hdl.link import protocol
from eded.hdl.link.protocol import Kind, Packet

# How much may be stale or noise before a packet, until the host gives up.
_STALE_BYTES = 1 << 16
_DELIMITER = bytes([protocol.DELIMITER])
_RETRY = "check the cable and run it again"


class Transport(Protocol):
    name: str

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Some bytes, or none once it is clear that none are coming."""


class Link:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        # A random start keeps an earlier run's replies from passing as answers.
        self.sequence = secrets.randbelow(256)
        self.status: Any = None  # the latest
        self.sent = self.confirmed = 0  # bytes, and those that the device has found good
        self._pings: deque[tuple[int, int]] = deque()  # unanswered: (sequence, bytes sent)
        self._results: deque[Packet] = deque()
        self._received = bytearray()
        self._baseline = 0, 0  # the sequence and the bad packets at the last `synchronise`

    def fault(self, cause: str) -> EdedError:
        return EdedError(f"{self.transport.name}: {cause}")

    def synchronise(self) -> None:
        """Get a status, past whatever an interrupted run left on the link."""
        self._pings.clear()
        self._results.clear()
        self.send(Kind.PING)
        skipped = 0
        while skipped < _STALE_BYTES:
            frame = self._next_frame()
            skipped += len(frame) + 1
            packet = protocol.decode(frame)
            if packet and (packet.kind, packet.sequence) == (Kind.STATUS, self.sequence):
                if packet.payload[:1] != bytes([protocol.VERSION]):
                    raise self.fault(
                        "the bitstream is from another version of eded; "
                        "run `eded build` again and flash the result"
                    )
                self.status, self.confirmed = self._status(packet), self.sent
                self._baseline = self.sequence, self.status.bad_packets
                self._pings.clear()
                return
        raise self.foreign()

    def send(self, kind: int, payload: bytes = b"") -> None:
        """Send a packet, once the device's buffer is sure to have room for it."""
        self.sequence = (self.sequence + 1) % 256
        wire = protocol.encode(Packet(kind, self.sequence, payload))
        while self._pings and 0 < self.status.buffer < self.sent + len(wire) - self.confirmed:
            self._receive()
        self.transport.write(wire)
        self.sent += len(wire)
        if kind == Kind.PING:
            self._pings.append((self.sequence, self.sent))

    def stream(self, kind: int, data: bytes) -> None:
        """Send data of any length. Behind a buffer, a PING after each packet asks for more room."""
        # Escapes can double a packet, and the next must fit beside it.
        size = self.status.buffer // 5 or protocol.MAX_PAYLOAD
        for start in range(0, len(data), size):
            self.send(kind, data[start : start + size])
            if self.status.buffer:
                self.send(Kind.PING)

    def confirm(self, sent: int) -> None:
        """Wait until the first `sent` bytes, which end in a PING, are known to be good."""
        while self.confirmed < sent:
            self._receive()

    def result(self, number: int, items: int) -> np.ndarray:
        while not self._results:
            self._receive()
        packet = self._results.popleft()
        if packet.sequence != number % 256:
            raise self.fault(f"a reply was lost or repeated; {_RETRY}")
        if len(packet.payload) != 4 * items:
            raise self.foreign()
        return np.frombuffer(packet.payload, "<i4")

    def _receive(self) -> None:
        packet = protocol.decode(self._next_frame())
        if packet is None:
            raise self.fault(f"a reply was damaged; {_RETRY}")
        if packet.kind == Kind.RESULT:
            self._results.append(packet)
            return
        if packet.kind != Kind.STATUS:
            raise self.foreign()
        self.status, (first_ping, known_bad) = self._status(packet), self._baseline
        clean = self.status.bad_packets == known_bad
        if clean and not self.status.running and packet.sequence == first_ping:
            return  # a second answer, from before the clip began
        if not (clean and self.status.running):
            raise self.fault(
                f"data was damaged on its way to the device ({self.status.bad_packets} bad packets "
                f"and {self.status.lost_bytes} lost bytes since power-up); {_RETRY}"
            )
        # The device answers close pings once, with the number of the last packet that it has read.
        age = (self.sequence - packet.sequence) % 256
        while self._pings and (self.sequence - self._pings[0][0]) % 256 >= age:
            _, self.confirmed = self._pings.popleft()

    def _next_frame(self) -> bytes:
        while True:
            frame, found, rest = self._received.lstrip(_DELIMITER).partition(_DELIMITER)
            if found:
                self._received = rest
                return bytes(frame)
            data = self.transport.read()
            if not data:
                raise self.fault(
                    "no answer; check the cable, and that the board holds a bitstream "
                    "from `eded build`"
                )
            self._received += data
            if len(self._received) > _STALE_BYTES:
                raise self.foreign()

    def foreign(self) -> EdedError:
        self._received.clear()
        return self.fault(
            "what it sends is not eded's packets; check the port, and that the board holds a "
            "bitstream from `eded build` without --camera"
        )

    def _status(self, packet: Packet) -> Any:
        if 8 * len(packet.payload) != protocol.STATUS.size:
            raise self.foreign()
        return protocol.STATUS.from_bits(int.from_bytes(packet.payload, "little"))
