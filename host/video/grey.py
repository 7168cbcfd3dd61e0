"""From a decoded frame to the grey picture that a player would show."""

import struct
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from eded.errors import EdedError
from eded.host.video.depth import EXACT, deep_grey, is_deep, level_table

MAX_SIDE = 8192
# Stops a decoder before it allocates for a huge frame. FFmpeg counts row padding too.
DECODER_LIMIT = {"max_pixels": str((MAX_SIDE + 128) ** 2)}
SIZE_LIMIT = f"the limit of {MAX_SIDE} pixels a side"

# Formats whose first plane is luma: its bits, and whether it is full range whatever the tag says.
_LUMA_FIRST = {
    **dict.fromkeys(("yuv420p", "yuv422p", "yuv444p", "yuv411p", "yuva420p", "nv12"), (8, False)),
    **dict.fromkeys(("yuvj420p", "yuvj422p", "yuvj444p", "gray"), (8, True)),
    **{f"yuv{kind}p{bits}le": (bits, False) for kind in (420, 422, 444) for bits in (10, 12)},
}
_DECODING_BYTES = 32  # for each pixel: a generous guess at what a decoder holds
_FULL_RANGE = int(ColorRange.JPEG)
_LUMA = np.array([77, 150, 29], np.uint16)  # ITU-R BT.601, in 256ths


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise EdedError(f"{name}: frames of {width}x{height} exceed {SIZE_LIMIT}; scale it down")


def check_memory(name: object, error: Exception | None, width: int, height: int) -> None:
    """Blame memory for a failure if it is short. Decoders often report that as bad data."""
    try:
        if isinstance(error, MemoryError):
            raise error
        np.empty(width * height * _DECODING_BYTES, np.uint8)  # never touched, so it costs nothing
    except MemoryError:
        raise EdedError(
            f"{name}: out of memory while decoding; free some, use fewer --jobs or scale it down"
        ) from error


def from_array(pixels: np.ndarray, *, colour: bool) -> np.ndarray:
    """A grey or colour picture as a new array of the kind that is wanted."""
    if pixels.ndim == 2:
        return np.dstack([pixels] * 3) if colour else pixels.copy()
    return pixels.copy() if colour else ((pixels @ _LUMA + 128) >> 8).astype(np.uint8, "C")


class Orientation:
    """The quarter turn and flips nearest to a frame's display matrix."""

    def __init__(self, frame: VideoFrame) -> None:
        # `frame.side_data` would tie the frame into a cycle that only the collector frees.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        # A stored pixel (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else struct.unpack_from("5i", matrix)
        self.transposed = abs(b) + abs(c) > abs(a) + abs(d)
        across, down = (c, b) if self.transposed else (a, d)
        self._down, self._across = (-1 if sign < 0 else 1 for sign in (down, across))

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return turned[:: self._down, :: self._across]

    def upright(self, grey: np.ndarray) -> np.ndarray:
        """As `apply`, but contiguous, and a copy only if it must be."""
        if self.transposed:  # most of what phones film
            from eded.host.cpu.turning import transposed

            return np.ascontiguousarray(transposed(grey[:: self._across])[:: self._down])
        return grey if self._down == self._across == 1 else self.apply(grey).copy()


class GreyConverter:
    """Converts the frames of one clip, all to the displayed size of the first.

    `samples` are more of its frames. They are read only to choose a scale for 16-bit levels.
    """

    def __init__(
        self,
        name: object,
        first: VideoFrame,
        aspect: Fraction | None = None,
        samples: Iterable[VideoFrame] = (),
    ) -> None:
        self._unmeasured = chain([first], samples) if is_deep(first) else None
        self._table: np.ndarray | None = None
        self._orientation = Orientation(first)
        size = max(1, round(first.width * (aspect or 1))), first.height
        self.width, self.height = size[::-1] if self._orientation.transposed else size
        check_size(name, self.width, self.height)
        self._scaler = VideoReformatter()  # one for the clip: setting it up is slow
        from eded.host.cpu.luma import from_luma  # listing clips should not load kernels

        self._from_luma = from_luma

    def colour(self, frame: VideoFrame, orientation: Orientation | None = None) -> np.ndarray:
        """The picture as `[y, x, red green blue]`."""
        orientation = orientation or self._orientation
        width, height = self._stored_size(orientation)
        if (table := self._levels(frame)) is not None:
            if not frame.format.is_rgb:
                return np.dstack([self.convert(frame, orientation)] * 3)
            picture = self._scaler.reformat(frame, width, height, "rgb48le", threads=1)
            return table.take(orientation.apply(picture.to_ndarray()))
        picture = self._scaler.reformat(frame, width, height, "rgb24", threads=1)
        return orientation.apply(picture.to_ndarray()).copy()

    def convert(self, frame: VideoFrame, orientation: Orientation | None = None) -> np.ndarray:
        orientation = orientation or self._orientation
        width, height = self._stored_size(orientation)
        bits, full_range = _LUMA_FIRST.get(frame.format.name, (0, False))
        plane = VideoPlane(frame, 0)  # `planes` would make all three
        stride = plane.line_size
        if bits and stride > 0 and (frame.width, frame.height) == (width, height):
            stretch = not full_range and frame.color_range != _FULL_RANGE
            if bits == 8:
                return orientation.upright(self._from_luma(plane, stride, (height, width), stretch))
            from eded.host.cpu.deep_luma import LANES, from_deep_luma

            if width >= LANES:
                grey = from_deep_luma(plane, stride, (height, width), bits, stretch)
                return orientation.upright(grey)
        if (table := self._levels(frame)) is not None:
            return table.take(orientation.apply(deep_grey(frame, self._scaler, width, height)))
        scaled = self._scaler.reformat(
            frame,
            width,
            height,
            "gray",
            # With unequal matrices the scaler goes through RGB, which is slow and shifts levels.
            src_colorspace=Colorspace.DEFAULT,
            dst_colorspace=Colorspace.DEFAULT,
            interpolation=EXACT,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return orientation.apply(scaled.to_ndarray()).copy()

    def _stored_size(self, orientation: Orientation) -> tuple[int, int]:
        return (self.height, self.width) if orientation.transposed else (self.width, self.height)

    def _levels(self, frame: VideoFrame) -> np.ndarray | None:
        if self._unmeasured:
            self._table, self._unmeasured = level_table(self._unmeasured), None
        return self._table if self._table is not None and is_deep(frame) else None
