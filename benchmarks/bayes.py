"""The sparse Bayesian method: clutter, selection, boxes, supervision and convergence."""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from scipy.special import ndtr
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

from benchmarks.chains import effective_size, split_r_hat
from benchmarks.data import FOLDS, GESTURE_SETS, data_folder
from benchmarks.detection import noise_videos
from benchmarks.distractors import distracted
from benchmarks.long_videos import RATE, compose
from benchmarks.scenes import cluttered
from eded import BayesRecognizer
from eded.host.dataset import scan
from eded.host.dataset.segments import read_segments
from eded.host.detection.events import Event
from eded.host.evaluation import fit_fold
from eded.host.evaluation.events import evaluate_detection
from eded.host.features.boxes import box_iou
from eded.host.learning.mirroring import add_mirrored
from eded.host.learning.svm import ChiSquaredSvm
from eded.host.methods.bayes import metropolis
from eded.host.methods.bayes.events import Blocks, only, points_by_slice, smoothed
from eded.host.methods.bayes.groups import Groups, count_weights
from eded.host.methods.bayes.learning import Learner
from eded.host.methods.bayes.model import as_bags, word_counts
from eded.host.methods.bayes.problem import Problem
from eded.host.methods.bayes.selector import SELECTED, Selector, kernel_values

_NEAR = 4  # pixels
_THRESHOLDS = (0.125, SELECTED, 0.5)
_CHAINS = 4


def clutter(root: Path, seeds: Iterable[int], first_photograph: int) -> None:
    data = scan(root / "weizmann")
    clips = cluttered(data.clips, root / "weizmann-masks.npz", first_photograph)
    prepared, labels = BayesRecognizer(jobs=1).prepare(clips), np.array(data.labels)
    for seed in seeds:
        method, guesses = BayesRecognizer(seed=seed, jobs=1), np.empty((2, len(labels)), object)
        for training, scored in LeaveOneGroupOut().split(labels, groups=data.groups):
            fold = fit_fold(method, prepared, data.labels, training)
            guesses[0, scored] = fold.predict([prepared[n] for n in scored])
            guesses[1, scored] = _refitted(fold, prepared, labels, training, scored)
        selected, every = np.mean(guesses == labels, axis=1)
        still = sum(guesses[0] == fold.no_action_)
        print(f"Seed {seed}: {selected:.1%}; on all points {every:.1%}; {still} called still")


def distractor(root: Path, seed: int) -> None:
    data, method = scan(root / "weizmann"), BayesRecognizer(seed=seed, jobs=1)
    clips, masks = distracted(data.clips, root / "weizmann-masks.npz")
    prepared, labels = method.prepare(clips), np.array(data.labels)
    figures: dict[str, list] = defaultdict(list)
    for training, scored in LeaveOneGroupOut().split(labels, groups=data.groups):
        fold = fit_fold(method, prepared, data.labels, training)
        guesses = fold.predict([prepared[n] for n in scored])
        figures["accuracy"] += list(guesses == labels[scored])
        guesses = _refitted(fold, prepared, labels, training, scored)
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


def _refitted(
    fold: BayesRecognizer,
    clips: list,
    labels: np.ndarray,
    training: np.ndarray,
    scored: np.ndarray,
    selector: Selector | None = None,
) -> np.ndarray:
    """The labels of a new SVM on the fold's words. With no selector, all points weigh the same."""
    learned, targets = fold.model_, fold.classes_.searchsorted(labels[training])
    runs = (clip.runs(learned.extractor, fold.frame_rate) for clip in clips)
    counts = np.array([word_counts(each, learned.codebook, selector) for each in runs])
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


def supervision(root: Path, name: str, seeds: Iterable[int]) -> None:
    """One clip a class is labelled, at random. The scored groups are not among the unlabelled."""
    data = scan(root / name)
    labels, prepared = np.array(data.labels), BayesRecognizer(jobs=1).prepare(data.clips)
    folds = GroupKFold(FOLDS[name]) if name in FOLDS else LeaveOneGroupOut()
    for seed in seeds:
        random, right = np.random.default_rng(seed), defaultdict(list)
        for training, scored in folds.split(labels, groups=data.groups):
            known = np.array(
                [random.choice(training[labels[training] == c]) for c in np.unique(labels)]
            )
            rest = [prepared[n] for n in np.setdiff1d(training, known)]
            for way, unlabelled in ("alone", None), ("with the rest unlabelled", rest):
                fold = BayesRecognizer(unlabelled=unlabelled, seed=seed, jobs=1)
                fold.fit([prepared[n] for n in known], labels[known])
                right[way] += list(fold.predict([prepared[n] for n in scored]) == labels[scored])
            guesses = _refitted(fold, prepared, labels, known, scored, fold.model_.selector)
            right["if they reach only the chains"] += list(guesses == labels[scored])
        print(f"{name}, seed {seed}:", "; ".join(f"{w} {np.mean(r):.1%}" for w, r in right.items()))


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
    for moves in metropolis.MOVES, 0:
        parts, start = [], time.process_time()
        with patch.object(metropolis, "MOVES", moves):
            for problem in problems:
                randoms = (np.random.default_rng([seed, n]) for n in range(_CHAINS))
                chains = (problem.chain(method.sweeps, random) for random in randoms)
                weights = np.array([[draw.weights for draw in chain] for chain in chains])
                parts.append(weights @ problem.design[:, : problem.groups.points : 4])
        took = (time.process_time() - start) / (_CHAINS * len(problems))
        values = np.concatenate(parts, axis=2).astype(float)
        chosen = ndtr(values).mean(axis=1) > SELECTED
        print(f"{moves} Metropolis moves a sweep: {took:.3f} CPU-seconds a chain")
        print(f"  R-hat (median, 95%): {np.percentile(split_r_hat(values), [50, 95]).round(2)}")
        print(f"  median effective size: {np.median(effective_size(values)):.0f}")
        print(f"  points that two chains select alike: {np.mean(chosen[0] == chosen[1:]):.1%}")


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
        "clutter": lambda: clutter(root, seeds, 0),
        "other-clutter": lambda: clutter(root, seeds, 4),
        "distractor": lambda: distractor(root, seed),
        "supervision": lambda: [supervision(root, name, seeds) for name in given.sets],
        "synthetic": lambda: synthetic(seed),
        "convergence": lambda: convergence(root, seed),
        "long": lambda: detection(root, seed),
        "noise": lambda: noise(root, seed),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=3, help="for clutter and supervision")
    parser.add_argument("--sets", nargs="+", default=GESTURE_SETS, help="for supervision")
    root, given = data_folder(parser), parser.parse_args()
    seed, seeds = given.seed, range(given.seed, given.seed + given.seeds)
    cv2.setNumThreads(1)
    for name in [given.only] if given.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
