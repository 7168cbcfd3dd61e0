"""Pictures that a page holds within itself, as data URLs."""

import base64
import io
from contextlib import closing
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eded.errors import EdedError
from eded.host.runtime.streams import thinned
from eded.host.video import Clip, Still, clip_name, probe, read_frames
from eded.host.video.frames import UNTIMED_RATE
from eded.host.video.images import is_image

_RATE = Fraction(25, 2)
_READ_FRAMES = 750
_KEPT_FRAMES = 48
_SIZE = (240, 180)
_SLOWEST = 160  # milliseconds a frame; a long clip plays faster than life
_MOST_BYTES = 200_000


def still(pixels: np.ndarray) -> str:
    return _url(_webp(Image.fromarray(pixels), quality=80))


def moving(clip: Clip) -> str:
    """A small looping picture of a clip, or of the first minute of a long one."""
    if isinstance(clip, Path) and is_image(clip) and clip.is_file():
        clip = Still(clip)
    with closing(read_frames(clip, _RATE, colour=True)) as frames:
        kept, stride = thinned(islice(frames, _READ_FRAMES), _KEPT_FRAMES, _thumbnail)
    if not kept:
        raise EdedError(f"{clip_name(clip)}: no frames to show")
    period = 1000 * stride / (_RATE if probe(clip).rate else UNTIMED_RATE)
    while True:
        duration = min(_SLOWEST, round(period))
        data = _webp(kept[0], save_all=True, append_images=kept[1:], duration=duration, quality=55)
        if len(data) <= _MOST_BYTES or len(kept) <= 2:
            return _url(data)
        kept, period = kept[::2], 2 * period  # noise hardly compresses


def _thumbnail(frame: np.ndarray) -> Image.Image:
    image = Image.fromarray(frame)
    image.thumbnail(_SIZE)
    return image


def _webp(image: Image.Image, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", method=2, **options)
    return buffer.getvalue()


def _url(data: bytes) -> str:
    return "data:image/webp;base64," + base64.b64encode(data).decode()
