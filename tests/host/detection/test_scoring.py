from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.host.dataset.segments import Recordings, Segment
from eded.host.detection.events import Event, suppress, temporal_iou
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.evaluation.precision import curves

A, B = Path("a.mp4"), Path("b.mp4")


def event(start, end, score, label="wave"):
    return Event(label, start, end, score, (0, 0, 1, 1))


def test_average_precision_of_a_worked_example():
    truth = [Segment(A, "wave", start, start + 10) for start in (0, 20, 40)]
    truth.append(Segment(B, "bow", 0, 10))
    found = {
        A: [event(0, 10, 0.9), event(1, 10, 0.8), event(20, 23, 0.6), event(40, 50, 0.5)],
        B: [event(20, 30, 0.7)],  # at the right time in the wrong video
    }
    loose, strict = curves(found, truth, 0.2), curves(found, truth, 0.5)
    assert loose["wave"].precision == pytest.approx([1, 1 / 2, 1 / 3, 2 / 4, 3 / 5])
    assert loose["wave"].average_precision == pytest.approx((1 + 3 / 5 + 3 / 5) / 3)
    assert strict["wave"].average_precision == pytest.approx((1 + 2 / 5) / 3)
    assert strict["bow"].average_precision == 0
    recordings = Recordings(A, {A: 200, B: 40}, truth)
    assert DetectionEvaluation(recordings, found, folds=1).false_alarms_a_minute == 0.5


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), st.floats(0, 1)), max_size=15),
    st.sampled_from([0, 0.3]),
)
def test_suppression_drops_just_what_a_better_survivor_overlaps(spans, most):
    candidates = [event(start, start + length, score) for start, length, score in sorted(spans)]
    kept = list(suppress(candidates, most))
    assert kept == sorted(kept, key=lambda one: one.start)
    assert all(temporal_iou(one, other) <= most for one, other in combinations(kept, 2))
    for one in candidates:
        assert any(temporal_iou(one, other) > most and other.score >= one.score for other in kept)
