"""Saving video."""

import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from eded.errors import EdedError
from eded.host.runtime.files import replacing

_H264 = "libx264", {"crf": "17", "preset": "superfast"}
_ENCODERS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".avi": ("mpeg4", {"qmin": "2", "qmax": "2"}),
    ".webm": ("libvpx-vp9", {"crf": "15", "b": "0", "deadline": "realtime", "cpu-used": "8"}),
}


def encoder_for(path: str | os.PathLike[str]) -> tuple[str, dict[str, str]]:
    """The codec and options for the format that the suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in _ENCODERS:
        raise EdedError(f"{path}: unknown video format; end the name in {', '.join(_ENCODERS)}")
    return _ENCODERS[suffix]


def write_video(
    path: str | os.PathLike[str], frames: Iterable[np.ndarray], rate: Fraction | int
) -> None:
    """Encode uint8 `[y, x]` or RGB frames, with slight loss, in the format of the suffix."""
    codec, options = encoder_for(path)
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise EdedError(f"{path}: no frames to write; give at least one")

    def checked(pixels: np.ndarray) -> np.ndarray:
        is_picture = pixels.ndim == 2 or pixels.shape[2:] == (3,)
        if pixels.dtype != np.uint8 or not is_picture or pixels.shape != first.shape:
            raise EdedError(
                f"{path}: got a frame of {pixels.dtype} and shape {pixels.shape}; "
                "expected uint8 arrays [y, x] of one size"
            )
        return np.ascontiguousarray(pixels)

    height, width = checked(first).shape[:2]
    # Players expect 4:2:0, in which H.264 cannot hold an odd size.
    layout = "yuv444p" if codec == "libx264" and (width % 2 or height % 2) else "yuv420p"
    scaler = VideoReformatter()
    with replacing(path) as temporary, av.open(f"file:{temporary}", "w") as container:
        stream = container.add_stream(codec, Fraction(rate), options=dict(options))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = width, height, layout
        stream.codec_context.thread_count = 1  # the output would vary with the number of cores
        for index, pixels in enumerate(chain([first], rest)):
            frame = scaler.reformat(
                av.VideoFrame.from_ndarray(checked(pixels), "gray" if first.ndim == 2 else "rgb24"),
                format=layout,
                src_color_range=ColorRange.JPEG,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
