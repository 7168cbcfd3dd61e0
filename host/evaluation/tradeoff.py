"""Misses against false alarms an hour, as the least score of an event is raised."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from scipy.special import gammaincinv

from eded.host.dataset.segments import Segment
from eded.host.evaluation import CONFIDENCE
from eded.host.evaluation.precision import MIN_IOUS, EventsByVideo, match_events

_RULE_OF_THREE = 3  # a rate that would give this many gives none one time in twenty
_BUDGETS = (0, 1, 10, 100, 1000)  # false alarms an hour


@dataclass(frozen=True)
class Point:
    """What the events that score `min_score` or more amount to. If that is None, there are none."""

    min_score: float | None
    misses: int
    miss_rate: float | None  # None if the videos hold no action
    false_alarms: int
    false_alarms_per_hour: float


@dataclass(frozen=True)
class TradeOff:
    """`points` run from the strictest to the model's own, less those that another one beats."""

    points: list[Point]
    hours: float

    @classmethod
    def of(cls, found: EventsByVideo, segments: Sequence[Segment], seconds: float) -> "TradeOff":
        hours, actions = seconds / 3600, len(segments)

        def point(min_score: float | None, misses: int, alarms: int) -> Point:
            share = misses / actions if actions else None
            return Point(min_score, misses, share, alarms, alarms / hours)

        # Events are judged best first, so leaving out the worst changes no verdict on the rest.
        matched = match_events(found, segments, min(MIN_IOUS))
        ties = [
            (float(score), [hit is not None for _, hit in tied])
            for score, tied in groupby(matched, key=lambda pair: pair[0].score)
        ]
        points, misses, alarms = [point(None, actions, 0)], actions, 0
        for (score, hits), (lower, _) in pairwise(ties):
            misses, alarms = misses - sum(hits), alarms + hits.count(False)
            if any(hits):
                points.append(point(_roundest(lower, score), misses, alarms))
        right = sum(hit is not None for _, hit in matched)
        points.append(point(0.0, actions - right, len(matched) - right))
        best = {each.false_alarms: each for each in points}
        return cls(list(best.values()), hours)

    @property
    def operating_point(self) -> Point:
        """With every event that the model gave."""
        return self.points[-1]

    @property
    def key_points(self) -> list[Point]:
        """The fewest misses within each of a few round rates, and last the model's own point."""
        within = (
            [point for point in self.points if point.false_alarms_per_hour <= budget][-1]
            for budget in _BUDGETS
        )
        return list(dict.fromkeys([*within, self.operating_point]))

    @property
    def interval(self) -> tuple[float, float]:
        """The exact Poisson interval of the model's own false alarms an hour."""
        alarms, tail = self.operating_point.false_alarms, (1 - CONFIDENCE) / 2
        low = float(gammaincinv(alarms, tail)) if alarms else 0.0
        return low / self.hours, float(gammaincinv(alarms + 1, 1 - tail)) / self.hours

    @property
    def least_measurable(self) -> float:
        """Fewer false alarms an hour than this may well give none in so little video."""
        return _RULE_OF_THREE / self.hours

    @property
    def caution(self) -> str | None:
        """None if there is enough video to show one false alarm an hour."""
        if self.least_measurable <= 1:
            return None
        return (
            f"Too little video to measure a rate under {worded_rate(self.least_measurable)} "
            f"false alarms an hour; a rate of 1 an hour takes {_RULE_OF_THREE} hours of video"
        )

    def rows(self) -> list[list[str]]:
        """The key points as a table, with its heading."""
        rows = [["least score", "missed", "false alarms", "an hour"]]
        for point in self.key_points:
            score = "above all" if point.min_score is None else str(point.min_score)
            rows.append(
                [
                    "the model's own" if point is self.operating_point else score,
                    "-" if point.miss_rate is None else f"{point.miss_rate:.1%}",
                    str(point.false_alarms),
                    worded_rate(point.false_alarms_per_hour),
                ]
            )
        return rows


def worded_rate(rate: float) -> str:
    return f"{rate:.2g}" if rate < 10 else f"{rate:.0f}"


def _roundest(below: float, score: float) -> float:
    """The shortest number to type after --min-score that keeps `score` and drops `below`."""
    for digits in range(1, 16):
        if below < (rounded := math.floor(score * 10**digits) / 10**digits) <= score:
            return rounded
    return score
