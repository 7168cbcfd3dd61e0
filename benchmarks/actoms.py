"""The actom model beside its baselines, on actors and scenes left out of training."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.data import FOLDS, SETS, data_folder
from benchmarks.detection import noise_videos
from benchmarks.long_videos import compose
from eded import ActomRecognizer
from eded.host.dataset import scan
from eded.host.dataset.segments import read_segments
from eded.host.evaluation import evaluate
from eded.host.evaluation.events import evaluate_detection
from eded.host.features import Extractor
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.actoms.encoding import Encoded
from eded.host.methods.base import Clips

Measure = Callable[[ActomRecognizer], dict[str, float | None]]

LAYOUTS = ["actoms", "thirds", "bag"]

_encoded: dict[tuple, Encoded] = {}


class Remembering(ActomRecognizer):
    """Decodes a data set once, and gives a fold's layouts the same codebook and counts."""

    def prepare(self, clips: Clips) -> list[PreparedClip]:
        return _prepared(tuple(clips))

    def _encode(self, training: TrainingSet, extractor: Extractor, copies: int) -> Encoded:
        if (key := (self.seed, *training.clips)) not in _encoded:
            _encoded[key] = super()._encode(training, extractor, copies)
        return _encoded[key]


@cache
def _prepared(clips: tuple) -> list[PreparedClip]:
    return ActomRecognizer().prepare(clips)


def compare(title: str, measure: Measure, seeds: list[int], layouts: list[str]) -> None:
    found: dict[tuple[str, str], list] = defaultdict(list)
    for seed in seeds:
        _encoded.clear()
        for layout in layouts:
            for name, value in measure(Remembering(layout=layout, seed=seed)).items():
                found[layout, name].append(value)
    print(title)
    for (layout, name), values in found.items():
        each = ", ".join(f"{value:.3f}" for value in values)
        print(f"  {layout:7} {name:22} {np.mean(values):.3f}  ({each})", flush=True)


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
    data, folds = scan(folder), FOLDS.get(folder.name)
    return lambda method: {"accuracy": evaluate(method, data, by_group=True, folds=folds).accuracy}


def noise(folder: Path, seed: int) -> None:
    data = scan(folder)
    recognizer = ActomRecognizer(seed=seed).fit(data.clips, data.labels)
    alarms = [bool(list(recognizer.detect(video))) for video in noise_videos()]
    print(f"Weizmann's model raises an event in {sum(alarms)} of {len(alarms)} noise-only videos")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["utd-depth", "long", "noise"]
    parser.add_argument("--only", nargs="+", choices=[*SETS, "long", "noise"], default=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    root, given = data_folder(parser), parser.parse_args()
    for part in given.only:
        if part == "long":
            with tempfile.TemporaryDirectory() as folder:
                measure = detection(compose(root, Path(folder)))
                compare("Long Weizmann videos", measure, given.seeds, given.layouts)
        elif part == "noise":
            noise(root / "weizmann", given.seeds[0])
        else:
            compare(f"Clips of {part}", accuracy(root / part), given.seeds, given.layouts)


if __name__ == "__main__":
    main()
