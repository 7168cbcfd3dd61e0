"""Pseudo-labels for the unlabelled clips, by label spreading, before sampling begins."""

from collections.abc import Sequence

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from eded.host.features.interest.descriptors import mean_flow
from eded.host.learning.mirroring import swap_halves
from eded.host.learning.svm import chi_squared_gram
from eded.host.methods.bayes.model import as_bags

UNKNOWN = -1  # as scikit-learn has it

_NEIGHBOURS = 4
_SHARPNESS = 4
_TRUST = 0.8  # in a clip's neighbours, rather than its own label
_TINY = 1e-12


def pseudo_labels(
    samples: Sequence[np.ndarray], counts: np.ndarray, targets: np.ndarray, handed: np.ndarray
) -> np.ndarray:
    """[unknown clip, class]: probabilities, which are all 0 for a clip that no label reaches.

    `counts` are of all the points' words.
    """
    probabilities = _spread(as_bags(counts + swap_halves(counts)), targets)
    if handed.any():  # those look alike so far, and the flow's direction parts them
        mixed, flows = probabilities[:, handed], np.array([[mean_flow(each)] for each in samples])
        parted = (mixed + 1 / len(handed)) * (_spread(flows, targets)[:, handed] + _TINY)
        probabilities[:, handed] = mixed.sum(axis=1, keepdims=True) * _shares(parted)
    return probabilities


def _spread(bags: np.ndarray, targets: np.ndarray) -> np.ndarray:
    alike = chi_squared_gram(bags)[0].astype(float) ** _SHARPNESS
    np.fill_diagonal(alike, 0)
    np.put_along_axis(alike, alike.argsort(axis=1, kind="stable")[:, :-_NEIGHBOURS], 0, axis=1)
    spreading = LabelSpreading(lambda *_: alike + alike.T, alpha=_TRUST, max_iter=1000)
    probabilities = spreading.fit(bags[:, 0], targets).label_distributions_
    # Each class keeps the weight that it has among the labels, or a central one takes over.
    probabilities *= np.bincount(targets[targets != UNKNOWN]) / probabilities.sum(axis=0)
    return _shares(probabilities[targets == UNKNOWN])


def _shares(rows: np.ndarray) -> np.ndarray:
    return rows / (rows.sum(axis=1, keepdims=True) + _TINY**2)
