"""A report's content, from the events found in long videos."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from eded.host.dataset.segments import Segment
from eded.host.detection.events import Event, Span, temporal_iou
from eded.host.detection.exporting import clock
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.evaluation.precision import MIN_IOUS, match_events
from eded.host.evaluation.tradeoff import worded_rate
from eded.host.reports.content import Content, Mistake, Pair
from eded.host.video import Excerpt

_CONTEXT = 0.3  # seconds shown before and after a mistake


def of_recordings(result: DetectionEvaluation) -> Content:
    segments, confusion = result.truth.segments, Counter[Pair]()
    wrong, false, missed = [], [], []
    for video, event, segment in _paired(result):
        truth, said = segment.label if segment else None, str(event.label) if event else None
        confusion[truth, said] += 1
        if event is None and segment:
            missed.append(_mistake(video, segment, truth, said, "Missed"))
        elif event and segment is None:
            note = f"{_unpaired(video, event, segments)}, score {event.score:.2f}"
            false.append(_mistake(video, event, None, said, note))
        elif event and truth != said:
            wrong.append(_mistake(video, event, truth, said, f"Score {event.score:.2f}"))
    means = {iou: result.mean_average_precision(iou) for iou in MIN_IOUS}
    point = result.trade_off.operating_point
    return Content(
        of_clips=False,
        headline={
            **{
                f"Mean AP at {iou:.0%} overlap": f"{mean:.3f}"
                for iou, mean in means.items()
                if mean is not None
            },
            **({} if point.miss_rate is None else {"Missed": f"{point.miss_rate:.1%}"}),
            "False alarms an hour": worded_rate(point.false_alarms_per_hour),
            "Actions": str(len(segments)),
            "Minutes of video": f"{result.seconds / 60:.1f}",
            "Folds": str(result.folds),
        },
        classes=sorted({label for label in chain(*confusion) if label is not None}),
        confusion=confusion,
        curves={f"AP at {iou:.0%}": curves for iou, curves in result.curves.items()},
        # A miss has no score to rank it by, so the three kinds take turns.
        mistakes=[mistake for mistake in chain(*zip_longest(wrong, false, missed)) if mistake],
        examples={s.label: Excerpt(s.video, s.start, s.end) for s in segments},
        trade_off=result.trade_off,
    )


def _paired(result: DetectionEvaluation) -> Iterator[tuple[Path, Event | None, Segment | None]]:
    """Each event, best first, with its segment if any, and then the longest segments left over.

    Right pairs are those that average precision counts. Other events may take what remains.
    """
    iou, segments = min(MIN_IOUS), result.truth.segments
    videos = {id(event): video for video, events in result.found.items() for event in events}
    matched = match_events(result.found, segments, iou)
    found = {hit for _, hit in matched}
    left = [segment for segment in segments if segment not in found]
    for event, hit in matched:
        video = videos[id(event)]
        if hit is None:
            near = {s: temporal_iou(event, s) for s in left if s.video == video}
            if near and max(near.values()) >= iou:
                hit = max(near, key=near.__getitem__)
                left.remove(hit)
        yield video, event, hit
    for segment in sorted(left, key=lambda s: s.start - s.end):
        yield segment.video, None, segment


def _unpaired(video: Path, event: Event, segments: list[Segment]) -> str:
    during = (s.label for s in segments if s.video == video and temporal_iou(event, s))
    return next((f"An extra event during {label}" for label in during), "False alarm")


def _mistake(video: Path, span: Span, truth: str | None, said: str | None, note: str) -> Mistake:
    clip = Excerpt(video, max(0.0, span.start - _CONTEXT), span.end + _CONTEXT)
    where = f"{video.name}, {clock(span.start)} to {clock(span.end)}"
    return Mistake(clip, where, truth, said, note)
