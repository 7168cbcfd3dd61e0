"""Still images, and folders of numbered ones."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from eded.errors import EdedError
from eded.host.video.grey import (
    DECODER_LIMIT,
    SIZE_LIMIT,
    GreyConverter,
    Orientation,
    check_size,
    from_array,
)
from eded.host.video.structure import IMAGES, check_whole

_SUFFIXES = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|p[bgpn]m)", re.IGNORECASE)
_DIGITS = re.compile(r"(\d+)")


def is_image(path: Path) -> bool:
    return bool(_SUFFIXES.fullmatch(path.suffix)) and not path.name.startswith(".")


def is_numbered_image(path: Path) -> bool:
    return is_image(path) and bool(_DIGITS.search(path.stem))


def check_images(folder: Path) -> None:
    """Refuse the folder if any image is empty, cut off or not an image. Decodes nothing."""
    for path in image_sequence(folder):
        _decoder_name(path)


def read_images(folder: Path, *, colour: bool = False) -> Iterator[np.ndarray]:
    converter = None
    for path in image_sequence(folder):
        with _decoding(path) as frame:
            converter = converter or GreyConverter(path, frame)
            pixels = (converter.colour if colour else converter.convert)(frame, Orientation(frame))
        yield pixels


def read_still(path: Path, *, colour: bool) -> np.ndarray:
    """An image as a viewer shows it: upright, and over white where it is transparent."""
    with _decoding(path) as frame:
        layers = Orientation(frame).apply(frame.to_ndarray(format="rgba"))
    pixels, cover = layers[..., :3], layers[..., 3:].astype(np.uint16)
    if cover.min() < 255:  # the colours under transparent pixels are arbitrary
        pixels = (255 - ((255 - pixels) * cover + 127) // 255).astype(np.uint8)
    return from_array(pixels, colour=colour)


@contextmanager
def _decoding(path: Path) -> Iterator[av.VideoFrame]:
    # Not av.open, which would decode each image a second time to describe it.
    decoder = av.CodecContext.create(_decoder_name(path), "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options = dict(DECODER_LIMIT)
    decoder.thread_count = 1
    try:
        frame = (decoder.decode(av.Packet(path.read_bytes())) or decoder.decode(None))[0]
        check_size(path, frame.width, frame.height)
        yield frame
    except (av.FFmpegError, IndexError) as error:
        raise EdedError(
            f"{path}: the image is damaged or exceeds {SIZE_LIMIT}; replace it"
        ) from error


def image_sequence(folder: Path) -> list[Path]:
    """The folder's numbered images, with 2 before 10."""
    paths = sorted(filter(is_numbered_image, folder.iterdir()))
    if not paths:
        raise EdedError(
            f"{folder}: holds no numbered images; "
            "a clip is a video file or a folder of images such as 001.png, 002.png"
        )
    series = {_DIGITS.sub("#", path.stem).casefold(): path.name for path in reversed(paths)}
    if len(series) > 1:  # frames and their masks, say, which would play one after the other
        one, other = sorted(series.values())[:2]
        raise EdedError(
            f"{folder}: mixes series of images ({one}, {other}); give each its own folder"
        )
    return sorted(paths, key=lambda path: [int(part) for part in _DIGITS.findall(path.stem)])


def _decoder_name(path: Path) -> str:
    kind = check_whole(path)
    if kind is None or kind not in IMAGES:
        raise EdedError(f"{path}: not a PNG, JPEG, BMP, TIFF, WebP or PNM image; replace it")
    return kind
