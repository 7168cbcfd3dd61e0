"""The sparse Bayesian method: accuracy, selection, boxes, supervision and convergence."""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import ndtr
from sklearn.model_selection import LeaveOneGroupOut

from benchmarks.chains import effective_size, split_r_hat
from benchmarks.data import data_folder
from benchmarks.detection import noise_videos
from benchmarks.distractors import distracted
from benchmarks.long_videos import RATE, compose
from eded import BayesRecognizer
from eded.host.dataset import scan
from eded.host.dataset.segments import read_segments
from eded.host.detection.events import Event
from eded.host.evaluation import evaluate, fit_fold
from eded.host.evaluation.events import evaluate_detection
from eded.host.features.boxes import box_iou
from eded.host.learning.mirroring import add_mirrored
from eded.host.learning.svm import ChiSquaredSvm
from eded.host.methods.bayes.events import Blocks, only, points_by_slice, smoothed
from eded.host.methods.bayes.groups import Groups, count_weights
from eded.host.methods.bayes.learning import Learner
from eded.host.methods.bayes.model import as_bags, word_counts
from eded.host.methods.bayes.problem import Problem
from eded.host.methods.bayes.selector import SELECTED, kernel_values
from eded.host.video import Excerpt
from eded.host.video.clips import duration

_NEAR = 4  # pixels
_THRESHOLDS = (0.125, SELECTED, 0.5)
_CHAINS = 4


def accuracy(folder: Path, seeds: Iterable[int], folds: int | None = None) -> None:
    methods = [BayesRecognizer(seed=seed, jobs=1) for seed in seeds]
    each = [evaluate(m, scan(folder), by_group=True, folds=folds).accuracy for m in methods]
    print(f"{folder.name}: {np.mean(each):.1%} ({', '.join(f'{one:.1%}' for one in each)})")


def distractor(root: Path, seed: int) -> None:
    data, method = scan(root / "weizmann"), BayesRecognizer(seed=seed, jobs=1)
    clips, masks = distracted(data.clips, root / "weizmann-masks.npz")
    prepared, labels = method.prepare(clips), np.array(data.labels)
    figures: dict[str, list] = defaultdict(list)
    for training, scored in LeaveOneGroupOut().split(labels, groups=data.groups):
        fold = fit_fold(method, prepared, data.labels, training)
        guesses = fold.predict([prepared[n] for n in scored])
        figures["accuracy"] += list(guesses == labels[scored])
        guesses = _on_all_points(fold, prepared, labels, training, scored)
        figures["accuracy of an SVM on all points"] += list(guesses == labels[scored])
        for n in scored:
            points = fold.points(prepared[n])
            away = _distances(masks[n], points.frames, points.places)
            figures["points selected"] += list(points.selected)
            for name, chosen in ("all", away), ("selected", away[points.selected]):
                figures[f"{name} points on the mask"] += list(chosen == 0)
                figures[f"{name} points within {_NEAR} pixels"] += list(chosen <= _NEAR)
            for name, events in _events_each_way(fold, clips[n]).items():
                figures[f"box overlap, {name}"].append(_mean_overlap(events, masks[n]))
    for name, values in figures.items():
        print(f"{name:36} {np.mean(values):.3f}")
    for name in (f"box overlap, threshold {least}" for least in _THRESHOLDS):
        gain = np.subtract(figures["box overlap, CRF"], figures[name])
        error = gain.std(ddof=1) / len(gain) ** 0.5
        print(f"CRF less {name}: {gain.mean():.3f} ± {error:.3f}, better in {sum(gain > 0)} clips")


def _on_all_points(
    fold: BayesRecognizer, clips: list, labels: np.ndarray, training: np.ndarray, scored: np.ndarray
) -> np.ndarray:
    learned, targets = fold.model_, fold.classes_.searchsorted(labels[training])
    runs = (clip.runs(learned.extractor, fold.frame_rate) for clip in clips)
    counts = np.array([word_counts(each, learned.codebook, None) for each in runs])
    both, targets = add_mirrored(counts[training], targets, np.array(learned.selector.handed))
    margins = ChiSquaredSvm.fit(as_bags(both), targets).margins(as_bags(counts[scored]))
    return fold.classes_[margins.argmax(axis=1)]


