"""Opening a live source once. A lost connection raises EdedError or ends the frames."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from eded.errors import EdedError
from eded.host.video import Timeline, read_frames
from eded.host.video.decoding import VIDEO_FORMATS, Video
from eded.host.video.grey import DECODER_LIMIT
from eded.host.video.timing import resample

T = TypeVar("T")

STALL_SECONDS = 5.0

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "srt", "tcp", "udp")
_OPTIONS = {
    "protocol_whitelist": ",".join([*_SCHEMES, "rtp", "tls", "crypto"]),
    "format_whitelist": f"{VIDEO_FORMATS},hls,rtsp",
    "analyzeduration": "300000",  # microseconds; the default would start five seconds behind
    "fpsprobesize": "3",
    **DECODER_LIMIT,
}
_UNSTAMPED = ("mpjpeg", "mjpeg", "h264", "hevc")  # FFmpeg would make up 25 frames a second
_USUAL_RATE = Fraction(25)


@dataclass(frozen=True)
class Connection:
    """Frames at the rate asked for. A `recording` has an end, and must be paced by its reader."""

    frames: Iterator[np.ndarray]
    timeline: Timeline
    recording: bool


def shown(source: str) -> str:
    """The source as messages name it: a URL loses its password and its query."""
    if source.isdecimal():
        return f"camera {source}"
    return re.sub(r"(?<=://).*@|\?.*", "", source) if "://" in source else source


def connect(source: str, rate: Fraction, colour: bool) -> AbstractContextManager[Connection]:
    """`source` is a camera's number or device, a URL, or a file."""
    if "://" in source:
        return _stream(source, rate, colour)
    if source.isdecimal() or source.startswith("/dev/"):
        return _camera(source, rate, colour)
    return _file(Path(source), rate, colour)


@contextmanager
def _file(path: Path, rate: Fraction, colour: bool) -> Iterator[Connection]:
    timeline = Timeline()
    with closing(read_frames(path, rate, timeline, colour=colour)) as frames:
        yield Connection(frames, timeline, recording=True)


@contextmanager
def _stream(url: str, rate: Fraction, colour: bool) -> Iterator[Connection]:
    name, timeline = shown(url), Timeline()
    if url.partition("://")[0] not in _SCHEMES:
        raise EdedError(f"{name}: unknown kind of URL; use one of {', '.join(_SCHEMES)}")
    try:
        with (
            av.open(
                url, options=_OPTIONS, timeout=STALL_SECONDS, metadata_errors="replace"
            ) as container,
            closing(Video(name, container, threads=False, live=True)) as video,
        ):
            timed = video.timed()
            if container.format.name in _UNSTAMPED:
                timed = _by_arrival((frame for _, frame in timed), video.rate)
            frames = video.resampled(timed, rate, timeline, colour=colour)
            yield Connection(frames, timeline, recording=bool(container.duration))
    except av.FFmpegError as error:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        raise EdedError(f"{name}: cannot read the stream ({cause}); check the address") from error


@contextmanager
def _camera(source: str, rate: Fraction, colour: bool) -> Iterator[Connection]:
    import cv2  # drives each system's cameras by number, which FFmpeg does not

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera = cv2.VideoCapture(int(source) if source.isdecimal() else source)

    def pictures() -> Iterator[np.ndarray]:
        while (shot := camera.read())[0]:
            yield cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB if colour else cv2.COLOR_BGR2GRAY)

    try:
        if not camera.isOpened():
            raise EdedError(
                f"{shown(source)}: cannot open the camera; "
                "check that it is plugged in, that you may use it, and that no other program does"
            )
        claimed = camera.get(cv2.CAP_PROP_FPS)
        nominal = Fraction(round(claimed)) if 1 <= claimed <= 1000 else _USUAL_RATE
        timeline = Timeline()
        ticks = resample(_by_arrival(pictures(), nominal), nominal, rate, timeline)
        frames = (picture for picture, repeats in ticks for _ in range(repeats))
        yield Connection(frames, timeline, recording=False)
    finally:
        camera.release()


def _by_arrival(frames: Iterable[T], claimed: Fraction) -> Iterator[tuple[float, T]]:
    """Stamp frames with the clock, smoothed: jitter would repeat some frames and skip others."""
    period, seconds = float(1 / claimed), 0.0
    for number, frame in enumerate(frames):
        late = time.monotonic() - seconds - period
        if number == 0 or late > 0.5:
            seconds += period + late
        else:
            seconds += max(period / 4, period + late / 8)
            period = max(0.001, period + late / 128)
        yield seconds, frame
