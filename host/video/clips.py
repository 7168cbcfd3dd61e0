"""One interface over every kind of clip: video files, parts of them, image folders and arrays."""

import os
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.host.runtime.files import path_of
from eded.host.video.damage import report
from eded.host.video.decoding import open_video
from eded.host.video.grey import check_size, from_array
from eded.host.video.images import check_images, image_sequence, read_images, read_still
from eded.host.video.timing import Timeline


@dataclass(frozen=True)
class Excerpt:
    """The part of a video file from `start` to `end` seconds."""

    video: Path
    start: float
    end: float

    @property
    def path(self) -> Path:
        return self.video

    def __str__(self) -> str:
        return f"{self.video} from {self.start:g} to {self.end:g} s"


@dataclass(frozen=True, eq=False)
class Still:
    """A picture, as a clip of one frame: a file, or uint8 `[y, x]` or `[y, x, red green blue]`."""

    image: Path | np.ndarray

    @property
    def path(self) -> Path | None:
        return path_of(self.image)

    def __str__(self) -> str:
        return "array image" if isinstance(self.image, np.ndarray) else str(self.image)


@dataclass(frozen=True, eq=False)
class FrameStream:
    """Grey frames at the model's rate, as a clip to read once. If `live`, read little ahead."""

    frames: Iterable[np.ndarray]
    live: bool


Clip = str | os.PathLike | np.ndarray | Excerpt | Still | FrameStream

_ARRAY = "array clip"


@dataclass(frozen=True)
class ClipInfo:
    """A clip's name for messages, its displayed size and its frames a second.

    Arrays and image folders have no `rate`: they are taken to be at the model's already.
    """

    name: str
    width: int
    height: int
    rate: Fraction | None
    claimed_seconds: float = field(default=0, compare=False)  # by the header, which may be wrong


def clip_name(clip: Clip) -> str:
    """What messages call a clip."""
    return _ARRAY if isinstance(clip, np.ndarray) else str(clip)


def files_of(clip: Clip) -> list[Path]:
    """Every file that is read for a clip, in order."""
    if (path := path_of(clip)) is None:
        return []
    return image_sequence(path) if path.is_dir() else [path]


def with_absolute_path(clip: Clip) -> Clip:
    """The same clip, named so that it does not depend on the working directory."""
    if (path := path_of(clip)) is None:
        return clip
    if isinstance(clip, Excerpt):
        return replace(clip, video=path.absolute())
    return Still(path.absolute()) if isinstance(clip, Still) else path.absolute()


def probe(clip: Clip) -> ClipInfo:
    """Describe a clip from its structure and first frame. Raise EdedError if it is unreadable."""
    if isinstance(clip, np.ndarray):
        _check_pixels(_ARRAY, clip)
        return ClipInfo(_ARRAY, clip.shape[2], clip.shape[1], None)
    if isinstance(clip, Still):
        height, width = _picture(clip, colour=False).shape
        return ClipInfo(str(clip), width, height, None)
    with _reading(clip) as path:
        if path.is_dir():
            check_images(path)
            height, width = next(read_images(path)).shape
            return ClipInfo(str(path), width, height, None)
        with open_video(path, threads=False) as video:
            name, seconds = str(path), video.claimed_seconds
            if isinstance(clip, Excerpt):
                name, seconds = str(clip), min(seconds, clip.end) - clip.start
            return ClipInfo(name, video.width, video.height, video.rate, seconds)


def duration(video: Path) -> float:
    """A video file's length in seconds."""
    with _reading(video) as path, open_video(path, threads=False) as opened:
        return opened.duration()


def exceeds(clip: Clip, info: ClipInfo, rate: Fraction, frames: int) -> bool:
    """Whether a clip has more than so many frames at `rate`, without reading them all."""
    if isinstance(clip, Excerpt):
        return (clip.end - clip.start) * rate > frames
    if info.rate is None:
        return len(clip if isinstance(clip, np.ndarray) else files_of(clip)) > frames
    return (
        not 0 < info.claimed_seconds * rate <= frames
        and duration(files_of(clip)[0]) * rate > frames
    )


