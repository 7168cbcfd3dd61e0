"""Accuracy with default settings, on groups left out of training, for three seeds."""

import argparse
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scenes
from benchmarks.data import FOLDS, GESTURE_SETS, board_settings, data_folder
from eded import Recognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate

SEEDS = (0, 1, 2)
SETS = (*GESTURE_SETS, "ut-interaction", "jhmdb")


def report(title: str, accuracies: list[float]) -> None:
    each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
    print(f"{title:50} {np.mean(accuracies):6.1%}  ({each})", flush=True)


def by_group(folder: Path, seeds: Iterable[int] = SEEDS, **settings: Any) -> list[float]:
    data, folds = scan(folder), FOLDS.get(folder.name)
    recognizers = (Recognizer(seed=seed, **settings) for seed in seeds)
    return [evaluate(each, data, by_group=True, folds=folds).accuracy for each in recognizers]


def altered_actors(
    root: Path, seeds: tuple[int, ...], only: Iterable[str] = (), **settings: Any
) -> dict[str, list[float]]:
    """Train on plain Weizmann without an actor, and score that actor's clips, altered each way."""
    data, masks = scan(root / "weizmann"), root / "weizmann-masks.npz"
    labels, groups = np.array(data.labels), np.array(data.groups)
    pasted, rescaled = (partial(way, data.clips, masks) for way in (scenes.pasted, scenes.rescaled))
    altered = {
        "plain": data.clips,
        "over photographs": pasted(moving=False),
        "over photographs, panning and shaking": pasted(moving=True),
        "in its own scene, swaying and rolling": scenes.swayed(data.clips),
        "half the size": rescaled(0.5),
        "30% smaller": rescaled(0.7),
        "30% larger": rescaled(1.3),
        "half the contrast": scenes.faded(data.clips),
        "a quarter of the brightness": scenes.dimmed(data.clips),
        "8 to 12 frames a second": scenes.slowed(data.clips),
        "bands of 15%": scenes.banded(data.clips),
        "portrait": scenes.upright(data.clips),
    }
    reader = Recognizer(augment=False, **settings)
    tests = {name: np.array(reader.prepare(altered[name])) for name in only or altered}
    clips = np.array(Recognizer(**settings).prepare(data.clips))
    right = {name: np.zeros(len(seeds)) for name in tests}
    for (place, seed), actor in product(enumerate(seeds), set(groups)):
        own = groups == actor
        recognizer = Recognizer(seed=seed, **settings).fit(clips[~own], labels[~own])
        for name, shown in tests.items():
            right[name][place] += np.sum(recognizer.predict(shown[own]) == labels[own])
    return {name: (counts / len(labels)).tolist() for name, counts in right.items()}


def one_person(folder: Path, seeds: Iterable[int], **settings: Any) -> list[float]:
    """Train on each person in turn, and score the others."""
    data = scan(folder)
    labels, groups = np.array(data.labels), np.array(data.groups)
    clips = np.array(Recognizer(**settings).prepare(data.clips))

    def score(seed: int, own: np.ndarray) -> float:
        recognizer = Recognizer(seed=seed, **settings).fit(clips[own], labels[own])
        return recognizer.score(clips[~own], labels[~own])

    people = [groups == person for person in sorted(set(groups))]
    return [float(np.mean([score(seed, own) for own in people])) for seed in seeds]


def main() -> None:
    parts = (*SETS, "one-person", "weizmann")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+")
    parser.add_argument("--board", help="use this board's model")
    parser.add_argument("--mirror", action=argparse.BooleanOptionalAction, default="auto")
    parser.add_argument("--seeds", type=int, default=len(SEEDS))
    root, given = data_folder(parser), parser.parse_args()
    settings = {"mirror": given.mirror, **board_settings(given.board)}
    seeds = tuple(range(given.seeds))
    for part in given.only or parts:
        if part == "weizmann":
            for name, accuracies in altered_actors(root, seeds, **settings).items():
                report(f"weizmann, {name}", accuracies)
        elif part == "one-person":
            report("utd-depth, trained on one", one_person(root / "utd-depth", seeds, **settings))
        else:
            report(part, by_group(root / part, seeds, **settings))


if __name__ == "__main__":
    main()
