"""Opening a live source once. A lost connection raises EdedError or ends the frames."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import av
import numpy as np

from eded.errors import EdedError
from eded.extras import missing_extra
from eded.host.video import Timeline, read_frames
from eded.host.video.decoding import VIDEO_FORMATS, Video
from eded.host.video.grey import DECODER_LIMIT
from eded.host.video.timing import resample

T = TypeVar("T")

STALL_SECONDS = 5.0
PERMISSION_SECONDS = 20.0

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "tcp", "udp")
_OPTIONS = {
    "protocol_whitelist": ",".join([*_SCHEMES, "rtp", "tls", "crypto"]),
    "format_whitelist": f"{VIDEO_FORMATS},hls,rtsp",
    "analyzeduration": "300000",  # microseconds; the default would start five seconds behind
    "fpsprobesize": "3",
    "rtsp_flags": "prefer_tcp",  # UDP gets no further than a firewall or a container
    **DECODER_LIMIT,
}
_UNSTAMPED = ("mpjpeg", "mjpeg", "h264", "hevc")  # FFmpeg would make up 25 frames a second
_USUAL_RATE = Fraction(25)
_ASKING_SECONDS = 0.5
_BOARD = "board:"
_MACOS_SETTING = "allow your terminal in System Settings, Privacy & Security, Camera"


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
    """`source` is a camera's number or device, "board:" and a port, a URL, or a file."""
    if source.startswith(_BOARD):
        return _board(source, rate, colour)
    if "://" in source:
        return _stream(source, rate, colour)
    if source.isdecimal() or source.startswith("/dev/"):
        return _camera(source, rate, colour)
    return _file(Path(source), rate, colour)


def fixed_rate(source: str) -> Fraction | None:
    """A board's frames a second. It would repeat frames at any other rate."""
    if not source.startswith(_BOARD):
        return None
    with _board_frames(source) as (rate, _):
        return rate


def ask_permission(source: str, notify: Callable[[str], None]) -> None:
    """macOS asks the user only for the main thread, and OpenCV does not wait for the answer."""
    if sys.platform != "darwin" or not source.isdecimal():
        return
    for attempt in range(round(PERMISSION_SECONDS / _ASKING_SECONDS) + 1):
        camera = _capture(source)
        allowed = camera.isOpened()
        camera.release()
        if allowed:
            return
        if not attempt:
            notify(f"{shown(source)}: waiting for permission to use it")
        time.sleep(_ASKING_SECONDS)
    raise EdedError(f"{shown(source)}: cannot open the camera; plug it in, and {_MACOS_SETTING}")


@contextmanager
def _board_frames(source: str) -> Iterator[tuple[Fraction, Iterator[np.ndarray]]]:
    try:
        from eded.boards import camera, ports
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, "fpga") from error
    if not (address := source.removeprefix(_BOARD)):
        raise EdedError(f"board: name its port, as in board:/dev/ttyUSB1; {ports.present()}")
    with closing(ports.open_port(address)) as port:
        rate, frames = camera.unbroken_run(port.name, camera.packets(port))
        yield Fraction(rate), frames


@contextmanager
def _board(source: str, rate: Fraction, colour: bool) -> Iterator[Connection]:
    with _board_frames(source) as (nominal, pictures):
        timed = ((None, np.dstack([grey] * 3) if colour else grey) for grey in pictures)
        yield _live(timed, nominal, rate)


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


def _capture(source: str) -> Any:
    import cv2  # drives each system's cameras by number, which FFmpeg does not

    logging: Any = getattr(cv2.utils, "logging", cv2)  # where older versions keep it
    logging.setLogLevel(0)  # silent
    return cv2.VideoCapture(int(source) if source.isdecimal() else source)


@contextmanager
def _camera(source: str, rate: Fraction, colour: bool) -> Iterator[Connection]:
    import cv2

    camera = _capture(source)

    def pictures() -> Iterator[np.ndarray]:
        if not (shot := camera.read())[0]:
            raise EdedError(
                f"{shown(source)}: opens but gives no frames; close any program that uses it, or "
                "for a Raspberry Pi's ribbon camera give the URL of a stream from rpicam-vid"
            )
        while shot[0]:
            yield cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB if colour else cv2.COLOR_BGR2GRAY)
            shot = camera.read()

    try:
        if not camera.isOpened():
            raise EdedError(
                f"{shown(source)}: cannot open the camera; "
                "check that it is plugged in, that you may use it, and that no other program does"
            )
        claimed = camera.get(cv2.CAP_PROP_FPS)
        nominal = Fraction(round(claimed)) if 1 <= claimed <= 1000 else _USUAL_RATE
        yield _live(_by_arrival(pictures(), nominal), nominal, rate)
    finally:
        camera.release()


def _live(
    timed: Iterable[tuple[float | None, np.ndarray]], nominal: Fraction, rate: Fraction
) -> Connection:
    timeline = Timeline()
    ticks = resample(timed, nominal, rate, timeline)
    frames = (picture for picture, repeats in ticks for _ in range(repeats))
    return Connection(frames, timeline, recording=False)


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
