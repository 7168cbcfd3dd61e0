"""What each batch holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, cycle
from typing import TypeVar

import numpy as np
from scipy.special import expit

from eded.host.methods.default.examples import Batch, Motion
from eded.host.methods.default.loss import DISTURBED_LEVEL, Targets
from eded.host.methods.default.near_misses import Change, find_near_misses
from eded.host.methods.default.network import Network

T = TypeVar("T")

_CLIPS = 32  # in a batch, beside these:
_DISTURBED, _WANDERERS, _NEAR_MISSES, _FOOTAGE = 6, 8, 4, 16
_CLUTTERED = 3  # of the clips are shown amid a disturbance
_WINDOWS_A_DRAW = 128  # a little footage must not be learned by heart
_MILD_COPIES = 8  # the clip itself, and the copies that a good camera could have filmed
_MILD = 0.2  # of the draws are among those alone
_MOST_STEPS = 128  # of a longer clip are learned at a time
_TRIMMED = 0.2  # of a clip at most, from each end
_NEGATIVE_EVERY = 4  # prototypes
_PROBES = 12  # clips of a class that show what it looks like to a half-trained model


@dataclass(frozen=True, eq=False)
class Examples:
    """clips: each class's clips, each as the original and its copies. Empty ones are left out.

    footage: motion that the user has said is no action.
    disturbed, wanderers: generated scenes that are still, and that hold aimless motion.
    """

    clips: Sequence[Sequence[Sequence[Motion]]]
    mirrored: np.ndarray  # for each class
    none: np.ndarray  # likewise
    footage: Sequence[Motion]
    disturbed: Sequence[Motion]
    wanderers: Sequence[Motion]


class Sampler:
    """Draws batches. Footage is cut into windows of `span` steps."""

    def __init__(self, examples: Examples, span: int, random: np.random.Generator) -> None:
        self._examples, self._random = examples, random
        self._labels = [label for label, clips in enumerate(examples.clips) if clips]
        self._actions = [label for label in self._labels if not examples.none[label]]
        self._footage = _Negatives(
            motion[start : start + span]
            for motion in examples.footage
            for start in range(0, max(1, len(motion) - span // 2), max(1, span // 2))
        )
        self._disturbed = _Negatives(_both_ways(examples.disturbed))
        self._wanderers = _Negatives(_both_ways(examples.wanderers))
        self._near_misses: list[tuple[int, Change]] = []
        self.opposites = list(range(len(examples.clips)))

    @property
    def windows(self) -> int:
        return len(self._footage.motions)

    def draw(self) -> tuple[Batch, Targets]:
        random = self._random
        labels = random.choice(self._labels, _CLIPS)
        clips = list(map(self._clip, labels.tolist()))
        # Or a clock in a corner would silence every gesture.
        for place, clutter in enumerate(self._disturbed.draw(_CLUTTERED, random)):
            clips[place] = clips[place].amid(clutter)
        disturbed = self._disturbed.draw(_DISTURBED, random)
        aimless = self._wanderers.draw(_WANDERERS, random)
        for _ in range(_NEAR_MISSES if self._near_misses else 0):
            label, change = self._one_of(self._near_misses)
            aimless.append(change(self._clip(label)))
        footage = self._footage.draw(min(_FOOTAGE, 1 + self.windows // _WINDOWS_A_DRAW), random)
        targets = Targets(labels, len(disturbed), len(aimless), len(footage), self._examples.none)
        return Batch.of([*clips, *disturbed, *aimless, *footage], random), targets

    def seeds(self, count: int) -> Iterator[Motion]:
        """Motion to take the first prototypes from: mostly the actions, but also what to ignore."""
        actions, examples = cycle(self._actions), self._examples
        others = cycle(filter(None, [examples.disturbed, examples.wanderers, examples.footage]))
        for number in range(1, count + 1):
            source = None if number % _NEGATIVE_EVERY else next(others, None)
            yield self._one_of(source) if source else self._clip(next(actions))

    def review(self, network: Network) -> None:
        """Use only the made-up negatives that a half-trained model can tell from real actions."""
        probes = {label: [self._clip(label) for _ in range(_PROBES)] for label in self._actions}
        self._near_misses, self.opposites = find_near_misses(network, probes)
        usual = np.full(network.classes, np.inf)
        for label, own in probes.items():
            usual[label] = np.median(network.scores(own)[:, label])
        wanderers = self._wanderers.motions
        unlike = map(all, network.scores(wanderers) < usual)
        self._wanderers = _Negatives(compress(wanderers, unlike))

    def mine(self, network: Network) -> None:
        """From now on, draw mostly the negatives that come nearest to raising an alarm."""
        self._disturbed.mine(network, self._actions, DISTURBED_LEVEL)
        self._wanderers.mine(network, self._actions, 0)
        self._footage.mine(network, self._actions, 0)

    def _clip(self, label: int) -> Motion:
        """A copy of one of a class's clips."""
        copies = self._one_of(self._examples.clips[label])
        mild, early, late, place, side = self._random.random(5).tolist()
        motion = self._one_of(copies[:_MILD_COPIES] if mild < _MILD else copies)
        length = min(len(motion), _MOST_STEPS)
        start = int(place * (len(motion) - length + 1))
        # People start and stop at different points of an action.
        first, last = (int(share**2 * _TRIMMED * length) for share in (early, late))
        motion = motion[start + first : start + length - last]
        return motion.mirror() if self._examples.mirrored[label] and side < 0.5 else motion

    def _one_of(self, items: Sequence[T]) -> T:
        return items[int(self._random.random() * len(items))]


class _Negatives:
    """Motion that must raise no event, drawn the more often the nearer it has come to one."""

    def __init__(self, motions: Iterable[Motion]) -> None:
        self.motions = list(motions)
        self._cumulative_odds = np.ones(len(self.motions)).cumsum()

    def draw(self, count: int, random: np.random.Generator) -> list[Motion]:
        if not self.motions:
            return []
        odds = self._cumulative_odds
        return [self.motions[n] for n in odds.searchsorted(random.random(count) * odds[-1])]

    def mine(self, network: Network, actions: Sequence[int], level: float) -> None:
        top = network.scores(self.motions)[:, actions].max(axis=1)
        self._cumulative_odds = np.cumsum(expit(top.astype(float) - level + 2) + 0.02)


def _both_ways(motions: Sequence[Motion]) -> list[Motion]:
    return [*motions, *(motion.mirror() for motion in motions)]
