"""The vocabulary forest's figures, on actors and scenes left out of training."""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from benchmarks.data import FOLDS, SETS, data_folder
from benchmarks.detection import noise_videos
from benchmarks.scenes import pasted, swayed
from benchmarks.two_actors import LAYOUTS, RATE, duets
from eded import ForestRecognizer, Still
from eded.errors import EdedWarning
from eded.host.dataset import Dataset, scan
from eded.host.evaluation import Split, run_folds, splits_of
from eded.host.features.regions.extractor import steps_of
from eded.host.features.regions.steps import RegionFeatures
from eded.host.methods.forest.trees import Forest
from eded.host.video import read_frames

UNTUNED = ("ira", "lena", "lyova", "moshe", "shahar")  # never tested on while choosing settings
CAMERAS = ("shaking", "jolting", "swaying")
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "flow": {"motion": "flow"},
    "matches": {"motion": "matches"},
    "svm": {"decision": "svm"},
    "unstabilised": {"stabilise": False},
}

_NEIGHBOURS = 8
_QUERIES = 2000


def trained(data: Dataset, without: tuple[str, ...], **parameters: Any) -> ForestRecognizer:
    kept = [n for n, group in enumerate(data.groups) if group not in without]
    return ForestRecognizer(jobs=1, **parameters).fit(
        [data.clips[n] for n in kept], [data.labels[n] for n in kept]
    )


def accuracy(root: Path, sets: list[str], variants: list[str], seeds: list[int]) -> None:
    """A camera's clips are Weizmann's, for training and testing alike."""
    for name in sets:
        data = scan(root / ("weizmann" if name in CAMERAS else name))
        clips = _filmed(name, data, root / "weizmann-masks.npz") if name in CAMERAS else data.clips
        splits = splits_of(data, by_group=True, folds=FOLDS.get(name), seed=0)
        for variant in variants:
            models = [ForestRecognizer(seed=seed, **VARIANTS[variant]) for seed in seeds]
            prepared = models[0].prepare(clips)
            found = [_share_right(model, prepared, data.labels, splits) for model in models]
            each = ", ".join(f"{100 * share:.1f}" for share in found)
            print(f"{name:16} {variant:13} {np.mean(found):6.1%} ({each})", flush=True)


def _share_right(
    model: ForestRecognizer, clips: list[Any], labels: list[str], splits: list[Split]
) -> float:
    def right(fold: Any, held_out: np.ndarray) -> int:
        said = fold.predictions([clips[n] for n in held_out])
        return sum(each.label == labels[n] for each, n in zip(said, held_out, strict=True))

    return sum(run_folds(model, clips, labels, splits, right, progress=False)[0]) / len(clips)


def _filmed(camera: str, data: Dataset, masks: Path) -> list[Any]:
    if camera == "swaying":
        return list(swayed(list(pasted(data.clips, masks, moving=0))))
    return list(pasted(data.clips, masks, moving=2.5 if camera == "jolting" else 1))


def two_actors(root: Path) -> None:
    data = scan(root / "weizmann")
    outcomes: dict[str, list[tuple[bool, int]]] = {layout: [] for layout in LAYOUTS}
    for seed, pair in enumerate(combinations(UNTUNED, 2)):
        model = trained(data, pair)
        for layout in LAYOUTS:
            for duet in duets(root, pair, layout, 5, seed):
                events = list(model.detect(duet.frames))
                outcomes[layout].append((duet.found(events), max(0, len(events) - 2)))
    for layout, each in outcomes.items():
        found, extra = np.sum(each, axis=0)
        print(f"Two actors {layout}: both found in {found} of {len(each)}; {extra} extra events")


