"""Animated WebP and TIFF stacks, through Pillow. FFmpeg reads at most their first picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from eded.errors import EdedError
from eded.host.video.depth import SAMPLES
from eded.host.video.grey import GreyConverter, check_memory, check_size
from eded.host.video.source import Decoded, Source

_UNTIMED = 40  # milliseconds a frame, as FFmpeg takes for any stream without times


@contextmanager
def open_animation(path: Path, kind: str) -> Iterator["Animation"]:
    size = (0, 0)
    try:
        if kind == "webp":  # the decoder makes its canvas on opening
            with path.open("rb") as file:
                head = file.read(30)
            width, height = (1 + int.from_bytes(head[at : at + 3], "little") for at in (24, 27))
            check_size(path, *(size := (width, height)))
        with (WebPImageFile if kind == "webp" else TiffImageFile)(path) as image:
            check_size(path, *(size := image.size))
            yield Animation(path, image)
    except (OSError, EOFError, SyntaxError, ValueError, TypeError, MemoryError) as error:
        check_memory(path, error, *size)
        raise EdedError(f"{path}: the animation is damaged; copy or save it again") from error


class Animation(Source):
    def __init__(self, path: Path, image: WebPImageFile | TiffImageFile) -> None:
        self._path, self._image, self._count = path, image, image.n_frames
        places = np.linspace(0, self._count - 1, SAMPLES).astype(int).tolist()
        super().__init__(GreyConverter(path, self._frame(0), samples=map(self._frame, places)))
        # Writers merge repeated frames into one long one, so the shortest shows the rate best.
        delays = [delay for _, delay in islice(self._delayed(), 8)]
        usual = [delay for delay in delays if delay < 1.5 * min(delays)]
        self.rate = Fraction(1000 * len(usual), sum(usual))
        if self.rate > 10:
            self.rate = Fraction(round(self.rate))
        self.rate_is_guessed = "duration" not in image.info
        self.claimed_seconds = float(self._count / self.rate)

    def timed(self, start: float = 0) -> Decoded:
        millis, period = 0, float(1000 / self.rate)
        for frame, delay in self._delayed():
            for number in range(count := max(1, round(delay / period))):
                yield (millis + number * delay / count) / 1000, frame
            millis += delay

    def _delayed(self) -> Iterator[tuple[av.VideoFrame, int]]:
        for place in range(self._count):
            yield self._frame(place), round(self._image.info.get("duration") or _UNTIMED)

    def _frame(self, place: int) -> av.VideoFrame:
        image = self._image
        image.seek(place)
        check_size(self._path, *image.size)
        if image.mode.startswith("I;16"):
            return av.VideoFrame.from_ndarray(np.array(image).astype("<u2"), "gray16le")
        if image.mode in ("I", "F"):
            raise EdedError(f"{self._path}: 32-bit or signed pixels; save it with 8 or 16 bits")
        if image.mode == "L":
            return av.VideoFrame.from_ndarray(np.array(image), "gray")
        return av.VideoFrame.from_ndarray(np.array(image.convert("RGB")), "rgb24")
