"""Still images, and folders of numbered ones."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from eded.errors import EdedError, EdedWarning
from eded.golden.config import MIN_FRAMES
from eded.host.video.depth import SAMPLES, is_deep, level_table
from eded.host.video.grey import (
    DECODER_LIMIT,
    SIZE_LIMIT,
    GreyConverter,
    Orientation,
    check_memory,
    check_size,
    from_array,
)
from eded.host.video.structure import IMAGES, check_whole, is_animation

_SUFFIXES = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|p[bgpn]m)", re.IGNORECASE)
_DIGITS = re.compile(r"(\d+)")
_COMPARED = 16  # images at the start of a folder, to tell photos from frames


def is_image(path: Path) -> bool:
    """Whether a file is one picture. An animation is a video, though it is named like an image."""
    return _named_as_image(path) and not is_animation(path)


def is_numbered_image(path: Path) -> bool:
    return bool(_DIGITS.search(path.stem)) and is_image(path)


def _named_as_image(path: Path) -> bool:
    return bool(_SUFFIXES.fullmatch(path.suffix)) and not path.name.startswith(".")


def check_images(folder: Path) -> None:
    """Refuse the folder if any image is empty, cut off or not an image. Decodes nothing."""
    for path in image_sequence(folder):
        _decoder_name(path)


def read_images(folder: Path, *, colour: bool = False) -> Iterator[np.ndarray]:
    paths, converter = image_sequence(folder), None
    thumbnails: list[np.ndarray] = []
    for path in paths:
        with _decoding(path) as frame:
            converter = converter or GreyConverter(path, frame, samples=_samples(paths))
            pixels = (converter.colour if colour else converter.convert)(frame, Orientation(frame))
        if len(thumbnails) < _COMPARED:
            down, across = (max(1, side // 24) for side in pixels.shape[:2])
            thumbnails.append(pixels[::down, ::across].flatten())
        yield pixels
    if len(thumbnails) >= MIN_FRAMES and _unrelated(thumbnails):
        warnings.warn(
            f"{folder}: its images look like separate photos, not frames of one video, so its "
            "label means little; for photos, train with --method forest or interaction",
            EdedWarning,
            stacklevel=2,
        )


def _samples(paths: list[Path]) -> Iterator[av.VideoFrame]:
    for part in range(1, SAMPLES):
        with _decoding(paths[(len(paths) - 1) * part // (SAMPLES - 1)]) as frame:
            yield frame


def _unrelated(thumbnails: list[np.ndarray]) -> bool:
    """Whether most pictures share little with the one before, beyond what noise explains."""
    levels = np.array(thumbnails, np.float32)
    levels -= levels.mean(axis=1, keepdims=True)
    power, change = (levels**2).mean(axis=1), (np.diff(levels, axis=0) ** 2).mean(axis=1)
    # Independent pictures differ by the sum of their powers.
    cuts = (change > 0.6 * (power[:-1] + power[1:])) & (change > 30**2)
    return bool(cuts.mean() > 0.5)


def read_still(path: Path, *, colour: bool) -> np.ndarray:
    """An image as a viewer shows it: upright, and over white where it is transparent."""
    with _decoding(path) as frame:
        layers = Orientation(frame).apply(frame.to_ndarray(format="rgba"))
        if is_deep(frame) and level_table([frame]) is not None:
            layers = np.dstack([GreyConverter(path, frame).colour(frame), layers[..., 3]])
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
    except (av.FFmpegError, IndexError, MemoryError) as error:
        check_memory(path, error, decoder.width, decoder.height)
        raise EdedError(
            f"{path}: the image is damaged or exceeds {SIZE_LIMIT}; replace it"
        ) from error


def image_sequence(folder: Path) -> list[Path]:
    """The folder's numbered images, with 2 before 10."""
    paths = sorted(p for p in folder.iterdir() if _named_as_image(p) and _DIGITS.search(p.stem))
    if not paths or is_animation(paths[0]):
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
