"""The default method's accuracy, on real clips, as the mean of three seeds."""

from statistics import mean

import pytest

from benchmarks.accuracy import SEEDS, altered_actors, by_group

FLOORS = {
    "plain": 0.99,
    "over photographs": 0.92,
    "over photographs, panning and shaking": 0.85,
    "30% smaller": 0.91,
    "30% larger": 0.95,
    "half the contrast": 0.95,
}


def test_unseen_actors_however_they_are_shown(real_data):
    found = {name: mean(each) for name, each in altered_actors(real_data, SEEDS, FLOORS).items()}
    assert all(found[name] >= floor for name, floor in FLOORS.items()), found


def test_unseen_scenes(real_data):
    accuracy = mean(by_group(real_data / "ut-interaction"))
    assert accuracy >= 0.87
    if accuracy < 0.9:
        pytest.xfail(f"{accuracy:.1%} is short of the 90% that is wanted; see docs/results.md")