def _distances(masks: np.ndarray, frames: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From the pixel under each point to the actor's mask in that point's own frame."""
    maps = {n: cv2.distanceTransform(np.uint8(~masks[n]), cv2.DIST_L2, 0) for n in set(frames)}
    return np.array([maps[n][int(y), int(x)] for n, (x, y) in zip(frames, places, strict=True)])


def _events_each_way(fold: BayesRecognizer, clip: np.ndarray) -> dict[str, list[Event]]:
    """The ways differ only in which points reach the blocks."""
    model, period = fold.model_, float(1 / RATE)
    found = list(points_by_slice(((n * period, f) for n, f in enumerate(clip)), model))
    ways = {"CRF": list(smoothed(found))}
    for least in _THRESHOLDS:
        kept = [(part, only(run, run["probabilities"] > least)) for part, run in found]
        ways[f"threshold {least}"] = kept
    return {name: list(Blocks(model, live=False).of_points(kept)) for name, kept in ways.items()}


def _mean_overlap(events: list[Event], masks: np.ndarray) -> float:
    """Of the main event's box with the mask's, in each frame. Outside the event it is 0."""
    main = max(events, key=lambda event: event.score * (event.end - event.start), default=None)
    total = 0.0
    for seconds, mask in zip(np.arange(len(masks)) / float(RATE), masks, strict=True):
        if main and main.start <= seconds < main.end:
            truth = cv2.boundingRect(mask.astype(np.uint8))
            total += box_iou(np.array(main.box_at(seconds)), np.array(truth))
    return total / len(masks)


def supervision(root: Path, seed: int, clips_a_class: Iterable[float], **options: Any) -> None:
    """5% is less than a clip a class, so there only the first two fifths of one are labelled."""
    data, random = scan(root / "weizmann"), np.random.default_rng(seed)
    labels, prepared = np.array(data.labels), BayesRecognizer(jobs=1).prepare(data.clips)
    right: dict[tuple[float, bool], list] = defaultdict(list)
    for training, scored in LeaveOneGroupOut().split(labels, groups=data.groups):
        order = np.array(
            [random.permutation(training[labels[training] == c]) for c in np.unique(labels)]
        )
        for each in clips_a_class:
            known, rest = (part.ravel() for part in np.hsplit(order, [max(1, each)]))
            clips = [prepared[n] if each >= 1 else _opening(data.clips[n], each) for n in known]
            for unlabelled in None, [prepared[n] for n in rest]:
                fold = BayesRecognizer(unlabelled=unlabelled, seed=seed, jobs=1, **options)
                guesses = fold.fit(clips, labels[known]).predict([prepared[n] for n in scored])
                right[each / order.shape[1], bool(unlabelled)] += list(guesses == labels[scored])
    for (share, joined), values in right.items():
        print(f"{share:5.1%} labelled, {'the rest unlabelled' if joined else 'alone':20}", end="")
        print(f"{np.mean(values):.1%}")


def _opening(clip: Path, share: float) -> Excerpt:
    return Excerpt(clip, 0, duration(clip) * share)


def synthetic(seed: int) -> None:
    runs = [planted(np.random.default_rng([seed, n])) for n in range(20)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:32} {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})")


def planted(random: np.random.Generator) -> dict[str, float]:
    """Points in a plane, labelled by a probit of 3 kernels among 60.

    The sampler is told only that ten groups of 64 are about half positive, and the rest negative.
    """
    truth = np.pad(np.float32([-2.5, 5, 5, 5]), (0, 57))
    centres = random.permutation(np.indices((6, 10)).reshape(2, -1).T).astype(np.float32) * 1.2
    points = random.uniform(0, (6, 11), (1, 20_000, 2)).astype(np.float32)
    design = np.pad(kernel_values(centres, points, True), ((1, 0), (0, 0)), constant_values=1)
    positive = truth @ design + random.standard_normal(20_000) > 0
    yes, no = np.flatnonzero(positive), np.flatnonzero(~positive)
    grouped = np.column_stack([yes[:320], no[:320]]).ravel()
    design, known = design[:, np.concatenate([grouped, no[320:2240]])], positive[grouped]
    problem = Problem(centres, design, Groups([count_weights(64, 0.5)] * 10), contested=True)
    kept = list(problem.chain(BayesRecognizer().sweeps, random))
    used = np.mean([draw.weights != 0 for draw in kept], axis=0)
    guessed = np.mean([draw.positive[: len(known)] for draw in kept], axis=0) > 0.5
    return {
        "true kernels in use": used[1:4].mean(),
        "other kernels in use": used[4:].mean(),
        "hidden labels right": np.mean(guessed == known),
        "the same by the true model": np.mean((truth @ design[:, : len(known)] > 0) == known),
    }


def convergence(root: Path, seed: int) -> None:
    data, method = scan(root / "weizmann"), BayesRecognizer(seed=seed, jobs=1)
    learner = Learner(method._screened(method._training_set(data.clips, data.labels)), method)
    problems = [learner.problem(target) for target in range(len(set(data.labels)))]
    for sweeps in method.sweeps, 5 * method.sweeps:
        figures: dict[str, list] = defaultdict(list)
        for problem in problems:
            chains = (
                problem.chain(sweeps, np.random.default_rng([seed, n])) for n in range(_CHAINS)
            )
            weights = np.array([[draw.weights for draw in chain] for chain in chains])
            fitted = weights @ problem.design[:, : problem.groups.points : 4]
            figures["a point's value"].append(fitted)
            figures["kernels in use"].append((weights[..., 1:] != 0).sum(axis=2, keepdims=True))
            chosen = ndtr(fitted).mean(axis=1) > SELECTED
            figures["agreement"].append(np.mean(chosen[0] == chosen[1:]))
        print(f"{sweeps} sweeps: chains agree on {np.mean(figures.pop('agreement')):.1%} of points")
        for name, parts in figures.items():
            traces = np.concatenate(parts, axis=2).astype(float)
            r_hat, size = np.percentile(split_r_hat(traces), [50, 95, 100]), effective_size(traces)
            print(
                f"  {name}: mean {traces.mean():.1f}; R-hat (median, 95%, most) {r_hat.round(2)};"
            )
            print(f"    effective size (median, 5%) {np.percentile(size, [50, 5]).round()}")


def training_time(root: Path) -> None:
    """With the features in the cache."""
    data, method = scan(root / "jhmdb"), BayesRecognizer(jobs=1)
    prepared, labels = method.prepare(data.clips), np.array(data.labels)
    for step in 4, 2, 1:
        start = time.process_time()
        method.fit(prepared[::step], labels[::step])
        print(f"{len(labels[::step])} clips: {time.process_time() - start:.1f} CPU-seconds")


def detection(root: Path, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        videos = read_segments(compose(root, Path(folder)))
        result = evaluate_detection(
            BayesRecognizer(seed=seed, jobs=1), videos, by_group=True, jobs=1
        )
    for least in 0.2, 0.5:
        print(f"Mean AP at {least:.0%} overlap: {result.mean_average_precision(least):.3f}")
    print(f"False alarms a minute: {result.false_alarms_a_minute:.2f}")


def noise(root: Path, seed: int) -> None:
    data = scan(root / "weizmann")
    method = BayesRecognizer(seed=seed, jobs=1).fit(data.clips, data.labels)
    alarms = [bool(list(method.detect(video))) for video in noise_videos()]
    print(f"Weizmann's model raises an event in {sum(alarms)} of {len(alarms)} noise-only videos")


def main() -> None:
    parts = {
        "weizmann": lambda: accuracy(root / "weizmann", range(seed, seed + 3)),
        "ut-interaction": lambda: accuracy(root / "ut-interaction", [seed]),
        "jhmdb": lambda: accuracy(root / "jhmdb", [seed], folds=5),
        "distractor": lambda: distractor(root, seed),
        "supervision": lambda: supervision(root, seed, (0.4, 1, 2, 4)),
        "mirrored": lambda: supervision(root, seed, (1,), mirror=True),
        "synthetic": lambda: synthetic(seed),
        "convergence": lambda: convergence(root, seed),
        "time": lambda: training_time(root),
        "long": lambda: detection(root, seed),
        "noise": lambda: noise(root, seed),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    root, given = data_folder(parser), parser.parse_args()
    seed = given.seed
    cv2.setNumThreads(1)
    for name in [given.only] if given.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
