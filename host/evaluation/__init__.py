"""Scoring a method on clips that it was not trained on."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, StratifiedKFold

from eded.errors import EdedError, EdedWarning
from eded.host.dataset import Dataset
from eded.host.dataset.labels import require_classes
from eded.host.methods.base import ClipClassifier
from eded.host.runtime.batch import Workers
from eded.host.runtime.cluster import current_cluster

R = TypeVar("R")

DEFAULT_FOLDS = 5
CONFIDENCE = 0.95

Split = tuple[np.ndarray, np.ndarray]  # indices of the clips to train on, and of those to score


class GroupScore(NamedTuple):
    """How many of a group's clips got the right label."""

    right: int
    clips: int

    @property
    def accuracy(self) -> float:
        return self.right / self.clips


@dataclass(frozen=True)
class Evaluation:
    """Each scored clip's true label and the one it got, which is None if it got none."""

    classes: list[str]
    clips: list[Path]
    labels: list[str]
    predicted: list[str | None]
    folds: int
    last_fold: ClipClassifier | None = None  # a fitted model, to show what the method learns
    confidences: np.ndarray | None = None  # [clip, class]; -inf where a fold lacked the class
    groups: list[str] | None = None  # each clip's, if groups were left out of training
    unknown: Sequence[Path] = ()  # clips that moved, but were like no class and so got no label

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.labels))

    @property
    def group_scores(self) -> dict[str, GroupScore]:
        """By group, the least accurate first. It is empty if groups were not left out."""
        if self.groups is None:
            return {}
        answers = zip(self.groups, self.labels, self.predicted, strict=True)
        right = Counter(group for group, true, got in answers if got == true)
        scores = {group: GroupScore(right[group], n) for group, n in Counter(self.groups).items()}
        return dict(sorted(scores.items(), key=lambda item: (item[1].accuracy, item[0])))

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """The accuracy's 95% interval: for new groups, or else for more clips like these."""
        whole = GroupScore(int(self.confusion.trace()), len(self.labels))
        return accuracy_interval(list(self.group_scores.values()) or [whole])

    @property
    def interval_scope(self) -> str:
        """What `confidence_interval` holds for, in words to print after it."""
        if (count := len(self.group_scores)) > 1:
            return f"from {count} groups"
        return "for this group alone" if count else "if the clips are independent"

    @property
    def confusion(self) -> np.ndarray:
        """Counts [true class, predicted class]. A clip with no label is in no column."""
        pairs = Counter(zip(self.labels, self.predicted, strict=True))
        return np.array([[pairs[true, got] for got in self.classes] for true in self.classes])

    @property
    def motionless(self) -> list[Path]:
        answers, unknown = zip(self.clips, self.predicted, strict=True), set(self.unknown)
        return [clip for clip, got in answers if got is None and clip not in unknown]


def accuracy_interval(groups: Sequence[GroupScore]) -> tuple[float, float]:
    """The Clopper-Pearson interval, for as many independent clips as the groups are worth.

    This is Korn and Graubard's interval for clustered samples. The clips of a lone group count
    in full, since nothing shows how another would differ.
    """
    right, clips = np.array(groups).T
    count, total = len(groups), clips.sum()
    accuracy, tail = right.sum() / total, (1 - CONFIDENCE) / 2
    effective = float(total)
    if count > 1:
        variance = count / (count - 1) * np.sum((right - accuracy * clips) ** 2) / total**2
        if variance > 0:  # groups that agree by chance must not count for more than their clips
            effective = min(effective, accuracy * (1 - accuracy) / variance)
        # Few groups give only a rough idea of that variance.
        effective *= (stats.t.isf(tail, total - 1) / stats.t.isf(tail, count - 1)) ** 2
    hits, misses = effective * accuracy, effective * (1 - accuracy)
    return (
        float(stats.beta.ppf(tail, hits, misses + 1)) if hits else 0.0,
        float(stats.beta.isf(tail, hits + 1, misses)) if misses else 1.0,
    )


def evaluate(
    method: ClipClassifier,
    data: Dataset,
    *,
    test: Dataset | None = None,
    by_group: bool = False,
    folds: int | None = None,
    seed: int = 0,
    progress: bool = False,
    with_confidences: bool = False,
) -> Evaluation:
    """Cross-validate on `data`, or train on it and score on `test`.

    `by_group` keeps each scored actor or scene out of training: one at a time, or in `folds`.
    Otherwise folds are stratified, and shuffled by `seed`. A report needs `with_confidences`.
    """
    splits = splits_of(data, test=test, by_group=by_group, folds=folds, seed=seed)
    scored = test or data
    prepared = method.prepare(data.clips + (test.clips if test else []))
    to_score = prepared[-len(scored.clips) :]
    classes = sorted(set(data.labels))

    def score(fold: ClipClassifier, held_out: np.ndarray) -> tuple[list, np.ndarray, list[bool]]:
        clips = [to_score[i] for i in held_out]
        rows = np.full((len(clips), len(classes)), -np.inf)
        if with_confidences:
            rows[:, np.searchsorted(classes, fold.classes_)] = fold.confidences(clips)
        said = fold.predictions(clips)
        unknown = [each.unknown and each.label is None for each in said]
        return [each.label for each in said], rows, unknown

    outcomes, last_fold = run_folds(method, prepared, data.labels, splits, score, progress)
    predicted, confidences = np.full(len(to_score), None), np.empty((len(to_score), len(classes)))
    unknown = np.zeros(len(to_score), bool)
    for (_, held_out), outcome in zip(splits, outcomes, strict=True):
        predicted[held_out], confidences[held_out], unknown[held_out] = outcome
    return Evaluation(
        classes,
        scored.clips,
        scored.labels,
        predicted.tolist(),
        len(splits),
        last_fold,
        confidences if with_confidences else None,
        scored.groups if by_group else None,
        [scored.clips[index] for index in np.flatnonzero(unknown)],
    )


