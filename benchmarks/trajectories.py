"""Trajectories: what each part adds, extraction's speed, and growth with the clips."""

import argparse
import resource
import time
from collections import deque
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2

from benchmarks.data import data_folder
from eded import TrajectoryRecognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.runtime.cache import scratch_cache
from eded.host.video import read_frames

SETS = {"jhmdb": 5, "ut-interaction": None, "weizmann": None}  # and their folds
VARIANTS: list[dict[str, Any]] = [
    {},
    *({"descriptors": [name]} for name in ("shape", "hog", "hof", "mbh")),
    {"encoding": "bag"},
    {"stabilise": False},
    {"flow": "farneback"},
    {"flow": "eded"},
    {"tracker": "klt"},
    {"tracker": "sift"},
]


def score(root: Path, name: str, **parameters: Any) -> None:
    method = TrajectoryRecognizer(**parameters)
    result = evaluate(method, scan(root / name), by_group=True, folds=SETS[name])
    print(f"{name:16} {result.accuracy:6.1%}  {parameters}", flush=True)


def parts(root: Path) -> None:
    for variant in VARIANTS:
        score(root, "jhmdb", **variant)


def speed(root: Path) -> None:
    cv2.setNumThreads(1)
    peer = cv2.FarnebackOpticalFlow.create(numLevels=3, winSize=15, numIters=3, polySigma=1.2)
    work = {
        "Farneback alone": lambda clip: (peer.calc(*pair, None) for pair in pairwise(clip)),
        **{f"--flow {flow}": Trajectories(flow).of_frames for flow in ("farneback", "dis", "eded")},
    }
    seconds, frames = dict.fromkeys(work, 0.0), 0
    for path in scan(root / "jhmdb").clips[::20]:
        frames += len(clip := list(read_frames(path, Fraction(25))))
        for name, run in work.items():
            start = time.process_time()
            deque(run(clip), maxlen=0)
            seconds[name] += time.process_time() - start
    for name, took in seconds.items():
        ratio = seconds["Farneback alone"] / took
        print(f"{name:18} {frames / took:5.0f} frames a second  {ratio:.1f}×")


def growth(root: Path) -> None:
    """Ten copies of each clip share its features, so extraction is timed once."""
    data, recognizer = scan(root / "jhmdb"), TrajectoryRecognizer()
    with scratch_cache():
        start = time.process_time()
        clips = recognizer.prepare(data.clips)
        print(f"extraction: {time.process_time() - start:.0f} CPU-s")
        for copies in (1, 10):
            start = time.process_time()
            recognizer.fit(clips * copies, data.labels * copies)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            took = time.process_time() - start
            print(f"{copies * len(clips)} clips: learning {took:.0f} CPU-s, peak {peak:.2f} GB")


def main() -> None:
    known = {part.__name__: part for part in (parts, speed, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=known)
    root, only = data_folder(parser), parser.parse_args().only
    for name in [only] if only else known:
        known[name](root)


if __name__ == "__main__":
    main()
