"""Finding the frames that damage has taken from a video, and telling the user."""

import warnings
from collections.abc import Iterator, Sequence

import av
from av.container import InputContainer
from av.stream import Discard

from eded.errors import EdedError, EdedWarning

Gap = tuple[float, float]  # from and to, in seconds

MOST_LOST = 0.5  # of a clip that is to get one label

_NAMED = 3  # gaps in a message
_FRAMING = 256  # bytes; the headers between two packets take fewer


def report(name: object, gaps: Sequence[Gap], seconds: float, *, labelled: bool) -> None:
    """Name the gaps in a clip of so many seconds, or refuse it if its label would mean nothing."""
    if not gaps:
        return
    lost = sum(end - start for start, end in gaps)
    where = ", ".join(f"from {start:.2f} to {end:.2f} s" for start, end in gaps[:_NAMED])
    if len(gaps) > _NAMED:
        where += f" and in {len(gaps) - _NAMED} more places"
    fault = f"{name}: the video is damaged {where} ({lost:.2f} of {seconds:.2f} s)"
    if labelled and lost > MOST_LOST * seconds:
        raise EdedError(f"{fault}; too little is left to label, so copy or record it again")
    warnings.warn(f"{fault}; the rest is used", EdedWarning, stacklevel=2)


def packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | float]:
    """A file's picture packets, and a time in the stream's units wherever some were skipped.

    Demuxers step over damage in silence, and a leap in time alone may be a camera's pause.
    """
    name = container.format.name
    if name in ("matroska,webm", "flv"):
        return _by_bytes(container, stream)
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    return _by_index(container, stream) if name == "avi" else container.demux(stream)


def _by_index(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | float]:
    """AVI times its frames by counting them, so those after a loss would come early."""
    index, place, late, started = stream.index_entries, 0, 0, False
    count = len(index)  # without an index in the file, it grows as packets are read
    for packet in container.demux(stream):
        # Each look at a packet or at the index is slow beside a small frame's decoding.
        if packet.size and (byte := packet.pos) is not None and (stamp := packet.dts) is not None:
            expected = place
            while place < count and (listed := index[place].pos + 8) < byte:
                place += 1
            if place < count and listed == byte:
                # A seek also lands further on, but at the right time.
                if place > expected and (started or index[place].timestamp != stamp):
                    late = index[place].timestamp - stamp
                    yield stamp + late
                place, started = place + 1, True
            if late:
                packet.dts = stamp + late
        yield packet
    if started and place < count:
        yield index[count - 1].timestamp


def _by_bytes(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | float]:
    """Every byte should belong to a packet of some stream."""
    start, end, last = None, 0, None
    for packet in container.demux():
        if packet.pos is not None and packet.pts is not None:
            if last and packet.pos - end > _FRAMING and not _has_alpha(last):
                yield 0
            # Laced packets share a position.
            end = (end if packet.pos == start else packet.pos) + packet.size
            start, last = packet.pos, packet
        if packet.stream.index == stream.index:
            yield packet
    if last and container.size and container.duration and stream.time_base and last.time_base:
        claimed = container.duration / av.time_base
        missing = claimed - float(((last.pts or 0) + (last.duration or 0)) * last.time_base)
        # A header may overstate the duration, but then no bytes are left over to match.
        if missing > 0.5 and 1 - end / container.size > missing / claimed / 2:
            yield claimed / stream.time_base - (last.duration or 0)


def _has_alpha(packet: av.Packet) -> bool:
    return packet.has_sidedata("matroska_block_additional")
