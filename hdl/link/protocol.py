"""The packet format, and its software end.

A packet is its kind (1 byte), a sequence number (1), the payload's length (2), the payload, and
zlib's CRC-32 of all those (4). Numbers are little-endian. The host adds 1 to the sequence number
for each packet, modulo 256, from a random start.

Commands
--------
START: The 11 bytes of `settings.SETTINGS`. Resets the pipeline, but not its model, and runs if the
    settings fit the build and `min_patch_bits` is at least 1.
PROTOTYPES: 96 bytes each, as 16-bit codes [y, x, step].
WEIGHTS: `settings.weight_bytes`.
PIXELS: Grey bytes in raster order, frame after frame.
END: Closes the clip, and drops any partial frame. The last RESULT follows.
PING: A STATUS follows. Close pings may share one.

Prototypes, weights and pixels may be split over packets anywhere. The model goes after START and
before any pixel, and may be left out if the device has kept running since it was loaded.

Replies
-------
STATUS: The layout below, from bit 0 up, with the sequence number of the last good packet read.
RESULT: Signed 32-bit numbers: a match a prototype, a score a class, and the label (255 for none).
    The first has the START's sequence number, and later ones count on from it. The matches are
    those of the hop alone. In a stream the label is the hop's event; in a clip, the scores and the
    label are those of the clip so far. With the setting `motion_field`, each RESULT is instead a
    row of cell codes, for every frame but the first, and none follows END.
PICTURE: Unasked, and only from a build that sends its camera's picture: the header below, and then
    a frame. The levels 192 and 219 are sent one lower. While there are no frames it has no pixels.

Flow control and faults
-----------------------
If STATUS gives a `buffer`, the host keeps at most that many unconfirmed bytes in flight. A STATUS
confirms all bytes up to the PING that it answers.

The device uses a payload as it arrives, before the check. So at a packet that is damaged, lost or
repeated, it stops until the next START, counts a bad packet and sends a STATUS, and its model must
be loaded again. A result may be believed only once a STATUS has confirmed all the bytes behind it.
"""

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
        "columns": 8,  # the largest width / 8
        "rows": 8,
        "classes": 8,  # the most, as for prototypes
        "prototypes": 16,
        "speed": 8,
        "stabilise": 1,
        "running": 1,
        "motion_field": 1,
        "last_state": 2,  # the most states − 1
        "portrait": 1,
        "_": 2,
        "buffer": 16,  # bytes that the host may send ahead; 0 if the transport can push back
        "bad_packets": 16,  # since power-up, as for lost bytes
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
