"""Video files, through PyAV."""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES
from eded.host.video import damage
from eded.host.video.depth import SAMPLES
from eded.host.video.grey import DECODER_LIMIT, SIZE_LIMIT, GreyConverter, check_memory, check_size
from eded.host.video.source import Decoded, Source
from eded.host.video.structure import IMAGES, LEAST_SERIES, check_whole, cut_off, is_animation
from eded.host.video.timing import MAX_GAP

# Self-contained formats only: playlists (HLS, DASH, concat, SDP) would open whatever they name.
VIDEO_FORMATS = (
    "apng,asf,av1,avi,cine,dhav,dirac,dnxhd,dv,flv,gif,gxf,h261,h263,h264,hevc,ivf,live_flv,m4v,"
    "matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nut,obu,ogg,rm,ser,vc1,vvc,wtv,"
    "yuv4mpegpipe"
)
_AUDIO = "aac,ac3,aiff,amr,ape,au,caf,dts,eac3,flac,mp3,w64,wav,wv"  # opened to name the fault
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": f"{VIDEO_FORMATS},{_AUDIO}",
    "resync_size": str(2**31 - 1),  # MPEG-TS would give up after 64 kB of damage
}
_BROADCAST = ("mpegts", "mpeg")  # may start between key frames, or be spliced
_SEEK_SECONDS = 4  # nearer than this, decoding from the start is as quick
_DELAY = 32  # frames that may come out of a decoder between a fault and the gap that it leaves
_SURVEYED = 100  # packets, to tell a film from its thumbnails
THREADED_PIXELS = 1280 * 720  # below this, starting threads costs more than they save


@contextmanager
def open_video(path: Path, *, threads: bool) -> Iterator[Source]:
    """Open a file and decode its first frame. FFmpeg's errors in the block become EdedError."""
    kind = check_whole(path)
    if kind in ("webp", "tiff") and is_animation(path):
        from eded.host.video.animation import open_animation  # Pillow is slow to import

        with open_animation(path, kind) as animation:
            yield animation
        return
    # FFmpeg would go by the name, or take the file for its first picture.
    form = "mjpeg" if kind == "mjpeg" and _is_motion_jpeg(path) else None
    if kind in IMAGES and not form and not is_animation(path):
        raise EdedError(f"{path}: a single image, not a video; give a folder of numbered images")
    try:
        container = _open(path, form)
    except av.FFmpegError as error:
        check_memory(path, error, 0, 0)
        if kind:
            cause = "the header is damaged or cut off; copy or record it again"
        else:
            cause = "not a video in a known format; convert it to MP4, or leave it out"
        raise EdedError(f"{path}: {cause}") from error
    with container:
        sizes = [(s.width, s.height) for s in container.streams.video if s.codec_context]
        try:
            with closing(Video(path, container, threads)) as video:
                yield video
        except (av.FFmpegError, MemoryError) as error:
            check_memory(path, error, *max(sizes, default=(0, 0)))
            raise EdedError(
                f"{path}: the video is damaged ({getattr(error, 'strerror', error)}); "
                "copy or record it again"
            ) from error


def _open(path: Path | str, form: str | None) -> InputContainer:
    # The prefix keeps a name with a colon from being taken for a protocol.
    return av.open(
        f"file:{path}", "r", form, options=_OPTIONS | DECODER_LIMIT, metadata_errors="replace"
    )


def _reopen(path: Path | str, container: InputContainer) -> InputContainer:
    return _open(path, container.format.name.split(",")[0])


def _is_motion_jpeg(path: Path) -> bool:
    with suppress(av.FFmpegError), _open(path, "mjpeg") as container:
        return sum(bool(p.size) for p in islice(container.demux(), LEAST_SERIES)) == LEAST_SERIES
    return False