def read_frames(
    clip: Clip,
    rate: Fraction,
    timeline: Timeline | None = None,
    *,
    colour: bool = False,
    blank: bool = False,
    labelled: bool = False,
) -> Generator[np.ndarray, None, None]:
    """Stream upright, full-range, C-contiguous uint8 `[y, x]` frames at `rate` a second.

    Frames may be kept but not changed: a repeat is the same array again, and the frames of an
    array clip may be views of it. Errors are raised during iteration. `timeline` learns of pauses
    that were shortened. With `colour`, frames are `[y, x, red green blue]`.

    Damage leaves a gap, which an EdedWarning names once the frames have ended. A gap repeats the
    frame before it or, with `blank`, is black: no edge can be matched across that, so it shows
    no motion. A clip that is to be `labelled` as a whole is refused if most of it is lost.
    """
    if rate <= 0:
        raise ValueError(f"the frame rate must be positive, not {rate}")
    if isinstance(clip, Still):
        yield _picture(clip, colour=colour)
        return
    if isinstance(clip, FrameStream):
        yield from clip.frames
        return
    if isinstance(clip, np.ndarray):
        _check_pixels(_ARRAY, clip)
        clip = np.asarray(clip)  # a subclass may be slow to index
        usable = clip.ndim == 3 + colour and clip[0].flags.c_contiguous and clip.flags.writeable
        yield from clip if usable else (from_array(frame, colour=colour) for frame in clip)
        return
    with _reading(clip) as path:
        if path.is_dir():
            yield from read_images(path, colour=colour)
        else:
            with open_video(path, threads=True) as video:
                if isinstance(clip, Excerpt):
                    timed, timeline = video.excerpt(clip.start, clip.end), None
                else:
                    timed = video.timed()
                if timeline:
                    timeline.skip(0, video.start)
                yield from video.resampled(timed, rate, timeline, colour=colour, blank=blank)
            report(clip, video.gaps, video.seconds, labelled=labelled)
            if video.rate_is_guessed:
                warnings.warn(
                    f"{path}: records no frame rate, so {video.rate} a second is assumed; "
                    "if that is wrong, convert it to MP4 at its true rate",
                    EdedWarning,
                    stacklevel=2,
                )


def _picture(still: Still, *, colour: bool) -> np.ndarray:
    if not isinstance(image := still.image, np.ndarray):
        with _reading(image) as path:
            return read_still(path, colour=colour)
    _check_pixels(still, image, "y, x")
    return from_array(image, colour=colour)


def _check_pixels(name: object, pixels: np.ndarray, axes: str = "frame, y, x") -> None:
    rank = len(axes.split())
    is_grey_or_colour = pixels.ndim == rank or pixels.shape[rank:] == (3,)
    if pixels.dtype != np.uint8 or not is_grey_or_colour or not pixels.size:
        raise EdedError(
            f"{name}: got {pixels.dtype} of shape {pixels.shape}; "
            f"expected a non-empty uint8 array [{axes}] or [{axes}, red green blue]"
        )
    check_size(name, pixels.shape[rank - 1], pixels.shape[rank - 2])


@contextmanager
def _reading(clip: object) -> Iterator[Path]:
    """Yield the clip's path, and word the file system's errors for the user."""
    if isinstance(clip, Excerpt):
        clip = clip.video
    if not isinstance(clip, str | os.PathLike):
        raise EdedError(
            f"a clip is a path or a uint8 array [frame, y, x], not {type(clip).__name__}"
        )
    try:
        yield Path(clip)
    except FileNotFoundError as error:
        raise EdedError(f"{error.filename}: no such file or folder; check the path") from error
    except OSError as error:
        raise EdedError(
            f"{error.filename or clip}: cannot read ({error.strerror}); "
            "check the path and its permissions"
        ) from error
