"""A classifier for each cue, and their weighted sum."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.model_selection import GroupKFold

from eded.host.learning.svm import LinearSvm, fit_duals

# Each cue's weight before any evidence from the training clips.
USUAL_WEIGHTS = {
    "scene": 1.0,
    "pose": 2.0,
    "object": 0.5,
    "relation": 0.25,
    "interaction": 0.25,
    "track": 2.0,
}
CUES = tuple(USUAL_WEIGHTS)
STILL_CUES = ("scene", "pose", "object", "relation")
IMPERSONAL_CUES = ("scene", "object")

_COST = 3.0
_SPREAD = 0.5  # of a score, which makes it like a margin
_FOLDS = 3
_PRIOR = 1.0  # the cost of a weight that is e times the usual, in clips' log likelihoods
_HEAVIEST = 100.0


@dataclass(frozen=True, eq=False)
class Cue:
    name: str
    svm: LinearSvm
    weight: float

    def __post_init__(self) -> None:
        if self.name not in CUES or not 0 < self.weight <= _HEAVIEST:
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
    return tuple(map(Cue, vectors, svms, _weights(margins, targets, usual)))


def folds(groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The clips to keep and those to hold out: whole groups, unless all are of one."""
    groups = groups if len(set(groups)) > 1 else np.arange(len(groups))
    return GroupKFold(min(_FOLDS, len(set(groups)))).split(groups, groups=groups)


def _svm(rows: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> tuple[LinearSvm, np.ndarray]:
    """And each clip's margins when held out: zeros if a class would be empty without it."""
    mean, spread = rows.mean(axis=0), np.sqrt(rows.var(axis=0).sum()) + np.float32(1e-3)
    rows = (rows - mean) / spread
    gram, margins = rows @ rows.T, np.zeros((len(targets), targets.max() + 1))
    for kept, held in folds(groups):
        if len(set(targets[kept])) == margins.shape[1]:
            duals, bias = fit_duals(gram[np.ix_(kept, kept)], targets[kept], _COST)
            margins[held] = gram[np.ix_(held, kept)] @ duals.T + bias
    duals, bias = fit_duals(gram, targets, _COST)
    weights = duals @ rows / spread
    return LinearSvm(weights, bias - weights @ mean), margins


def _weights(margins: np.ndarray, targets: np.ndarray, usual: np.ndarray) -> list[float]:
    """Those under which the held-out clips' labels are likeliest."""
    truth = np.eye(margins.shape[2])[targets]

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights = usual * np.exp(logs)
        likelihoods = log_softmax(np.tensordot(weights, margins, 1), axis=1)
        slopes = weights * np.tensordot(margins, np.exp(likelihoods) - truth)
        return _PRIOR * logs @ logs - (truth * likelihoods).sum(), slopes + 2 * _PRIOR * logs

    best = minimize(cost, np.zeros(len(usual)), jac=True, bounds=[(-3, 3)] * len(usual))
    return (usual * np.exp(best.x)).round(4).tolist()
