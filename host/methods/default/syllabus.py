"""What each batch holds, and what the scores should be."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, cycle
from typing import TypeVar

import numpy as np
from scipy.special import expit, softmax

from eded.host.methods.default.examples import Batch, Motion
from eded.host.methods.default.network import Loss, Network

T = TypeVar("T")

LABEL_LEVEL = -5.0  # nats; a clip that scores less gets no label
DISTURBED_LEVEL = -9.0  # what a disturbed still scene is taught to stay below
MOST_STEPS = 128  # of a longer clip are learned at a time

_CLIPS = 32  # in a batch, beside these:
_DISTURBED, _WANDERERS, _NEAR_MISSES, _FOOTAGE = 6, 6, 4, 8
_CLUTTERED = 3  # of the clips are shown amid a disturbance
_WINDOWS_A_DRAW = 128  # a little footage must not be learned by heart
_MILD_COPIES = 8  # the clip itself, and the copies that a good camera could have filmed
_MILD = 0.4  # of the draws are among those alone
_TRIMMED = 0.3  # of a clip at most, from each end
_MARGIN = 4.0  # nats by which an action should beat silence
# Beside the loss for the choice among classes: that for a clip's own class being too low, for its
# other classes being too high, and for any class on negatives and on disturbed still scenes.
_OWN_WEIGHT, _RIVAL_WEIGHT, _NEGATIVE_WEIGHT, _DISTURBED_WEIGHT = 1.0, 0.3, 0.5, 0.8
_NEGATIVE_EVERY = 4  # prototypes
_PROBES = 8  # clips of a class that show what its halves and its reverse look like
_ALIKE = 0.6  # a share of the real clips' lead over the other classes
_CHUNK = 64  # examples scored at once


@dataclass(frozen=True, eq=False)
class Material:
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


class Syllabus:
    """Draws batches. Footage is cut into windows of `span` steps."""

    def __init__(self, material: Material, span: int, random: np.random.Generator) -> None:
        self._material, self._random = material, random
        self._taught = [label for label, clips in enumerate(material.clips) if clips]
        self._footage = _Negatives(
            motion[start : start + span]
            for motion in material.footage
            for start in range(0, max(1, len(motion) - span // 2), max(1, span // 2))
        )
        self._disturbed = _Negatives(_both_ways(material.disturbed))
        self._wanderers = _Negatives(_both_ways(material.wanderers))
        self._near_misses: list[tuple[int, str]] = []
        self.opposites = list(range(len(material.clips)))

    @property
    def windows(self) -> int:
        return len(self._footage.motions)

    def draw(self) -> tuple[Batch, int, Loss]:
        """A batch, the number of the user's clips that it starts with, and its loss."""
        random = self._random
        labels = random.choice(self._taught, _CLIPS)
        misses = (
            self._one_of(self._near_misses) for _ in range(_NEAR_MISSES * bool(self._near_misses))
        )
        clips = [self.clip(label) for label in labels.tolist()]
        # Or a clock in a corner would silence every gesture.
        for place, clutter in enumerate(self._disturbed.draw(_CLUTTERED, random)):
            clips[place] = clips[place].amid(clutter)
        footage = min(_FOOTAGE, 1 + self.windows // _WINDOWS_A_DRAW)
        parts = [
            clips,
            self._disturbed.draw(_DISTURBED, random),
            self._wanderers.draw(_WANDERERS, random),
            [_PARTS[kind](self.clip(label)) for label, kind in misses],
            self._footage.draw(footage, random),
        ]
        loss = partial(_loss, labels, list(map(len, parts)), self._material.none)
        return Batch.of(list(chain(*parts)), random), _CLIPS, loss

    def models(self, count: int) -> Iterator[Motion]:
        """Motion to take the first prototypes from: mostly the actions, but also what to ignore."""
        actions = cycle([label for label in self._taught if not self._material.none[label]])
        material = self._material
        others = cycle(filter(None, [material.disturbed, material.wanderers, material.footage]))
        for number in range(1, count + 1):
            source = None if number % _NEGATIVE_EVERY else next(others, None)
            yield self._one_of(source) if source else self.clip(next(actions))

    def clip(self, label: int) -> Motion:
        """A copy of one of a class's clips."""
        copies = self._one_of(self._material.clips[label])
        motion = self._one_of(copies[:_MILD_COPIES] if self._random.random() < _MILD else copies)
        if len(motion) > MOST_STEPS:
            start = self._random.integers(len(motion) - MOST_STEPS + 1)
            motion = motion[start : start + MOST_STEPS]
        # People start and stop at different points of an action.
        first, last = (self._random.random(2) ** 2 * _TRIMMED * len(motion)).astype(int).tolist()
        motion = motion[first : len(motion) - last]
        mirrored = self._material.mirrored[label] and self._random.random() < 0.5
        return motion.mirror() if mirrored else motion

    def review(self, network: Network) -> None:
        """Use only the made-up negatives that a half-trained model can tell from real actions."""
        self._find_near_misses(network)
        actions, usual = ~self._material.none, np.full(len(self._material.none), np.inf)
        for label in filter(actions.__getitem__, self._taught):
            probes = [self.clip(label) for _ in range(2 * _PROBES)]
            usual[label] = np.median(_scores(network, probes)[:, label])
        wanderers = self._wanderers.motions
        unlike = map(all, _scores(network, wanderers) < usual)
        self._wanderers = _Negatives(compress(wanderers, unlike))

    def _find_near_misses(self, network: Network) -> None:
        """Half an action, or its reverse, is a near miss unless it looks just like an action.

        Half a wave is a wave, and a swipe played backwards is the opposite swipe.
        """
        actions = ~self._material.none
        labels = list(filter(actions.__getitem__, self._taught))
        likeness = {kind: np.full((len(actions),) * 2, -np.inf) for kind in _PARTS}
        for label in labels:
            probes = [self.clip(label) for _ in range(_PROBES)]
            usual = max(_leads(network, probes)[label], 1)
            for kind, part in _PARTS.items():
                leads = _leads(network, list(map(part, probes)))
                likeness[kind][label, actions] = leads[actions] / usual
        nearest = likeness["reverse"].argmax(axis=1)
        for label in labels:
            for kind, table in likeness.items():
                # Two actions that are each other's reverse need not look so much alike.
                mutual = kind == "reverse" and nearest[nearest[label]] == label != nearest[label]
                if table[label].max() < _ALIKE / (1 + mutual):
                    self._near_misses.append((label, kind))
                elif kind == "reverse":
                    self.opposites[label] = int(nearest[label])

    def mine(self, network: Network) -> None:
        """From now on, draw mostly the negatives that come nearest to raising an alarm."""
        actions = ~self._material.none
        self._disturbed.mine(network, actions, DISTURBED_LEVEL)
        self._wanderers.mine(network, actions, 0)
        self._footage.mine(network, actions, 0)

    def _one_of(self, items: Sequence[T]) -> T:
        return items[int(self._random.random() * len(items))]


class _Negatives:
    """Motion that must raise no event, drawn the more often the nearer it has come to one."""

    def __init__(self, motions: Iterable[Motion]) -> None:
        self.motions = list(motions)
        self._odds = np.ones(len(self.motions))

    def draw(self, count: int, random: np.random.Generator) -> list[Motion]:
        if not self.motions:
            return []
        places = random.choice(len(self._odds), count, p=self._odds / self._odds.sum())
        return [self.motions[place] for place in places.tolist()]

    def mine(self, network: Network, actions: np.ndarray, level: float) -> None:
        if self.motions:
            top = _scores(network, self.motions)[:, actions].max(axis=1)
            self._odds = expit(top.astype(float) - level + 2) + 0.02


_PARTS = {
    "reverse": Motion.reverse,
    "start": lambda motion: motion[: (len(motion) + 1) // 2],
    "end": lambda motion: motion[len(motion) // 2 :],
}


def _loss(
    labels: np.ndarray, counts: list[int], none: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """The right class must beat the others and silence, and silence must beat every wrong class.

    `counts` are those of the clips, disturbed scenes, wanderers, near misses and footage.
    """
    clips, right = len(labels), (np.arange(len(labels)), labels)
    silence = np.repeat(np.array([0, DISTURBED_LEVEL, 0, 0, 0], np.float32), counts)
    weights = np.array([_RIVAL_WEIGHT, _DISTURBED_WEIGHT, *[_NEGATIVE_WEIGHT] * 3], np.float32)
    rivals = np.column_stack([scores, silence])
    rivals[right] = -np.inf
    rivals[len(scores) - counts[-1] :, np.flatnonzero(none)] = -np.inf  # footage is of that class
    gradient = softmax(rivals, axis=1)[:, :-1] * weights.repeat(counts)[:, None]
    gradient[:clips] += softmax(scores[:clips], axis=1)
    gradient[right] -= 1 + _OWN_WEIGHT * expit(_MARGIN - scores[right])
    # In a stream, a high score for `none` would linger and hide the gesture that follows.
    gradient[:, none] += _OWN_WEIGHT * expit(scores[:, none] - _MARGIN)
    return gradient / clips


def _leads(network: Network, probes: list[Motion]) -> np.ndarray:
    """Each class's mean score, above that of all classes."""
    means = _scores(network, probes).mean(axis=0)
    return means - means.mean()


def _scores(network: Network, motions: list[Motion]) -> np.ndarray:
    chunks = (motions[start : start + _CHUNK] for start in range(0, len(motions), _CHUNK))
    rows = [network.scores(Batch.of(chunk)) for chunk in chunks]
    return np.concatenate([np.empty((0, network.classes), np.float32), *rows])


def _both_ways(motions: Sequence[Motion]) -> list[Motion]:
    return [*motions, *(motion.mirror() for motion in motions)]
