"""What each batch holds, and what the scores should be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import expit, softmax

from eded.host.methods.default.examples import Batch, Motion
from eded.host.methods.default.network import Loss, Network

T = TypeVar("T")

LABEL_LEVEL = -7.0  # nats; a clip that scores less gets no label
MOST_STEPS = 128  # of a longer clip are learned at a time

_CLIPS = 32  # in a batch, beside these:
_DISTURBED, _WANDERERS, _NEAR_MISSES, _FOOTAGE = 2, 4, 4, 8
_DISTURBED_LEVEL = LABEL_LEVEL - 2
_NEGATIVE_WEIGHT = 1.0
_SMOOTHING = 0.1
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
    """Draws batches. `review` finds the near misses, and the footage that is hardest to ignore."""

    def __init__(self, material: Material, span: int, random: np.random.Generator) -> None:
        self._material, self._random = material, random
        self._taught = [label for label, clips in enumerate(material.clips) if clips]
        self._windows = [
            motion[start : start + span]
            for motion in material.footage
            for start in range(0, max(1, len(motion) - span // 2), max(1, span // 2))
        ]
        self._alarming = np.ones(len(self._windows))
        self._near_misses: list[tuple[int, str]] = []
        self.opposites = list(range(len(material.clips)))

    @property
    def windows(self) -> int:
        return len(self._windows)

    def draw(self) -> tuple[Batch, Loss]:
        material, random = self._material, self._random
        labels = random.choice(self._taught, _CLIPS)
        examples = [[self.clip(label)] for label in labels.tolist()]
        levels = [0.0] * _CLIPS
        for source, count, level in [
            (material.disturbed, _DISTURBED, _DISTURBED_LEVEL),
            (material.wanderers, _WANDERERS, 0.0),
        ]:
            for _ in range(count if source else 0):
                examples.append([self._turned(self._one_of(source))])
                levels.append(level)
        for _ in range(_NEAR_MISSES if self._near_misses else 0):
            label, kind = self._one_of(self._near_misses)
            examples.append([_PARTS[kind](self.clip(label))])
            levels.append(0.0)
        if self._windows:
            odds = self._alarming / self._alarming.sum()
            for place in random.choice(len(odds), _FOOTAGE, p=odds).tolist():
                examples.append([self._windows[place]])
                levels.append(0.0)
        return Batch.of(examples, random), lambda scores: self._loss(scores, labels, levels)

    def clip(self, label: int) -> Motion:
        """A copy of one of a class's clips."""
        motion = self._one_of(self._one_of(self._material.clips[label]))
        if len(motion) > MOST_STEPS:
            start = self._random.integers(len(motion) - MOST_STEPS + 1)
            motion = motion[start : start + MOST_STEPS]
        mirrored = self._material.mirrored[label] and self._random.random() < 0.5
        return motion.mirror() if mirrored else motion

    def find_near_misses(self, network: Network) -> None:
        """Half an action, or its reverse, is a near miss unless it looks just like an action.

        Half a wave is a wave, and a swipe played backwards is the opposite swipe.
        """
        actions = ~self._material.none
        for label in filter(actions.__getitem__, self._taught):
            probes = [self.clip(label) for _ in range(_PROBES)]
            usual = _leads(network, probes)[label]
            for kind, part in _PARTS.items():
                leads = np.where(actions, _leads(network, list(map(part, probes))), -np.inf)
                if leads.max() < _ALIKE * usual:
                    self._near_misses.append((label, kind))
                elif kind == "reverse":
                    self.opposites[label] = int(leads.argmax())

    def mine(self, network: Network) -> None:
        """From now on, draw mostly the footage that comes nearest to raising an alarm."""
        for start in range(0, len(self._windows), _CHUNK):
            scores = network.scores(Batch.of([[w] for w in self._windows[start : start + _CHUNK]]))
            top = scores[:, ~self._material.none].max(axis=1)
            self._alarming[start : start + _CHUNK] = expit(top + 2) + 0.02

    def _loss(self, scores: np.ndarray, labels: np.ndarray, levels: list[float]) -> np.ndarray:
        """Cross-entropy, in which keeping silent competes with the classes at a fixed level."""
        none, count = self._material.none, len(labels)
        silence = np.array(levels, np.float32)[:, None]
        gradient = np.zeros_like(scores)
        gradient[:count] = softmax(np.hstack([scores[:count], silence[:count]]), axis=1)[:, :-1]
        gradient[:count] -= _SMOOTHING / len(none)
        gradient[np.arange(count), labels] -= 1 - _SMOOTHING
        silent = np.append(none[labels], np.ones(len(scores) - count, bool))
        rivals = np.hstack([np.where(none, -np.inf, scores[silent]), silence[silent]])
        gradient[silent] += _NEGATIVE_WEIGHT * softmax(rivals, axis=1)[:, :-1]
        return gradient / count

    def _turned(self, motion: Motion) -> Motion:
        mirrored, backwards = self._random.random(2) < 0.5
        motion = motion.mirror() if mirrored else motion
        return motion.reverse() if backwards else motion

    def _one_of(self, items: Sequence[T]) -> T:
        return items[int(self._random.random() * len(items))]


_PARTS = {
    "reverse": Motion.reverse,
    "start": lambda motion: motion[: (len(motion) + 1) // 2],
    "end": lambda motion: motion[len(motion) // 2 :],
}


def _leads(network: Network, probes: list[Motion]) -> np.ndarray:
    """Each class's mean score, above that of all classes."""
    means = network.scores(Batch.of([[probe] for probe in probes])).mean(axis=0)
    return means - means.mean()
