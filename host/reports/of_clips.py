"""A report's content, from the labels that clips were given."""

from collections import Counter

import numpy as np

from eded.host.evaluation import CONFIDENCE, Evaluation
from eded.host.evaluation.precision import Curve
from eded.host.reports.content import Content, Mistake


def of_clips(result: Evaluation) -> Content:
    if result.confidences is None:
        raise ValueError("a report needs `evaluate(..., with_confidences=True)`")
    confidences, labels = result.confidences, np.array(result.labels)
    curves = {
        label: _curve(confidences[:, place], labels == label)
        for place, label in enumerate(result.classes)
        if label in result.labels
    }
    ranked, unknown = [], set(result.unknown)
    for clip, truth, said, row in zip(
        result.clips, result.labels, result.predicted, confidences, strict=True
    ):
        if said == truth:
            continue
        true_score = row[result.classes.index(truth)]
        if said is None:
            lead, note = -np.inf, "No known action" if clip in unknown else "Nothing moved"
        elif true_score == -np.inf:
            lead, note = 0.0, "Its class had no clips to train on"
        else:
            lead = row[result.classes.index(said)] - true_score
            rank = _ordinal(np.sum(row > true_score) + 1)
            note = f"The true class came {rank}, {lead:.2g} behind"
        ranked.append((lead, Mistake(clip, f"{clip.parent.name}/{clip.name}", truth, said, note)))
    low, high = result.confidence_interval
    return Content(
        of_clips=True,
        headline={
            "Accuracy": f"{result.accuracy:.1%}",
            f"{CONFIDENCE:.0%} interval, {result.interval_scope}": f"{low:.1%} to {high:.1%}",
            "Clips right": f"{result.confusion.trace()} of {len(labels)}",
            "Classes": str(len(result.classes)),
            "Folds": str(result.folds),
        },
        classes=result.classes,
        confusion=Counter(zip(result.labels, result.predicted, strict=True)),
        curves={"AP": curves},
        mistakes=[mistake for _, mistake in sorted(ranked, key=lambda pair: -pair[0])],
        examples=dict(zip(result.labels, result.clips, strict=True)),
        groups=result.group_scores,
    )


def _curve(confidences: np.ndarray, wanted: np.ndarray) -> Curve:
    # Among ties the wrong come first, so that the order of the files flatters no class.
    order = np.lexsort((wanted, -confidences))
    order = order[np.isfinite(confidences[order])]
    return Curve.of(wanted[order].tolist(), int(wanted.sum()))


def _ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number % 100 < 14 else number % 10, "th")
    return f"{number}{ending}"
