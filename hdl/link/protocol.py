"""The packet format, and its software end."""

import struct
import zlib
from typing import NamedTuple

from amaranth.lib import data, enum
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC

# Raised whenever the packets or the recogniser's arithmetic change.
VERSION = 3
BAUD = 3_000_000  # the most that the ULX3S's bridge offers

CRC = CRC32_ISO_HDLC(data_width=8)
CRC_BYTES = 4
HEADER = struct.Struct("<BBH")  # kind, sequence number, payload length
MAX_PAYLOAD = 0xFFFF

# SLIP framing (RFC 1055): a delimiter never appears inside a packet, so either end can find the
# start of the next packet after any damage.
DELIMITER, ESCAPE = 0xC0, 0xDB
ESCAPED = {ESCAPE: 0xDD, DELIMITER: 0xDC}


class Kind(enum.IntEnum, shape=8):  # type: ignore[call-arg]
    START = 1
    PROTOTYPES = 2
    WEIGHTS = 3
    PIXELS = 4
    END = 5
    PING = 6
    STATUS = 0x81
    RESULT = 0x82
    PICTURE = 0x83


STATUS = data.StructLayout(
    {
        "version": 8,
        "columns": 8,
        "rows": 8,
        "classes": 8,
        "prototypes": 16,
        "speed": 8,
        "stabilise": 1,
        "running": 1,
        "motion_field": 1,
        "last_state": 2,  # the most states − 1
        "portrait": 1,
        "_": 2,
        "buffer": 16,  # bytes that the host may send ahead; 0 if the transport can push back
        "bad_packets": 16,
        "lost_bytes": 16,
        "clocks": 32,  # from the clip's first pixel to its label
    }
)

# Before a picture's pixels: the state, the width and height ÷ 8, and the frames a second.
PICTURE = struct.Struct("<BBBB")


class Packet(NamedTuple):
    kind: int
    sequence: int
    payload: bytes = b""


def encode(packet: Packet) -> bytes:
    body = HEADER.pack(packet.kind, packet.sequence, len(packet.payload)) + packet.payload
    body += zlib.crc32(body).to_bytes(CRC_BYTES, "little")
    for byte, stand_in in ESCAPED.items():
        body = body.replace(bytes([byte]), bytes([ESCAPE, stand_in]))
    return body.join([bytes([DELIMITER])] * 2)


def decode(frame: bytes) -> Packet | None:
    """The packet in the bytes between two delimiters, or None if it is damaged."""
    for byte, stand_in in reversed(ESCAPED.items()):
        frame = frame.replace(bytes([ESCAPE, stand_in]), bytes([byte]))
    body, check = frame[:-CRC_BYTES], int.from_bytes(frame[-CRC_BYTES:], "little")
    if len(body) < HEADER.size or zlib.crc32(body) != check:
        return None
    kind, sequence, length = HEADER.unpack_from(body)
    payload = body[HEADER.size :]
    return Packet(kind, sequence, payload) if len(payload) == length else None
