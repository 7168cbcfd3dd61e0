"""What the scores of a batch should be. Silence is a rival class whose score is always 0."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

LABEL_LEVEL = -5.0  # nats; a clip that scores less gets no label
DISTURBED_LEVEL = -9.0  # what a disturbed still scene is taught to stay below

_MARGIN = 4.0  # nats by which an action should beat silence
# Beside the loss for the choice among classes: that for a clip's other classes being too high, and
# for any class on a disturbed still scene and on other negatives.
_RIVAL_WEIGHT, _DISTURBED_WEIGHT, _NEGATIVE_WEIGHT = 0.3, 0.8, 0.5


class Targets(NamedTuple):
    """A batch holds the user's clips, with these `labels`, and then this many of each negative.

    none: flags the classes that stand for no action.
    """

    labels: np.ndarray
    disturbed: int
    aimless: int
    footage: int
    none: np.ndarray

    def gradient(self, scores: np.ndarray) -> np.ndarray:
        """The right class must beat the others and silence, and silence every wrong class."""
        clips, none = len(self.labels), self.none
        right = np.arange(clips), self.labels
        counts = [clips, self.disturbed, self.aimless + self.footage]
        silence = np.array([0, DISTURBED_LEVEL, 0], "f4").repeat(counts)
        weights = np.array([_RIVAL_WEIGHT, _DISTURBED_WEIGHT, _NEGATIVE_WEIGHT], "f4").repeat(
            counts
        )
        rivals = np.column_stack([scores, silence])
        rivals[right] = -np.inf
        rivals[len(scores) - self.footage :, np.flatnonzero(none)] = -np.inf  # its own class
        gradient = softmax(rivals, axis=1)[:, :-1] * weights[:, None]
        gradient[:clips] += softmax(scores[:clips], axis=1)
        gradient[right] -= 1 + expit(_MARGIN - scores[right])
        # In a stream, a high score for `none` would linger and hide the gesture that follows.
        gradient[:, none] += expit(scores[:, none] - _MARGIN)
        return gradient / clips
