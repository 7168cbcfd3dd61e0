"""Accuracy with default settings, on groups left out of training, for three seeds."""

from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.data import data_folder
from benchmarks.scenes import faded, pasted, rescaled
from eded import Recognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate

SEEDS = (0, 1, 2)


def report(title: str, accuracies: list[float]) -> None:
    each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
    print(f"{title:50} {np.mean(accuracies):6.1%}  ({each})", flush=True)


def by_group(folder: Path, folds: int | None = None) -> list[float]:
    data = scan(folder)
    return [
        evaluate(Recognizer(seed=seed), data, by_group=True, folds=folds).accuracy for seed in SEEDS
    ]


def altered_actors(root: Path, seeds: tuple[int, ...]) -> dict[str, list[float]]:
    """Train on plain Weizmann without an actor, and score that actor's clips, altered each way."""
    data, masks = scan(root / "weizmann"), root / "weizmann-masks.npz"
    labels, groups = np.array(data.labels), np.array(data.groups)
    scenes = {
        "plain": data.clips,
        "over photographs": pasted(data.clips, masks, moving=False),
        "over photographs, panning and shaking": pasted(data.clips, masks, moving=True),
        "30% smaller": rescaled(data.clips, masks, 0.7),
        "30% larger": rescaled(data.clips, masks, 1.3),
        "half the contrast": faded(data.clips),
    }
    reader = Recognizer(augment=False)
    tests = {name: np.array(reader.prepare(clips)) for name, clips in scenes.items()}
    right = {name: np.zeros(len(seeds)) for name in tests}
    for (place, seed), actor in product(enumerate(seeds), set(groups)):
        own = groups == actor
        recognizer = Recognizer(seed=seed).fit(tests["plain"][~own], labels[~own])
        for name, clips in tests.items():
            right[name][place] += np.sum(recognizer.predict(clips[own]) == labels[own])
    return {name: (counts / len(labels)).tolist() for name, counts in right.items()}


def few_actors(root: Path, count: int) -> list[float]:
    """Train on each run of `count` Weizmann actors in turn, and score the others."""
    data = scan(root / "weizmann")
    labels, actors = np.array(data.labels), sorted(set(data.groups))
    clips = np.array(Recognizer().prepare(data.clips))

    def score(seed: int, first: int) -> float:
        own = np.isin(data.groups, np.roll(actors, -first)[:count])
        return Recognizer(seed=seed).fit(clips[own], labels[own]).score(clips[~own], labels[~own])

    return [float(np.mean([score(seed, first) for first in range(len(actors))])) for seed in SEEDS]


def main() -> None:
    root = data_folder(__doc__)
    for name, accuracies in altered_actors(root, SEEDS).items():
        report(f"Weizmann, {name}", accuracies)
    for count in (1, 2, 3):
        report(f"  training clips a class: {count}", few_actors(root, count))
    report("UT-Interaction, one scene left out", by_group(root / "ut-interaction"))
    report("J-HMDB, 5 folds by source video", by_group(root / "jhmdb", folds=5))


if __name__ == "__main__":
    main()
