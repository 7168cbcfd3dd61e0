"""Labelling a trimmed clip."""

from collections.abc import Iterable

import numpy as np

from eded.host.dataset.labels import is_none
from eded.host.encoding.bags import bags, histograms, shares
from eded.host.features import Features
from eded.host.methods.actoms.model import ActomModel
from eded.host.methods.actoms.sliding import Window
from eded.host.methods.default.runner import Prediction


def label_clip(model: ActomModel, runs: Iterable[Features]) -> Prediction:
    counts, classes = histograms(runs, model.codebook), model.classes
    if not counts.any():
        scores = dict(zip(classes, model.none.astype(float).tolist(), strict=True))
        return Prediction(next(filter(is_none, classes), None), scores)
    timeline = shares(counts, model.quiet)
    if model.annotated:  # no rule says where people would put this clip's actoms, so search
        chances = Window(model).best_in_clip(timeline)
    else:
        weights = model.layout.weights(model.layout.estimate(counts.sum(axis=1)), len(counts))
        vectors = np.tile(bags(weights, timeline), (len(classes), 1))
        chances = model.svm.probabilities(vectors, np.arange(len(classes)))
    return Prediction(classes[chances.argmax()], dict(zip(classes, chances.tolist(), strict=True)))
