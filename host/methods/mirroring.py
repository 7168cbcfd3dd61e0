"""Training with mirrored clips, except for classes that a mirror would change.

The second half of the candidates mirrors the first, so a mirrored clip's matches are the clip's
own with their halves swapped.
"""

import numpy as np

from eded.golden.patches import mirror_patches
from eded.host.methods.linear import fit_linear


def with_mirror_images(candidates: np.ndarray) -> np.ndarray:
    return np.concatenate([candidates, mirror_patches(candidates)])


def mirror_matches(matches: np.ndarray) -> np.ndarray:
    return np.roll(matches, matches.shape[1] // 2, axis=1)


def add_mirrored(
    matches: np.ndarray, targets: np.ndarray, handed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The clips, then the mirror images of those whose class is not `handed`."""
    copied = ~handed[targets]
    return (
        np.concatenate([matches, mirror_matches(matches[copied])]),
        np.concatenate([targets, targets[copied]]),
    )


def find_handed(matches: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """For each class: is its mirror image another class, as with swipes to the left and right?

    Two classes are a pair if a model trained without mirrors takes each one's mirrored clips for
    the other. It must hold both ways: with few clips, one way often holds by chance.
    """
    return paired(fit_linear(matches, targets, penalty).scores(mirror_matches(matches)), targets)


def paired(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """As `find_handed`, from such a model's scores [clip, class] for the mirrored clips."""
    classes = np.arange(scores.shape[1])
    image = np.array([scores[targets == target].mean(axis=0).argmax() for target in classes])
    return (image != classes) & (image[image] == classes)
