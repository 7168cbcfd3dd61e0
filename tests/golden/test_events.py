from itertools import pairwise

import numpy as np
import pytest

from eded import golden
from eded.golden import Rule
from eded.golden import config as c
from eded.golden.events import follow
from eded.golden.pipeline import hop_matches
from tests import scenes
from tests.golden.test_classifier import parameters

# A letter is a hop. Each of a, b and c convinces its own class, and "~" is motion that fits none.
HOPS = {"a": [999, 0, 0], "b": [0, 999, 0], "c": [0, 0, 999], "~": [1, 1, 1], ".": [0, 0, 0]}
SCORE = 999 * 100 - 50_000


def events(script, **rule):
    """The script with each event in its hop, and a space in the others. The last hop ends it."""
    model = parameters(100 * np.eye(3)[:, None], [[-50_000]] * 3, **rule)
    results = follow((np.int32(HOPS[letter]) for letter in script), model)
    return "".join(" " if result.label is None else "ABC"[result.label] for result in results)


def test_stillness_and_unconvincing_motion_raise_nothing():
    assert events("...~~~...~").isspace()


@pytest.mark.parametrize("after", ["~~~~", "...."])
@pytest.mark.parametrize(("rest", "wanted"), [(1, "   A   "), (3, "     A ")])
def test_an_action_raises_one_event_once_its_score_has_stopped_rising(rest, wanted, after):
    assert events("~aa" + after, rest=rest) == wanted


def test_the_threshold_is_the_least_score_of_an_event():
    reached = SCORE // c.THRESHOLD_STEP * c.THRESHOLD_STEP
    assert events("a...", event_threshold=reached) == "  A "
    assert events("a...", event_threshold=reached + c.THRESHOLD_STEP).isspace()


def test_the_class_for_no_action_is_never_an_event_and_hides_weaker_ones():
    assert events("cc....", none=2).isspace()
    assert events("cca...", none=2, leak=0).isspace()


def test_a_gap_or_the_end_of_the_stream_ends_an_action_at_once():
    assert events("a...", rest=9, gap=2) == "  A "
    assert events("aa", rest=9) == " A"


def test_an_action_that_goes_on_is_reported_after_two_gaps_and_only_once():
    assert events("a" * 14, gap=2, pause=5) == "   A" + " " * 10


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("a~a~~", " A   "),  # a repeat
        ("a~b~~", " A   "),  # the return stroke
        ("a~c~~", " A C "),  # anything else
        ("a~~~b~~", " A   B "),  # the pause is over
        ("a~..b~~", " A   B "),
    ],
)
def test_a_pause_holds_back_only_the_repeat_and_the_opposite(script, wanted):
    assert events(script, rest=1, pause=4, opposites=(1, 0, 2)) == wanted


def test_a_gap_ends_the_pause():
    assert events("a~..a~~", rest=1, gap=2, pause=99) == " A   A "
    assert events("a~.~a~~", rest=1, gap=2, pause=99) == " A     "


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("a~...b~~", " A      "),  # the hand rested, and came back
        ("a~...a~~", " A    A "),
        ("a~....b~~", " A     B "),
        ("a~b~..b~~", " A     B "),  # it has come back already
    ],
)
def test_the_opposite_needs_more_stillness_than_a_repeat(script, wanted):
    assert events(script, rest=1, gap=2, turn=2, pause=99, opposites=(1, 0, 2)) == wanted


def random_stream(seed):
    """A model, and 300 hops in bursts of motion."""
    rng = np.random.default_rng(seed)
    times = {name: int(rng.integers(1, 7)) for name in ("rest", "gap", "pause")}
    rule = dict(times, leak=int(rng.integers(c.MAX_LEAK)), none=3, opposites=(1, 0, 2, 3))
    shape = 4, int(rng.integers(1, c.MAX_STATES + 1))
    weights = rng.integers(-128, 128, (*shape, 6))
    model = parameters(weights, np.zeros(shape), **rule)
    moving = (rng.random(75) < 0.7).repeat(4)
    return model, rng.integers(0, 300, (300, 6)) * moving[:, None]


@pytest.mark.parametrize("seed", range(12))
def test_every_event_is_a_convincing_leader_and_no_two_are_adjacent(seed):
    model, hops = random_stream(seed)
    found = [(at, r) for at, r in enumerate(follow(hops, model)) if r.label is not None]
    for _, result in found:
        assert result.label == result.scores.argmax() != model.rule.none
        assert result.scores.max() >= model.rule.event_threshold
    # Only the stream's end can force one. A board's pulses rely on this.
    assert all(b - a > 1 or b == len(hops) - 1 for (a, _), (b, _) in pairwise(found))


@pytest.mark.parametrize("seed", range(12))
def test_a_hop_depends_on_nothing_after_it_and_on_nothing_before_a_gap(seed):
    model, hops = random_stream(seed)

    def plain(hops):
        return [(result.scores.tolist(), result.label) for result in follow(hops, model)]

    assert plain(hops[:101])[:100] == plain(hops)[:100]
    gap = np.zeros((model.rule.gap, hops.shape[1]), int)
    assert plain([*hops[:150], *gap, *hops[150:]])[-150:] == plain(hops[150:])


def test_the_random_streams_have_events():
    streams = map(random_stream, range(12))
    counts = [sum(r.label is not None for r in follow(hops, model)) for model, hops in streams]
    assert np.median(counts) >= 10


@pytest.mark.parametrize("name", ["hop", "rest", "gap", "pause"])
@pytest.mark.parametrize("value", [0, c.MAX_HOPS + 1])
def test_a_time_that_hardware_cannot_count_is_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        Rule(**{name: value})


@pytest.mark.parametrize(("hop", "whole"), [(1, 11), (3, 3), (11, 1), (12, 0)])
def test_each_hop_matches_as_its_frames_would_alone_and_the_rest_comes_last(hop, whole):
    config, clip = golden.Config(prototypes=12, min_patch_bits=8), scenes.moving(28, 40, 48)
    model = scenes.parameters(clip, config)
    excerpts = (clip[2 * hop * number :][: 2 * hop + 5] for number in range(whole + 1))
    wanted = [golden.recognise(excerpt, config, model).matches.tolist() for excerpt in excerpts]
    assert [hop.tolist() for hop in hop_matches(clip, config, model.prototypes, hop)] == wanted