def run_folds(
    method: ClipClassifier,
    prepared: Sequence[object],
    labels: Sequence[str],
    splits: Sequence[Split],
    score: Callable[[ClipClassifier, np.ndarray], R],
    progress: bool,
) -> tuple[list[R], ClipClassifier]:
    """What `score` makes of each fold's model and held-out indices, and the last model."""
    cluster = current_cluster(progress)
    if cluster:  # each worker has a core
        method = clone(method).set_params(jobs=1)

    def run(number: int) -> tuple[R, Any]:
        training, held_out = splits[number]
        fold = fit_fold(method, prepared, labels, training)
        return score(fold, held_out), fold if number == len(splits) - 1 else None

    outcomes, workers = [], cluster or Workers(1, progress)
    with closing(workers.attempt(run, range(len(splits)), "Folds")) as attempts:
        for outcome in attempts:
            if isinstance(outcome, EdedError):
                raise outcome
            outcomes.append(outcome)
    return [scores for scores, _ in outcomes], outcomes[-1][1]


def splits_of(
    data: Dataset, *, test: Dataset | None = None, by_group: bool, folds: int | None, seed: int
) -> list[Split]:
    require_classes(data.labels, data.root)
    scored = test or data
    if unknown := sorted(set(scored.labels) - set(data.labels)):
        folder = scored.clips[scored.labels.index(unknown[0])].parent
        raise EdedError(f"{folder}: the training data has no such class; add it or remove this one")
    if by_group:
        return group_splits(data.root, data.labels, data.groups, scored.root, scored.groups, folds)
    if test is None:
        return _stratified_splits(data, folds, seed)
    return single_split(len(data.clips), len(test.clips), folds)


def fit_fold(
    method: ClipClassifier, prepared: Sequence[object], labels: Sequence[str], training: np.ndarray
) -> ClipClassifier:
    fold = clone(method).set_params(verbose=False)
    with warnings.catch_warnings(action="ignore", category=EdedWarning):  # each would repeat them
        try:
            return fold.fit([prepared[i] for i in training], [labels[i] for i in training])
        except EdedError as error:
            # What holds for a fold's clips need not hold for all.
            lines = [f"{line} (in one fold's training clips)" for line in error.args]
            raise EdedError(*lines) from error


def single_split(training: int, scored: int, folds: int | None) -> list[Split]:
    if folds is not None:
        raise EdedError("folds of a test set must be whole groups; add --groups or drop --folds")
    return [(np.arange(training), np.arange(scored))]


def _stratified_splits(data: Dataset, folds: int | None, seed: int) -> list[Split]:
    rarest, clips = Counter(data.labels).most_common()[-1]
    folds = folds or max(2, min(DEFAULT_FOLDS, clips))
    if clips < folds:
        raise EdedError(
            f"{data.clips[data.labels.index(rarest)].parent}: {folds} folds need {folds} clips "
            f"a class, and this has {clips}; add clips{' or use fewer folds' * (clips > 1)}"
        )
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return list(splitter.split(data.labels, data.labels))


def group_splits(
    name: Path,
    labels: Sequence[str],
    groups: Sequence[str],
    scored_name: Path,
    scored_groups: Sequence[str],
    folds: int | None,
) -> list[Split]:
    """Splits that keep each scored group out of training. The names are for messages."""
    count = len(set(scored_groups))
    if folds and folds > count:
        raise EdedError(f"{scored_name}: {folds} folds need {folds} groups, and it has {count}")
    if folds:
        parts = [part for _, part in GroupKFold(folds).split(scored_groups, groups=scored_groups)]
    else:
        parts = [np.flatnonzero(np.isin(scored_groups, g)) for g in sorted(set(scored_groups))]
    # Groups that the training data lacks can all share one model.
    by_unseen: dict[frozenset[str], list[int]] = {}
    for part in parts:
        unseen = frozenset(scored_groups[i] for i in part).intersection(groups)
        by_unseen.setdefault(unseen, []).extend(part)
    splits = []
    for unseen, held_out in by_unseen.items():
        training = np.flatnonzero([group not in unseen for group in groups])
        if len(set(np.take(labels, training))) < 2:
            raise EdedError(
                f"{name}: without group {', '.join(sorted(unseen))}, fewer than two classes "
                "remain; start each file's name with its actor or scene, as in anna_1.mp4"
            )
        splits.append((training, np.array(held_out)))
    return splits
