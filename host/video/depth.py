"""Choosing which of 65,536 levels become the 256 that are worked on.

Depth, thermal and industrial cameras save 10 to 14 bits in 16 and do not say so. A thermal scene
also fills only a sliver of its range.
"""

from collections.abc import Iterable

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

SAMPLES = 5  # frames from all through a clip, as the first may be dark or empty
# The same grey levels on every CPU, so that scores can be compared between machines.
EXACT = int(Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.BITEXACT)

_TOP = 0xFFFF
_OVERSHOOT = 1.03  # from lossy coding, or from turning colour to grey
_OUTLIERS = 0.001  # at each end: dead and hot pixels


def is_deep(frame: VideoFrame) -> bool:
    layout = frame.format
    least = 12 if layout.name.startswith("gray") else 16
    return least <= layout.components[0].bits <= 16 and "f16" not in layout.name


def deep_grey(frame: VideoFrame, scaler: VideoReformatter, width: int, height: int) -> np.ndarray:
    """The stored levels as uint16, with no black level taken off."""
    if frame.format.name.startswith("gray16") and (frame.width, frame.height) == (width, height):
        plane, order = frame.planes[0], ">u2" if frame.format.is_big_endian else "<u2"
        levels = memoryview(plane)
        return np.ndarray((height, width), order, levels, strides=(plane.line_size, 2))
    return scaler.reformat(
        frame,
        width,
        height,
        "gray16le",
        src_colorspace=Colorspace.DEFAULT,
        dst_colorspace=Colorspace.DEFAULT,
        interpolation=EXACT,
        src_color_range=ColorRange.JPEG,
        dst_color_range=ColorRange.JPEG,
        threads=1,
    ).to_ndarray()


def level_table(frames: Iterable[VideoFrame]) -> np.ndarray | None:
    """The uint8 for each 16-bit level, or None if the frames use the whole range.

    One table serves a whole clip: a scale that followed each frame would flicker.
    """
    low, high, scaler = _TOP, 0, VideoReformatter()
    for frame in filter(is_deep, frames):
        step = max(1, frame.height // 64)
        levels = deep_grey(frame, scaler, frame.width, frame.height)[::step, ::step]
        levels = np.sort(levels[(levels > 0) & (levels < _TOP)])  # both mean "no reading"
        if len(levels):
            spare = int(len(levels) * _OUTLIERS)
            low, high = min(low, int(levels[spare])), max(high, int(levels[-1 - spare]))
        if high - low > _TOP // 4 * _OVERSHOOT:
            return None
    if high < low:
        return None
    # Whole bits where they give enough contrast, so that one camera's clips share a scale.
    black = 0.0
    tops = 0xFF, 0x3FF, 0xFFF, 0x3FFF, _TOP
    width: float = next(top for top in tops if high <= top * _OVERSHOOT)
    if high - low <= width / 4:
        width = max(255, 1.5 * (high - low))  # any narrower would only magnify noise
        black = max(0, (low + high - width) / 2)
    ramp = (np.arange(_TOP + 1, dtype=np.float32) - black) * (255 / width)
    return ramp.clip(0, 255).round().astype(np.uint8)