def stills(root: Path) -> None:
    """Five pictures of each training clip. Mixed, every second class has only those."""
    data = scan(root / "weizmann")
    videos = [np.array(list(read_frames(clip, RATE))) for clip in data.clips]
    pictures = [[Still(v[len(v) * n // 6]) for n in range(1, 6)] for v in videos]
    held = [n for n, group in enumerate(data.groups) if group in UNTUNED]
    classes = sorted(set(data.labels))
    for title, as_video in ("stills", []), ("mixed", classes[::2]), ("videos", classes):
        examples = [
            (example, label)
            for n, label in enumerate(data.labels)
            if n not in held
            for example in ([data.clips[n]] if label in as_video else pictures[n])
        ]
        model = ForestRecognizer(jobs=1).fit(*zip(*examples, strict=True))
        labels = [data.labels[n] for n in held]
        on_stills = model.score([p for n in held for p in pictures[n]], np.repeat(labels, 5))
        on_videos = model.score([data.clips[n] for n in held], labels)
        on_few = model.score([videos[n][len(videos[n]) // 3 :][:7] for n in held], labels)
        print(f"From {title}: {on_stills:.1%} of stills, {on_videos:.1%} of videos, ", end="")
        print(f"{on_few:.1%} of cuts of 7 frames", flush=True)


def search(root: Path) -> None:
    """FLANN gets its best number of trees at each recall, and the forest its default."""
    data = scan(root / "weizmann")
    model = trained(data, UNTUNED[:1])
    learned = model.model_
    vocabulary, forest = learned.moves.vocabulary, learned.moves.vocabulary.forest
    clips = model.prepare([c for c in data.clips if c.name.startswith(UNTUNED[0])])
    steps = [step for clip in clips for step in steps_of(clip.runs(learned.extractor, RATE))]
    every = vocabulary.points(RegionFeatures.joined([step.moves for step in steps]).descriptors)
    queries = every[:: len(every) // _QUERIES][:_QUERIES].copy()
    points, floats = forest.points.astype(np.float32), queries.astype(np.float32)
    reach = _reach(floats, points)

    def curve(find: Callable[[int], np.ndarray], efforts: list[int]) -> np.ndarray:
        """[recall or log microseconds a query, effort]"""
        rows = []
        for effort in efforts:
            found, seconds = min(
                (_timed(partial(find, effort)) for _ in range(2)), key=lambda r: r[1]
            )
            near = ((points[found] - floats[:, None]) ** 2).sum(axis=2) <= reach[:, None]
            rows.append((near.mean(), np.log(seconds / len(queries) * 1e6)))
        return np.transpose(rows)

    def flann(trees: int) -> np.ndarray:
        index, seconds = _timed(lambda: cv2.flann_Index(points, {"algorithm": 1, "trees": trees}))
        print(f"FLANN builds {trees} trees in {seconds:.2f} s")
        return curve(
            lambda checks: index.knnSearch(floats, _NEIGHBOURS, params={"checks": checks})[0],
            [32, 64, 128, 256, 512, 1024, 2048],
        )

    theirs = [flann(trees) for trees in (2, 4, 8, 16)]
    for trees in 1, 4, 16:
        grown, seconds = _timed(
            partial(Forest.grow, forest.points, trees, np.random.default_rng(0))
        )
        recall = np.mean(grown.nearest(queries, _NEIGHBOURS, 24)[1] <= reach[:, None])
        print(
            f"The forest grows {trees} trees in {seconds:.2f} s; recall {recall:.2f} in 24 leaves"
        )
    ours = curve(lambda visits: forest.nearest(queries, _NEIGHBOURS, visits)[0], [8, 24, 64, 128])
    for recall, own in ours.T:
        best = min(np.interp(recall, *each, left=np.inf, right=np.inf) for each in theirs)
        print(
            f"Recall {recall:.2f}: {np.exp(own):.1f} µs a query, FLANN {np.exp(best):.1f}, ", end=""
        )
        print(f"{np.exp(best - own):.1f} times as long")


def cost(root: Path) -> None:
    data = scan(root / "weizmann")
    video = next(duets(root, UNTUNED[:2], LAYOUTS[0], 1, 0)).frames
    prepared = ForestRecognizer(jobs=1).prepare(data.clips)
    for copies in 1, 10:
        model = ForestRecognizer(jobs=1)
        _, fitting = _timed(partial(model.fit, prepared * copies, data.labels * copies))
        size = sum(array.nbytes for array in model.model_.to_archive().arrays.values())
        _, seconds = _timed(partial(list, model.detect(video)))
        print(
            f"{len(prepared) * copies} clips: {fitting:.1f} s to learn from cached features, ",
            end="",
        )
        print(f"{size / 1e6:.1f} MB, {len(video) / seconds:.0f} frames a second in detect")
    alarms = [bool(list(islice(model.detect(video[:50]), 1))) for video in noise_videos()]
    print(f"An event in {sum(alarms)} of {len(alarms)} still and noise-only videos")


def _reach(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each query's squared distance to the last of its true neighbours."""
    chunks = pairwise_distances_chunked(queries, points, working_memory=64, squared=True)
    last = [np.partition(chunk, _NEIGHBOURS - 1)[:, _NEIGHBOURS - 1].copy() for chunk in chunks]
    return np.concatenate(last) + 0.5


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def main() -> None:
    parts = {"two-actors": two_actors, "stills": stills, "search": search, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="instead of the accuracy on sets")
    parser.add_argument("--sets", nargs="+", choices=[*CAMERAS, *SETS], default=CAMERAS)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["default", "flow"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    root, given = data_folder(parser), parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", EdedWarning)
    if given.only:
        parts[given.only](root)
    else:
        accuracy(root, given.sets, given.variants, given.seeds)


if __name__ == "__main__":
    main()