class Video(Source):
    """The picture stream of an open file. A `live` one may start anywhere, and has no gaps."""

    def __init__(
        self, path: Path | str, container: InputContainer, threads: bool, live: bool = False
    ) -> None:
        self._path, self._container, self._live = path, container, live
        self._broadcast = live or container.format.name in _BROADCAST
        self._stream = stream = _picture_stream(path, container, live)
        # An MP4 with its index in front can end early with every box intact.
        if not live and "mp4" in container.format.name and len(index := stream.index_entries):
            last = index[len(index) - 1]
            if last.pos + last.size > Path(path).stat().st_size:
                raise cut_off(path)

        decoder = stream.codec_context
        check_size(path, decoder.width, decoder.height)
        decoder.options = dict(DECODER_LIMIT)
        if threads and decoder.width * decoder.height >= THREADED_PIXELS:
            decoder.thread_type = "AUTO"
        else:
            decoder.thread_count = 1
        if not decoder.width and not live:  # FFmpeg forgets a size that is over its limit
            raise EdedError(
                f"{path}: the frames are damaged or exceed {SIZE_LIMIT}; "
                "copy it again or scale it down"
            )

        # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
        self._by_dts = container.format.name == "avi"
        self._faults = 0
        self._latest: deque[float] = deque(maxlen=_DELAY)  # stamps of packets since a fault
        self._decoded = self._decode()
        if (first := next(filter(None, self._decoded), None)) is None:
            check_memory(path, None, decoder.width, decoder.height)
            cause = "is damaged throughout" if self._faults else "has no frames"
            raise EdedError(f"{path}: the video {cause}; copy or record it again")
        self._first = first
        samples = () if live else _samples(path, container, stream.index)
        super().__init__(GreyConverter(path, first, stream.sample_aspect_ratio, samples))
        self.rate = _nominal_rate(container, stream)
        self.rate_is_guessed = container.format.name == "mjpeg"
        self.claimed_seconds = float((stream.duration or 0) * (stream.time_base or 0))
        self.claimed_seconds = self.claimed_seconds or (container.duration or 0) / av.time_base
        self._unit = float(stream.time_base or 0)
        self._origin = (container.start_time or 0) / av.time_base
        if self._by_dts and not self._faults:
            self._origin = (first.dts or 0) * self._unit
        self.start = max(0, self._seconds(first) or 0)  # the sound may start before the picture

    def duration(self) -> float:
        self.claimed_seconds = (self._container.duration or 0) / av.time_base
        return super().duration()

    def timed(self, start: float = 0) -> Decoded:
        """Frames with no time get the one that the rate implies. A gap has None at each end."""
        period = float(1 / self.rate)
        if self._faults and self.start and not self._broadcast:
            self.gaps.append((0, self.start))
        self._seek(start)
        before, faults, doubtful, smeared = None, self._faults, 0, False
        seconds = -period
        for frame in chain([self._first], self._decoded):
            stamp = None if frame is None else self._seconds(frame)
            if stamp is not None:
                seconds = stamp
            elif frame is not None or self._first.pts is None:
                seconds += period
            if frame is None:
                continue
            if faults != self._faults:
                faults, doubtful = self._faults, _DELAY
            if doubtful or smeared:  # at other times, a leap is a pause in the recording
                doubtful = max(0, doubtful - 1)
                if before and self.gaps and self.gaps[-1][0] - _DELAY * period < seconds <= before:
                    continue  # held up in the decoder until after its time
                leap = 0 if before is None else seconds - before
                if leap > 1.5 * period and not (self._broadcast and leap > MAX_GAP):  # a splice
                    yield from self._gap(seconds - leap + period, seconds)
                    smeared = not frame.key_frame
                elif smeared and frame.key_frame:  # what the damage left behind vanishes at once
                    frame, smeared = None, False
            yield seconds, frame
            before = seconds
        reached = max(self._latest, default=0) * self._unit - self._origin
        self.seconds = max(seconds, before or 0, reached) + period
        if before is not None and self._faults and self.seconds > before + 1.5 * period:
            yield from self._gap(before + period, self.seconds)

    def _gap(self, start: float, end: float) -> Decoded:
        period = float(1 / self.rate)
        # Frames too few to fill a patch are as good as lost.
        joins = self.gaps and 0 <= start - self.gaps[-1][1] < (MIN_FRAMES - 0.5) * period
        self.gaps.append((self.gaps.pop()[0] if joins else start, end))
        yield start, None
        if end - start > 1.5 * period:
            yield end - period, None

    def _seconds(self, frame: av.VideoFrame) -> float | None:
        stamp = frame.dts if self._by_dts else frame.pts
        return None if stamp is None else stamp * self._unit - self._origin

    def _seek(self, seconds: float) -> None:
        """Go to a key frame no later than `seconds`. Without an index, a seek can overshoot."""
        if seconds < _SEEK_SECONDS or self._seconds(self._first) is None:
            return
        for back in (0, _SEEK_SECONDS, 8 * _SEEK_SECONDS, seconds + _SEEK_SECONDS):
            self._decoded.close()
            target = round((seconds - back + self._origin) / self._unit)
            self._container.seek(max(0, target), stream=self._stream)
            self._decoded = self._decode()
            if (first := next(filter(None, self._decoded), None)) is not None:
                self._first = first
                if (self._seconds(first) or 0) <= seconds:
                    return

    def close(self) -> None:
        self._decoded.close()

    def _decode(self) -> Generator[av.VideoFrame | None, None, None]:
        """Frames, and None for each that failed. Either kind of loss counts as a fault."""
        started, container, stream = False, self._container, self._stream
        for packet in container.demux(stream) if self._live else damage.packets(container, stream):
            if not isinstance(packet, av.Packet):
                self._faults += 1
                self._latest.append(packet)
                continue
            if packet.is_corrupt and not self._live:
                end = (packet.pos or 0) + packet.size
                if not self._broadcast and end >= (container.size or 0):
                    raise cut_off(self._path)  # the demuxer ran out of bytes
                self._faults += 1
                self._latest.clear()  # the clock may start again
            if not packet.size and packet.dts is not None:
                continue  # marks a repeated frame, but would tell the decoder to finish
            frames: list[av.VideoFrame | None]
            try:
                frames = list(stream.decode(packet))
            except av.FFmpegError as error:
                check_memory(self._path, error, stream.width, stream.height)
                if self._live and (started or not isinstance(error, av.InvalidDataError)):
                    raise
                frames = [] if self._live else [None]
            for frame in frames:
                # What a decoder patches up would jump. A first frame has nothing to jump from.
                if frame is None or (frame.is_corrupt and started and not self._live):
                    self._faults += 1
                    yield None
                else:
                    started = True
                    yield frame
            if self._faults and not packet.is_discard and not packet.is_corrupt:
                stamp = packet.dts if self._by_dts else packet.pts
                self._latest.extend(() if stamp is None else [stamp])


