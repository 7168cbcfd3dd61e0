"""Video files, through PyAV."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from itertools import chain, dropwhile, repeat, takewhile
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition

from eded.errors import EdedError
from eded.host.video.grey import DECODER_LIMIT, SIZE_LIMIT, GreyConverter, check_size
from eded.host.video.structure import IMAGES, check_whole, cut_off
from eded.host.video.timing import Timeline, resample

# Self-contained formats only: playlists (HLS, DASH, concat, SDP) would open whatever they name.
VIDEO_FORMATS = (
    "apng,asf,av1,avi,cine,dhav,dirac,dnxhd,dv,flv,gif,gxf,h261,h263,h264,hevc,ivf,live_flv,m4v,"
    "matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nut,obu,ogg,rm,ser,vc1,vvc,wtv,"
    "yuv4mpegpipe"
)
_AUDIO = "aac,ac3,aiff,amr,ape,au,caf,dts,eac3,flac,mp3,w64,wav,wv"  # opened to name the fault
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": f"{VIDEO_FORMATS},{_AUDIO}"}
_BROADCAST = ("mpegts", "mpeg")  # may start between key frames, or be spliced
_SEEK_SECONDS = 4  # nearer than this, decoding from the start is as quick
THREADED_PIXELS = 1280 * 720  # below this, starting threads costs more than they save


@contextmanager
def open_video(path: Path, *, threads: bool) -> Iterator["Video"]:
    """Open a file and decode its first frame. FFmpeg's errors in the block become EdedError."""
    kind = check_whole(path)
    try:
        # The prefix keeps a name with a colon from being taken for a protocol.
        container = av.open(
            f"file:{path}", options=_OPTIONS | DECODER_LIMIT, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        if kind in IMAGES:
            cause = "a single image, not a video; give a folder of numbered images"
        elif kind:
            cause = "the header is damaged or cut off; copy or record it again"
        else:
            cause = "not a video in a known format; convert it to MP4, or leave it out"
        raise EdedError(f"{path}: {cause}") from error
    try:
        with container, closing(Video(path, container, threads)) as video:
            yield video
    except av.FFmpegError as error:
        raise EdedError(
            f"{path}: the video is damaged ({error.strerror}); copy or record it again"
        ) from error


class Video:
    """The picture stream of an open file, to be read once. A `live` one may start anywhere."""

    def __init__(
        self, path: Path | str, container: InputContainer, threads: bool, live: bool = False
    ) -> None:
        self._path, self._container = path, container
        self._broadcast = live or container.format.name in _BROADCAST
        self._stream = stream = _picture_stream(path, container)
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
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

        self._decoded = self._decode()
        if (first := next(self._decoded, None)) is None:
            raise EdedError(f"{path}: the video has no frames; copy or record it again")
        self._first = first
        self._grey = GreyConverter(path, first, stream.sample_aspect_ratio)
        self.width, self.height = self._grey.width, self._grey.height
        self.rate = _nominal_rate(container, stream)
        self.claimed_seconds = float((stream.duration or 0) * (stream.time_base or 0))
        self.claimed_seconds = self.claimed_seconds or (container.duration or 0) / av.time_base
        # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
        self._by_dts = container.format.name == "avi"
        self._unit = float(stream.time_base or 0)
        self._origin = (container.start_time or 0) / av.time_base
        if self._by_dts:
            self._origin = (first.dts or 0) * self._unit

    def frames(
        self, rate: Fraction, timeline: Timeline | None = None, *, colour: bool = False
    ) -> Iterator[np.ndarray]:
        if timeline:  # the sound may start before the picture
            timeline.skip(0, max(0, self._seconds(self._first) or 0))
        return self.resampled(self.timed(), rate, timeline, colour=colour)

    def excerpt(
        self, start: float, end: float, rate: Fraction, *, colour: bool = False
    ) -> Iterator[np.ndarray]:
        half = float(1 / self.rate) / 2
        self._seek(start)
        timed = dropwhile(lambda pair: pair[0] < start - half, self.timed())
        return self.resampled(
            takewhile(lambda pair: pair[0] < end - half, timed), rate, colour=colour
        )

    def duration(self) -> float:
        """When the last frame ends. Headers can be missing or wrong, so that frame is decoded."""
        self._seek((self._container.duration or 0) / av.time_base)
        return max(seconds for seconds, _ in self.timed()) + float(1 / self.rate)

    def timed(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each frame with its time as a player shows it, or as the rate implies if it has none."""
        period = float(1 / self.rate)
        seconds = -period
        for frame in chain([self._first], self._decoded):
            stamp = self._seconds(frame)
            seconds = seconds + period if stamp is None else stamp
            yield seconds, frame

    def resampled(
        self,
        timed: Iterator[tuple[float, av.VideoFrame]],
        rate: Fraction,
        timeline: Timeline | None = None,
        *,
        colour: bool = False,
    ) -> Iterator[np.ndarray]:
        convert = self._grey.colour if colour else self._grey.convert
        for frame, count in resample(timed, self.rate, rate, timeline):
            yield from repeat(convert(frame), count)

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
            if (first := next(self._decoded, None)) is not None:
                self._first = first
                if (self._seconds(first) or 0) <= seconds:
                    return

    def close(self) -> None:
        self._decoded.close()

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        started = False
        for packet in self._container.demux(self._stream):
            if packet.is_corrupt and not self._broadcast:  # the demuxer ran out of bytes
                raise cut_off(self._path)
            if not packet.size and packet.dts is not None:
                continue  # marks a repeated frame, but would tell the decoder to finish
            try:
                frames = self._stream.decode(packet)
            except av.InvalidDataError:
                if started or not self._broadcast:
                    raise
                continue
            started = started or bool(frames)
            yield from frames


def _picture_stream(path: Path | str, container: InputContainer) -> av.VideoStream:
    # Cover art and chapter thumbnails are listed as video streams.
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        cause = "audio only" if container.streams.audio else "no video stream"
        raise EdedError(f"{path}: {cause}; give a file with moving pictures")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise EdedError(f"{path}: no decoder for its video codec; convert it to H.264")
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
