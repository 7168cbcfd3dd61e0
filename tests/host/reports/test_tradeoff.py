"""Misses against false alarms an hour, as `eded evaluate` gives them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.host.commands import evaluate
from eded.host.dataset import scan
from eded.host.dataset.segments import Recordings, Segment
from eded.host.detection.events import Event
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.evaluation.precision import match_events
from eded.host.evaluation.tradeoff import TradeOff
from tests.host.commands.running import records, run
from tests.host.detection.shows import write_show

pytestmark = pytest.mark.usefixtures("trained_once")

VIDEO = Path("day.mp4")
ACTIONS = [Segment(VIDEO, "a", n, n + 1) for n in range(4)]


def events(*found):
    return {VIDEO: [Event("a", start, start + 1, score, (0, 0, 1, 1)) for start, score in found]}


@pytest.fixture
def printed(gestures, monkeypatch):
    """The command's lines, for events that are given rather than found."""

    def lines(found, segments, hours):
        truth = Recordings(Path("day.csv"), {VIDEO: 3600 * hours}, segments)
        result = DetectionEvaluation(truth, found, 1)
        monkeypatch.setattr(
            evaluate, "read_data", lambda path, **_: truth if path.suffix else scan(path)
        )
        monkeypatch.setattr(evaluate, "evaluate_detection", lambda *_, **__: result)
        text = run("evaluate", gestures, "--test", truth.file).stdout
        return [" ".join(line.split()) for line in text.splitlines()]

    return lines


def test_a_least_score_from_the_curve_does_to_detect_what_the_curve_says(
    gestures, model_path, tmp_path
):
    video, table = tmp_path / "show.mp4", tmp_path / "show.csv"
    truth = write_show(video, ["swipe-left", "wave", "swipe-up", "circle", "swipe-right"])
    marked = truth[::2]  # so the other two raise false alarms
    rows = [f"{video.name},{label},{start},{end}" for label, start, end in marked]
    table.write_text("\n".join(["video,label,start,end", *rows]))
    (result,) = records("evaluate", gestures, "--test", table)

    own = result["trade_off"][-1]
    assert own["min_score"] == 0 and own["false_alarms"] > 0
    assert result["miss_rate"] == own["miss_rate"] == own["misses"] / 3 < 1
    assert result["false_alarms_per_hour"] == pytest.approx(60 * result["false_alarms_per_minute"])
    assert result["least_measurable_per_hour"] == pytest.approx(3 * 3600 / result["seconds"])
    for point in result["trade_off"]:
        least = point["min_score"]
        kept = [] if least is None else records("detect", model_path, video, "--min-score", least)
        right = sum(event["label"].startswith("swipe") for event in kept)
        assert (point["misses"], point["false_alarms"]) == (3 - right, len(kept) - right)


def test_the_text_has_a_row_for_each_round_rate(printed):
    found = events((0, 0.9), (1, 0.75), (2, 0.5), *[(9, 0.8)] * 4, *[(9, 0.71)] * 96)
    assert printed(found, ACTIONS, hours=4)[4:] == [
        "least score missed false alarms an hour",
        "0.9 75.0% 0 0",
        "0.75 50.0% 4 1",
        "the model's own 25.0% 100 25",
        "",
        "0.42 false alarms a minute in 240.0 minutes of 1 video, in 1 fold; "
        "95% interval 20 to 30 an hour",
    ]


def test_silence_in_a_short_video_without_actions_proves_little(printed):
    _, own, _, rate, caution = printed(events(), [], hours=0.1)
    assert own == "the model's own - 0 0"
    assert rate.endswith("0 to 37 an hour")
    assert caution.startswith("Too little video to measure a rate under 30 false alarms an hour")


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.sampled_from([0.5, 1]) | st.floats(0, 1))))
def test_the_points_are_the_best_that_any_least_score_gives(found):
    def outcome(least):
        kept = events(*(pair for pair in found if least is not None and pair[1] >= least))
        hits = [hit is not None for _, hit in match_events(kept, ACTIONS, 0.2)]
        return len(ACTIONS) - sum(hits), hits.count(False)

    points = TradeOff.of(events(*found), ACTIONS, 60).points
    claimed = [(point.misses, point.false_alarms) for point in points]
    assert claimed == [outcome(point.min_score) for point in points]
    assert claimed[-1] == outcome(0)
    for misses, alarms in map(outcome, [None, *(score for _, score in found)]):
        assert any(fewer <= misses and rarer <= alarms for fewer, rarer in claimed)
