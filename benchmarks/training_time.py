"""The time of `eded train` on all of Weizmann, start-up aside, beside the time to decode it."""

import io
import tempfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import redirect_stdout
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from benchmarks.data import data_folder
from eded.host.cache import scratch_cache
from eded.host.commands import main as eded
from eded.host.dataset import scan
from eded.host.threads import thread_count
from eded.host.video import read_frames

ROUNDS = 7


def decode(clips: list[Path]) -> None:
    for clip in clips:
        with av.open(str(clip)) as container:
            container.streams.video[0].codec_context.thread_count = 1
            deque(container.decode(video=0), maxlen=0)


def decode_to_grey(clips: list[Path]) -> None:
    for clip in clips:
        deque(read_frames(clip, Fraction(25)), maxlen=0)


def train(data: Path, options: str) -> None:
    with tempfile.TemporaryDirectory() as folder, scratch_cache(), redirect_stdout(io.StringIO()):
        if eded(["train", str(data), "-o", f"{folder}/m", *options.split()], standalone_mode=False):
            raise SystemExit(1)


def main() -> None:
    data = data_folder(__doc__) / "weizmann"
    clips = scan(data).clips
    contenders: dict[str, Callable[[], None]] = {
        "bare PyAV loop, 1 thread": partial(decode, clips),
        "decoding to grey, 1 thread": partial(decode_to_grey, clips),
    }
    for jobs in sorted({1, thread_count(None)}):
        for options in (f"--jobs {jobs}", f"--jobs {jobs} --no-augment"):
            contenders[f"eded train {options}"] = partial(train, data, options)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):  # the first pays for start-up, so the best leaves it out
        for name, work in contenders.items():
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    best = {name: min(seconds) for name, seconds in times.items()}
    bare, grey, *_ = best.values()
    for name, took in best.items():
        print(f"{name:34} {took:6.3f} s  {took / bare:5.2f}× bare  {took / grey:5.2f}× grey")


if __name__ == "__main__":
    main()
