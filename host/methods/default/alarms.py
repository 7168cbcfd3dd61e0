"""Choosing the least score of a label, and that of an event from the false alarms allowed."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np

from eded.golden import Config, Parameters
from eded.golden import config as c
from eded.host.cpu.classifier import Follower, classify
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import step_matches
from eded.host.features.prepared import in_runs
from eded.host.methods.default.loss import DISTURBED_LEVEL, LABEL_LEVEL

Copies = Sequence[np.ndarray]  # a clip's steps, then those of its copies
Probe = tuple[np.ndarray, int]  # the matches of an action, and its class

_LEAST_FOOTAGE = 120  # seconds; less is all needed for learning
_LONG_RECORDING = 60  # seconds
_HELD_OUT = 4  # one part in this many
_TELLING_ALARMS = 3  # a rate is known only from footage long enough to allow this many
# Without such footage, the level for one alarm an hour is a share of the weakest class's usual
# score, less this many nats. A class `none` does some of the rejecting.
_SHARE, _ALLOWANCE, _ALLOWANCE_WITH_NONE = 0.8, 2.9, 5.0
_FEW_CLIPS = 9  # nats more for one clip a class, whose own score flatters most
_LEVEL_SLOPE = 1.5  # nats more, for e times fewer alarms
_FAINTEST, _ROOM_BELOW = 0.02, 6  # a quantile of the actions, and nats
_LEVELS = np.arange(-2, 20, 1 / 8)
_UNREACHABLE = 10_000


@dataclass(frozen=True)
class Calibration:
    """What a model's event threshold rests on.

    false_alarms_per_hour: what was asked for.
    hours, false_alarms: the footage of `none` that was held out of training, and its events.
    missed: the share of the training actions' copies that raise no event of their class. The model
        has seen those, so it misses more of a stranger's.
    """

    false_alarms_per_hour: float
    hours: float
    false_alarms: int
    missed: float

    @property
    def hours_needed(self) -> float:
        """Of `none` in all, for the rate to be measured and not guessed."""
        return _HELD_OUT * _TELLING_ALARMS / self.false_alarms_per_hour

    @property
    def is_measured(self) -> bool:
        return self.hours * self.false_alarms_per_hour >= _TELLING_ALARMS


def hold_out(
    clips: Sequence[Copies], idle: np.ndarray, steps_a_second: float
) -> tuple[list[Copies], list[np.ndarray]]:
    """The clips to learn from, and the steps that are set aside. `idle` flags clips of `none`.

    That is the end of each long recording, and every fourth of the short ones.
    """
    learned, held = list(clips), []
    places = np.flatnonzero(idle).tolist()
    if sum(len(clips[place][0]) for place in places) >= _LEAST_FOOTAGE * steps_a_second:
        for number, place in enumerate(places, start=1):
            steps = clips[place][0]
            if len(steps) >= _LONG_RECORDING * steps_a_second:
                cut = len(steps) - len(steps) // _HELD_OUT
                learned[place] = [steps[:cut]]  # its copies would show the rest
                held.append(steps[cut:])
            elif number % _HELD_OUT == 0:
                learned[place] = []
                held.append(steps)
    return learned, held


def calibrate(
    parameters: Parameters,
    config: Config,
    actions: Sequence[tuple[np.ndarray, int]],
    clips_a_class: float,
    held_out: Sequence[np.ndarray],
    steps_a_second: float,
    false_alarms_per_hour: float,
) -> tuple[Parameters, Calibration]:
    """`actions` are steps with their class, and `held_out` the steps of unseen footage."""
    matcher = Matcher(parameters.prototypes)

    def matched(steps: np.ndarray) -> np.ndarray:
        runs = step_matches(in_runs(steps), config.min_patch_bits, matcher)
        return np.concatenate([np.empty((0, config.prototypes), np.int32), *runs])

    probes = [(matched(steps), label) for steps, label in actions]
    footage = list(map(matched, held_out))
    parameters = _with_levels(parameters, label_threshold=_label_level(parameters, probes))

    def alarms(level: float) -> int:
        trial = _with_levels(parameters, event_threshold=level)
        return sum(len(_events(matches, trial)) for matches in footage)

    hours = sum(map(len, held_out)) / steps_a_second / 3600
    allowed, lowest = hours * false_alarms_per_hour, 0
    if allowed < _TELLING_ALARMS:
        guess = _guessed_level(parameters, probes, clips_a_class, false_alarms_per_hour)
        lowest = bisect_left(_LEVELS[:-1], guess)
    place = bisect_left(_LEVELS[:-1], True, lowest, key=lambda level: alarms(level) <= allowed)
    chosen = _with_levels(parameters, event_threshold=_LEVELS[place])
    missed = np.mean([label not in _events(matches, chosen) for matches, label in probes])
    return chosen, Calibration(false_alarms_per_hour, hours, alarms(_LEVELS[place]), float(missed))


def _label_level(parameters: Parameters, probes: Sequence[Probe]) -> float:
    """A faint action can be as weak as a disturbance, and must still get its label."""
    scores = [classify([matches], parameters).scores[label] for matches, label in probes]
    faintest = np.quantile(scores, _FAINTEST) / c.NAT - _ROOM_BELOW
    return float(np.clip(faintest, DISTURBED_LEVEL, LABEL_LEVEL))


def _guessed_level(
    parameters: Parameters, probes: Sequence[Probe], clips_a_class: float, alarms_per_hour: float
) -> float:
    """The level of an event, from how high the weakest class usually rises in a stream."""
    silent, peaks = _with_levels(parameters, event_threshold=_UNREACHABLE), defaultdict(list)
    for matches, label in probes:
        results = Follower(silent).steps(matches)
        scores = (result.scores[label] for result in results if result and result.matches.any())
        peaks[label].append(max(scores, default=0) / c.NAT)
    weakest = min(map(median, peaks.values()))
    allowance = _ALLOWANCE if parameters.rule.none is None else _ALLOWANCE_WITH_NONE
    allowance += _FEW_CLIPS / clips_a_class + _LEVEL_SLOPE * math.log(alarms_per_hour)
    return _SHARE * weakest - allowance


def _with_levels(parameters: Parameters, **nats: float) -> Parameters:
    step = c.THRESHOLD_STEP
    scores: dict[str, Any] = {
        name: round(level * c.NAT / step) * step for name, level in nats.items()
    }
    return replace(parameters, rule=replace(parameters.rule, **scores))


def _events(matches: np.ndarray, parameters: Parameters) -> list[int]:
    follower = Follower(parameters)
    results = [*follower.steps(matches), follower.end()]
    return [result.label for result in results if result and result.label is not None]
