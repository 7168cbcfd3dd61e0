"""A classifier for each cue, and their weighted sum."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from eded.host.learning.stacking import stack
from eded.host.learning.svm import LinearSvm, fit_duals
from eded.host.learning.training import held_out_folds

# Each cue's weight before any evidence from the training clips.
USUAL_WEIGHTS = {
    "scene": 1.0,
    "pose": 2.0,
    "object": 1.0,
    "relation": 0.5,
    "interaction": 0.5,
    "track": 2.0,
}
STILL_CUES = ("scene", "pose", "object", "relation")
IMPERSONAL_CUES = ("scene", "object")

_COST = 3.0
_SPREAD = 0.5  # of a score, which makes it like a margin
# The costs, in log likelihoods, of a weight that is e times the usual: alone, and with the others.
_APART, _TOGETHER = 10.0, 0.1
_GAINS = np.exp(-3), np.exp(3)  # the least and the most, times the usual
_HEAVIEST = 100.0


@dataclass(frozen=True, eq=False)
class Cue:
    name: str
    svm: LinearSvm
    weight: float

    def __post_init__(self) -> None:
        if self.name not in USUAL_WEIGHTS or not 0 < self.weight <= _HEAVIEST:
            raise ValueError("a cue is unknown, or its weight is out of range")


def learn_cues(
    vectors: Mapping[str, Mapping[int, np.ndarray]],
    baselines: Mapping[str, np.ndarray],
    targets: np.ndarray,
    groups: np.ndarray,
) -> tuple[Cue, ...]:
    """`vectors` are by cue and then by clip, since stills lack some. Each cue has every class.

    A cue with a baseline is a score for each class already, from which that has been taken.
    """
    svms, margins = [], np.zeros((len(vectors), len(targets), targets.max() + 1))
    for (name, by_clip), held_out in zip(vectors.items(), margins, strict=True):
        clips, rows = list(by_clip), np.array(list(by_clip.values()), np.float32)
        if name in baselines:
            gain = _SPREAD / (rows.std() + np.float32(0.1))
            svm = LinearSvm(gain * np.eye(rows.shape[1], dtype=np.float32), -gain * baselines[name])
            held_out[clips] = gain * rows
        else:
            svm, held_out[clips] = _svm(rows, targets[clips], groups[clips])
        svms.append(svm)
    usual = np.array([USUAL_WEIGHTS[name] for name in vectors])
    # Clips of one class and group are nearly copies, so together they are one piece of evidence.
    copies = len(targets) / np.unique([targets, groups], axis=1).shape[1]
    gains = stack(margins * usual[:, None, None], targets, partial(_near_one, copies), _GAINS)
    return tuple(map(Cue, vectors, svms, (usual * gains).round(4).tolist()))


def _svm(rows: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> tuple[LinearSvm, np.ndarray]:
    """And each clip's margins when held out: zeros if its class would be empty without it."""
    mean, spread = rows.mean(axis=0), np.sqrt(rows.var(axis=0).sum()) + np.float32(1e-3)
    rows = (rows - mean) / spread
    gram, margins = rows @ rows.T, np.zeros((len(targets), targets.max() + 1))
    for held in held_out_folds(targets, groups):
        duals, bias = fit_duals(gram[np.ix_(~held, ~held)], targets[~held], _COST)
        margins[held] = gram[np.ix_(held, ~held)] @ duals.T + bias
    duals, bias = fit_duals(gram, targets, _COST)
    weights = duals @ rows / spread
    return LinearSvm(weights, bias - weights @ mean), margins


def _near_one(strength: float, gains: np.ndarray) -> tuple[float, np.ndarray]:
    """A few groups say well how sure the sum should be, but poorly which cue is the best."""
    logs = np.log(gains)
    slopes = strength * (_APART * (logs - logs.mean()) + _TOGETHER * logs.mean())
    return slopes @ logs, 2 * slopes / gains
