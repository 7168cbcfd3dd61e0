"""The actom model beside its baselines, on actors and scenes left out of training."""

import argparse
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.data import data_folder
from benchmarks.detection import noise_videos
from benchmarks.long_videos import compose
from eded import ActomRecognizer
from eded.host.dataset import scan
from eded.host.dataset.segments import read_segments
from eded.host.evaluation import evaluate
from eded.host.evaluation.events import evaluate_detection
from eded.host.features.prepared import PreparedClip
from eded.host.methods.base import Clips

Measure = Callable[[ActomRecognizer], dict[str, float | None]]


class Remembering(ActomRecognizer):
    """Decodes a data set once for every layout and seed. `prepare` learns nothing."""

    def prepare(self, clips: Clips) -> list[PreparedClip]:
        return _prepared(tuple(clips))


@cache
def _prepared(clips: tuple) -> list[PreparedClip]:
    return ActomRecognizer().prepare(clips)


def compare(title: str, measure: Measure, seeds: list[int]) -> None:
    print(title)
    for layout in ("actoms", "thirds", "bag"):
        runs = [measure(Remembering(layout=layout, seed=seed)) for seed in seeds]
        for name in runs[0]:
            values = np.array([run[name] for run in runs])
            each = ", ".join(f"{value:.3f}" for value in values)
            print(f"  {layout:7} {name:22} {values.mean():.3f}  ({each})", flush=True)


def detection(table: Path) -> Measure:
    recordings = read_segments(table)

    def measure(method: ActomRecognizer) -> dict[str, float | None]:
        result = evaluate_detection(method, recordings, by_group=True)
        return {
            "mAP at 20%": result.mean_average_precision(0.2),
            "mAP at 50%": result.mean_average_precision(0.5),
            "false alarms a minute": result.false_alarms_a_minute,
        }

    return measure


def accuracy(folder: Path) -> Measure:
    return lambda method: {"accuracy": evaluate(method, scan(folder), by_group=True).accuracy}


def noise(folder: Path, seed: int) -> None:
    data = scan(folder)
    recognizer = ActomRecognizer(seed=seed).fit(data.clips, data.labels)
    alarms = [bool(list(recognizer.detect(video))) for video in noise_videos()]
    print(f"Weizmann's model raises an event in {sum(alarms)} of {len(alarms)} noise-only videos")


def main() -> None:
    parts = ("long", "weizmann", "ut-interaction", "noise")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument(
        "--seed", type=int, action="append", help="may be repeated; default: 0 to 2"
    )
    root, given = data_folder(parser), parser.parse_args()
    seeds = given.seed or [0, 1, 2]
    for part in [given.only] if given.only else parts:
        if part == "long":
            with tempfile.TemporaryDirectory() as folder:
                compare("Long Weizmann videos", detection(compose(root, Path(folder))), seeds)
        elif part == "noise":
            noise(root / "weizmann", seeds[0])
        else:
            compare(f"Clips of {part}", accuracy(root / part), seeds)


if __name__ == "__main__":
    main()
