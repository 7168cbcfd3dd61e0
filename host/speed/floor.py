"""Decoding and nothing else. It imports none of eded, so that it is also a floor for commands.

python floor.py bare|grey THREADED_PIXELS VIDEO...
"""

import sys
from collections.abc import Iterable
from os import PathLike

import av
import numpy as np  # noqa: F401  (no use of the frames could do without it)
from av.video.reformatter import VideoReformatter


def decode(videos: Iterable[str | PathLike[str]], threaded_pixels: int, form: str) -> None:
    """Frames are thrown away, as arrays if `form` is "grey". Only large ones get threads."""
    for video in videos:
        with av.open(f"file:{video}", metadata_errors="replace") as container:
            decoder, converter = container.streams.video[0].codec_context, VideoReformatter()
            if decoder.width * decoder.height >= threaded_pixels:
                decoder.thread_type = "AUTO"
            else:
                decoder.thread_count = 1
            for frame in container.decode(video=0):
                if form == "grey":
                    converter.reformat(frame, format="gray", threads=1).to_ndarray()


if __name__ == "__main__":
    decode(sys.argv[3:], int(sys.argv[2]), sys.argv[1])
