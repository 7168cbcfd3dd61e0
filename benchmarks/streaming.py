"""The speed and memory of `detect`, and the delay of `watch`, on long Weizmann videos."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import av
import numpy as np

from benchmarks.data import data_folder
from benchmarks.long_videos import RATE, compose
from benchmarks.start_up import peak_memory
from eded import Recognizer, load
from eded.golden.config import MIN_FRAMES
from eded.host.dataset import group_of, scan
from eded.host.dataset.segments import Recordings, read_segments
from eded.host.methods.default import detector
from eded.host.video import read_frames
from tests.host.live.serving import serve

ROUNDS = 5
_LEAD_IN = 20  # frames
_EDED = [sys.executable, "-m", "eded"]


def speed(root: Path, long: Recordings, model: Path) -> None:
    recognizer = load(model, jobs=1)
    for name, videos in [
        ("long videos", list(long.durations)[:3]),
        ("Weizmann clips, all action", scan(root / "weizmann").clips),
        ("UT-Interaction clips", scan(root / "ut-interaction").clips[::6]),
    ]:
        frames = sum(1 for video in videos for _ in read_frames(video, RATE))
        work: list[Callable[[Path], object]] = [
            lambda video: recognizer.predict([video]),
            lambda video: list(recognizer.detect(video)),
        ]
        seconds = np.zeros((ROUNDS, len(videos), len(work)))
        for place in np.ndindex(seconds.shape):
            start = time.process_time()
            work[place[2]](videos[place[1]])
            seconds[place] = time.process_time() - start
        predict, detect = frames / seconds.min(axis=0).sum(axis=0)
        print(
            f"{name}: predict {predict:.0f}, detect {detect:.0f} frames/s: {detect / predict:.0%}"
        )


def memory(root: Path, long: Recordings, model: Path) -> None:
    video = next(iter(long.durations))
    for minutes in (1, 60):
        looped = _looped(video, video.with_name("looped.mkv"), 60 * minutes)
        events, peak = peak_memory("detect", model, looped)
        print(f"{minutes} min: {len(events)} events, peak memory {peak:.1f} MiB")


def _looped(video: Path, path: Path, seconds: int) -> Path:
    with av.open(str(path), "w") as output:
        stream, frames = None, 0
        while frames < seconds * RATE:
            with av.open(str(video)) as source:
                own = source.streams.video[0]
                stream = stream or output.add_stream_from_template(own)
                shift = int(frames / RATE / own.time_base)
                for packet in source.demux(own):
                    if packet.size and frames < seconds * RATE:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream, frames = stream, frames + 1
                        output.mux(packet)
    return path


def delay(root: Path, long: Recordings, model: Path) -> None:
    """Enough has been seen once `detect` would find the action in a video that stopped there."""
    data, after_start, after_enough = scan(root / "weizmann"), [], []
    clips, labels = np.array(Recognizer().prepare(data.clips)), np.array(data.labels)
    wrong = 0
    for video in long.durations:
        others = np.array(data.groups) != group_of(video)
        recognizer = Recognizer().fit(clips[others], labels[others])
        frames = np.array(list(read_frames(video, RATE)))
        for segment in long.only([video]).segments:
            first, last = round(segment.start * RATE), round(segment.end * RATE)
            part = frames[first - _LEAD_IN : last + 2 * _LEAD_IN]
            reports = _reports(recognizer, part)
            wrong += len(reports.keys() - {segment.label})
            if reported := reports.get(segment.label):
                enough = next(
                    seen
                    for seen in count(_LEAD_IN + MIN_FRAMES, 2)
                    if seen >= reported
                    or segment.label in [event.label for event in recognizer.detect(part[:seen])]
                )
                after_start.append(float((reported - _LEAD_IN) / RATE))
                after_enough.append(float(max(0, reported - enough) / RATE))
    print(f"{len(after_start)} of {len(long.segments)} actions reported with the right label")
    print(f"  {wrong} reports had a wrong label")
    _say_spread("  after the action starts", after_start)
    _say_spread("  after enough has been seen", after_enough)
    print(f"  {np.mean(np.array(after_enough) <= 1):.1%} within a second of that")


def _reports(recognizer: Recognizer, part: np.ndarray) -> dict[object, int]:
    """The number of frames seen when each label is first reported."""
    taken: deque[int] = deque(maxlen=1)

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for number, frame in enumerate(part):
            taken.append(number + 1)
            yield float(number / RATE), frame

    reports: dict[object, int] = {}
    for event in detector.watch(recognizer.model_, [frames()]):
        reports.setdefault(event.label, taken[0])
    return reports


def transport(root: Path, long: Recordings, model: Path) -> None:
    """From sending the last frame that a report rests on, to reading that report's line."""
    frames = list(read_frames(next(iter(long.durations)), RATE))[:500]
    for kind in ("ts", "mjpeg"):
        sent: list[float] = []
        with serve([frames], kind, sent=sent) as url:
            command = [*_EDED, "watch", model, url, "--json", "--duration", "19"]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                lines = [(time.monotonic(), json.loads(line)) for line in process.stdout]
        # An event ends in the middle of its last patch, two frames before that patch does.
        lags = [at - sent[round(e["end"] * RATE) + 2] for at, e in lines if e["ongoing"]]
        _say_spread(f"{kind} over HTTP on loopback, {len(lags)} reports", lags)


def _say_spread(title: str, seconds: list[float]) -> None:
    median, most, worst = np.percentile(seconds, [50, 90, 100])
    print(f"{title}: median {median:.2f} s, 90% within {most:.2f} s, worst {worst:.2f} s")


def main() -> None:
    parts = {part.__name__: part for part in (speed, memory, delay, transport)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    root, given = data_folder(parser), parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        long, model = read_segments(compose(root, Path(folder))), Path(folder, "model.eded")
        data = scan(root / "weizmann")
        Recognizer().fit(data.clips, data.labels).save(model)
        for name in [given.only] if given.only else parts:
            parts[name](root, long, model)


if __name__ == "__main__":
    main()
