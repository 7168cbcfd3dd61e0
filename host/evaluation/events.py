"""Scoring a method's events in videos that it was not trained on."""

from collections import ChainMap
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from eded.errors import EdedError
from eded.host.dataset import Dataset, group_of
from eded.host.dataset.labels import require_classes
from eded.host.dataset.segments import Recordings, Segment
from eded.host.detection.events import Event
from eded.host.evaluation import DEFAULT_FOLDS, group_splits, run_folds, single_split
from eded.host.evaluation.precision import MIN_IOUS, Curve, curves
from eded.host.evaluation.tradeoff import TradeOff
from eded.host.methods.base import ClipClassifier
from eded.host.runtime.batch import Workers
from eded.host.runtime.cluster import current_cluster
from eded.host.video import Clip


@dataclass(frozen=True)
class DetectionEvaluation:
    """The truth, and each video's events from a model that had not seen it."""

    truth: Recordings
    found: dict[Path, list[Event]]
    folds: int
    last_fold: ClipClassifier | None = None  # a fitted model, to show what the method learns

    @cached_property
    def curves(self) -> dict[float, dict[str, Curve]]:
        """By least IoU, then by class."""
        return {iou: curves(self.found, self.truth.segments, iou) for iou in MIN_IOUS}

    def mean_average_precision(self, min_iou: float) -> float | None:
        """None if the videos hold no action."""
        each = [curve.average_precision for curve in self.curves[min_iou].values()]
        return float(np.mean(each)) if each else None

    @cached_property
    def trade_off(self) -> TradeOff:
        return TradeOff.of(self.found, self.truth.segments, self.seconds)

    @property
    def seconds(self) -> float:
        return sum(self.truth.durations.values())

    @property
    def false_alarms_a_minute(self) -> float:
        return 60 * self.trade_off.operating_point.false_alarms / self.seconds


def evaluate_detection(
    method: ClipClassifier,
    data: Dataset | Recordings,
    *,
    test: Recordings | None = None,
    by_group: bool = False,
    folds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> DetectionEvaluation:
    """Cross-validate on whole videos of `data`, or train on it and score on `test`."""
    clips: list[Clip]
    if isinstance(data, Recordings):
        excerpts, labels = data.training_clips()
        name, clips, sources = data.file, list(excerpts), [clip.video for clip in excerpts]
    else:
        name, clips, labels, sources = data.root, list(data.clips), data.labels, data.clips
    require_classes(labels, name)
    truth = test or data
    if not isinstance(truth, Recordings):
        raise ValueError("detection is scored on recordings; give `test`")
    truth = _spelled_as(truth, labels)
    videos = list(truth.durations)

    if by_group:
        groups = [group_of(source) for source in sources]
        splits = group_splits(name, labels, groups, truth.file, list(map(group_of, videos)), folds)
    elif test is not None:
        splits = single_split(len(clips), len(videos), folds)
    else:
        folds = folds or max(2, min(DEFAULT_FOLDS, len(videos)))
        if folds > len(videos):
            raise EdedError(
                f"{name}: {folds} folds need {folds} videos, and it names {len(videos)}; "
                "add videos, or score others with --test"
            )
        places = [videos.index(source) for source in sources]
        splits = [
            (np.flatnonzero(np.isin(places, kept)), held_out)
            for kept, held_out in KFold(folds, shuffle=True, random_state=seed).split(videos)
        ]
    for training, held_out in splits:
        require_classes([labels[i] for i in training], f"{name} without {videos[held_out[0]].name}")

    # A worker has a directory of its own, and one core.
    paths, threads = ([v.absolute() for v in videos], 1) if current_cluster() else (videos, jobs)

    def detect(fold: ClipClassifier, held_out: np.ndarray) -> dict[Path, list[Event]]:
        scored = [paths[index] for index in held_out]
        events = Workers(threads).map(lambda video: list(fold.detect(video)), scored, "Detecting")
        return dict(zip((videos[index] for index in held_out), events, strict=True))

    outcomes, fold = run_folds(method, method.prepare(clips), labels, splits, detect, progress)
    found = ChainMap(*outcomes)
    return DetectionEvaluation(truth, {video: found[video] for video in videos}, len(splits), fold)


def _spelled_as(truth: Recordings, labels: list[str]) -> Recordings:
    """With the training data's labels, which may differ in letter case."""
    spellings = {label.casefold(): label for label in labels} | {label: label for label in labels}
    segments: list[Segment] = []
    for segment in truth.segments:
        label = spellings.get(segment.label) or spellings.get(segment.label.casefold())
        if label is None:
            raise EdedError(
                f"{truth.file}: the training data has no class {segment.label}; "
                "add it or remove its rows"
            )
        segments.append(replace(segment, label=label))
    return replace(truth, segments=segments)
