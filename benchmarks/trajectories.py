"""Trajectories: what warping and each other part adds, speed, and growth with the clips."""

import argparse
import resource
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.data import FOLDS, data_folder
from eded import TrajectoryRecognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.cache import scratch_cache
from eded.host.video import read_frames

RATE = Fraction(25)
VARIANTS: list[dict[str, Any]] = [
    {},
    *({"descriptors": [name]} for name in ("shape", "hog", "hof", "mbh")),
    {"encoding": "bag"},
    *({"flow": flow} for flow in ("dis", "farneback", "eded")),
    *({"tracker": tracker} for tracker in ("klt", "sift")),
]


class Subtracting(TrajectoryRecognizer):
    """Takes the camera's flow from the picture's, and does not find the flow again."""

    def _extractor(self) -> Trajectories:
        return replace(super()._extractor(), warp=False)


def score(root: Path, method: TrajectoryRecognizer, seeds: int) -> None:
    run = partial(evaluate, data=scan(root / "jhmdb"), by_group=True, folds=FOLDS["jhmdb"])
    name = repr(method)
    found = [run(method.set_params(seed=seed)).accuracy for seed in range(seeds)]
    each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in found)
    print(f"{name:45} {np.mean(found):6.1%} ({each})", flush=True)


def warping(root: Path) -> None:
    for method in (TrajectoryRecognizer(), Subtracting(), TrajectoryRecognizer(stabilise=False)):
        score(root, method, seeds=3)


def parts(root: Path) -> None:
    for variant in VARIANTS:
        score(root, TrajectoryRecognizer(**variant), seeds=1)


def speed(root: Path) -> None:
    cv2.setNumThreads(1)
    peer = cv2.FarnebackOpticalFlow.create(numLevels=3, winSize=15, numIters=3, polySigma=1.2)
    work: dict[str, Callable[[np.ndarray], Iterable[object]]] = {
        "Farneback alone": lambda clip: (peer.calc(*pair, None) for pair in pairwise(clip))
    }
    for flow in ("tvl1", "dis", "farneback", "eded"):
        extractor = TrajectoryRecognizer(flow=flow)._extractor()
        work[f"--flow {flow}"] = partial(extractor.extract, rate=RATE)
    clips = [np.array(list(read_frames(path, RATE))) for path in scan(root / "jhmdb").clips[::20]]
    seconds = dict.fromkeys(work, 0.0)
    with one_blas_thread():
        for run in work.values():  # so that no import is timed
            deque(run(clips[0][:10]), maxlen=0)
        for clip in clips:
            for name, run in work.items():
                start = time.process_time()
                deque(run(clip), maxlen=0)
                seconds[name] += time.process_time() - start
    for name, took in seconds.items():
        ratio = seconds["Farneback alone"] / took
        print(f"{name:18} {sum(map(len, clips)) / took:5.0f} frames a second  {ratio:.1f}×")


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
    known = {part.__name__: part for part in (warping, parts, speed, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=known)
    root, only = data_folder(parser), parser.parse_args().only
    for name in [only] if only else known:
        known[name](root)


if __name__ == "__main__":
    main()