def _samples(path: Path | str, opened: InputContainer, index: int) -> Iterator[av.VideoFrame]:
    """Frames from all through a file, as far as it can be searched."""
    with suppress(av.FFmpegError), _reopen(path, opened) as container:
        stream = container.streams[index]
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.options = dict(DECODER_LIMIT)
        stream.codec_context.thread_count = 1
        if not container.duration:
            yield from islice(container.decode(stream), 8, 8 * SAMPLES, 8)
            return
        for part in range(1, SAMPLES):
            container.seek((container.start_time or 0) + container.duration * part // (SAMPLES - 1))
            # The second, lest every search end at a first frame that is the only key frame.
            yield from islice(container.decode(stream), 2)


def _picture_stream(path: Path | str, container: InputContainer, live: bool) -> av.VideoStream:
    # Cover art and chapter thumbnails are listed as video streams.
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        cause = "audio only" if container.streams.audio else "no video stream"
        raise EdedError(f"{path}: {cause}; give a file with moving pictures")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise EdedError(f"{path}: no decoder for its video codec; convert it to H.264")
    if len(streams) > 1 and not live:  # a thumbnail need not be marked as one
        with _reopen(path, container) as again:
            listed = again.demux([again.streams[stream.index] for stream in streams])
            counts = Counter(p.stream.index for p in islice(listed, _SURVEYED) if p.size)
        most = max(counts.values(), default=0)
        streams = [stream for stream in streams if 5 * counts[stream.index] >= most]
    return max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))


def _nominal_rate(container: InputContainer, stream: av.VideoStream) -> Fraction:
    """The round rate (30, not a phone's 29.987) if the frames keep to it, else their average."""
    guessed, average = stream.guessed_rate, stream.average_rate
    if container.format.flags & av.format.Flags.no_timestamps.value:  # type: ignore[operator]
        # A bare stream's average is the demuxer's default. Only its header knows better.
        return Fraction(stream.codec_context.framerate or average or 25)
    if container.format.name == "avi":
        average = _indexed_rate(stream)  # the header gives only a clock, whose ticks may be empty
    if guessed and (not average or abs(guessed / average - 1) < 0.02):
        return Fraction(guessed)
    return Fraction(average or 25)


def _indexed_rate(stream: av.VideoStream) -> Fraction | None:
    """The frames a second in an AVI's index. Skipped ticks make it rough, so it is rounded."""
    index = stream.index_entries
    if len(index) < 10 or not stream.time_base:
        return None
    seconds = (index[len(index) - 1].timestamp - index[0].timestamp) * stream.time_base
    if seconds <= 0:
        return None
    rate = (len(index) - 1) / seconds
    return rate if rate < 10 or rate == stream.guessed_rate else Fraction(round(rate))
