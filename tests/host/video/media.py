"""Test clips whose frames show their own number, written without the code under test."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest

from eded.errors import EdedError
from eded.host.video import probe, read_frames


def numbered(number, width=64, height=48):
    """Eight vertical bars that spell `number` in binary, which survives lossy coding."""
    bits = number >> (np.arange(width) * 8 // width) & 1
    return np.tile((40 + 170 * bits).astype(np.uint8), (height, 1))


def number_of(frame):
    height, width = frame.shape
    return sum(int(frame[height // 2, (2 * i + 1) * width // 16] > 125) << i for i in range(8))


def numbers(clip, rate=25):
    return [number_of(frame) for frame in read_frames(clip, Fraction(rate))]


class Pipe(io.BytesIO):
    """An output that a muxer cannot rewind to fill in lengths, as in a live recording."""

    def seekable(self):
        return False


def encode(
    path,
    frames=20,
    codec="libx264",
    *,
    rate=25,
    millis=None,
    layout="yuv420p",
    full_range=False,
    options=None,
    muxer=None,
    live=False,
    sound=0,
    prepare=None,
):
    """Write grey `frames`, or that many numbered ones, at `rate` or at the times `millis`."""
    if isinstance(frames, int):
        frames = [numbered(number) for number in range(frames)]
    output = Pipe() if live else io.BytesIO()
    output.name = f"clip{path.suffix.lower()}"
    if muxer and "faststart" in muxer.get("movflags", ""):
        output = str(path)  # the muxer opens the file again by name
    with av.open(output, "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, Fraction(rate), options=options or {})
        stream.height, stream.width = frames[0].shape
        stream.pix_fmt = layout
        stream.codec_context.thread_count = 1
        stream.codec_context.color_range = 2 if full_range else 1
        if millis is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if sound:
            add_sound(container, sound)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
            source, target = 2, 2 if full_range else 1
            if layout == "yuv420p10le" and not full_range:
                # In one step, FFmpeg would store white as 937, where the standard says 940.
                frame = frame.reformat(format="yuv420p", src_color_range=2, dst_color_range=1)
                source = 1
            frame = frame.reformat(
                format=layout, src_color_range=source, dst_color_range=target, threads=1
            )
            frame.pts = index if millis is None else millis[index]
            frame.time_base = 1 / Fraction(rate) if millis is None else Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if not isinstance(output, str):
        path.write_bytes(output.getvalue())
    return path


def add_sound(container, seconds, codec="aac"):
    stream = container.add_stream(codec, 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


def image_bytes(pixels, codec="png", layout="gray"):
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = pixels.shape
    encoder.pix_fmt, encoder.time_base = layout, Fraction(1, 25)
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
    frame = frame.reformat(format=layout, dst_color_range=1 if layout == "yuv420p" else 2)
    return b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))


def image_folder(folder, count=3):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"frame{number}.png").write_bytes(image_bytes(numbered(number)))
    return folder


def assert_refused(clip, cause, name=None):
    """Both ways in give one line with the name and the cause."""
    for attempt in (probe, numbers):
        with pytest.raises(EdedError) as caught:
            attempt(clip)
        named, _, rest = str(caught.value).partition(": ")
        assert named == str(name or clip)
        assert cause in rest
        assert "\n" not in rest
