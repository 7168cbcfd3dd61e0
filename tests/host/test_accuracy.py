"""The default method's accuracy, on real clips, as the mean of three seeds."""

from statistics import mean

from benchmarks.accuracy import SEEDS, altered_actors, by_group

FLOORS = {
    "plain": 0.99,
    "over photographs": 0.92,
    "over photographs, panning and shaking": 0.85,
    "30% smaller": 0.91,
    "30% larger": 0.95,
    "half the contrast": 0.95,
    "bands of 15%": 0.95,
}


def test_unseen_actors_however_they_are_shown(real_data):
    found = {name: mean(each) for name, each in altered_actors(real_data, SEEDS, FLOORS).items()}
    assert all(found[name] >= floor for name, floor in FLOORS.items()), found


def test_unseen_scenes(real_data):
    assert mean(by_group(real_data / "ut-interaction")) >= 0.9
