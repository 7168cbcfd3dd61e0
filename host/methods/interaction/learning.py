"""From class labels alone to each class's object, and then to the classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eded.errors import EdedError
from eded.host.encoding.norms import l2_normalised
from eded.host.features.pairs.extractor import Pairs
from eded.host.learning.training import TrainingSet, inner_folds
from eded.host.methods.interaction import Options
from eded.host.methods.interaction.cues import USUAL_WEIGHTS, learn_cues
from eded.host.methods.interaction.model import InteractionModel, cue_vectors
from eded.host.methods.interaction.objects import Background, Objects
from eded.host.methods.interaction.selection import Candidates, Energy
from eded.host.methods.interaction.views import Pair, View, views_of
from eded.host.runtime.streams import occurrences, thinned

_SHOTS = 3  # of a long clip, from which its object is chosen
_CANDIDATES = 64  # candidates a clip
_BASELINE_CLIPS, _BACKGROUND_CLIPS, _NEGATIVES = 160, 48, 12
_LEAST_LEAD = 1.0
_BATCH = 100  # clips whose objects are chosen together, which bounds the memory


@dataclass(frozen=True, eq=False)
class _Clip:
    """A clip's candidates, each as (shot, number)."""

    places: list[tuple[View, int]]
    appearances: np.ndarray
    group: int

    def candidates(self, mean: np.ndarray) -> Candidates:
        return Candidates(
            l2_normalised((self.appearances - mean) * self.places[0][0].emphasis),
            np.array([view.relations[n] for view, n in self.places]),
            np.array([view.costs[n] for view, n in self.places]),
            self.places[0][0].nobody,
            self.group,
        )


class Learner:
    """Only the clips of one batch are in memory at a time."""

    def __init__(self, training: TrainingSet, options: Options, extractor: Pairs) -> None:
        self._training, self._options, targets = training, options, training.targets
        self._extractor = extractor
        self._random = np.random.default_rng(options.seed)
        # The classes take turns, so that the sample holds negatives for each.
        shuffled = self._random.permutation(len(targets))
        turns = list(occurrences(targets[shuffled]))
        drawn = shuffled[np.argsort(turns, kind="stable")[:_BASELINE_CLIPS]]
        sample = [self._clip(index) for index in drawn]
        self._sample = [
            (targets[n], clip.places[0][0]) for n, clip in zip(drawn, sample, strict=True)
        ]
        first = [view.appearances for _, view in self._sample[:_BACKGROUND_CLIPS]]
        self._background = Background(np.concatenate(first))
        self._negatives = {
            index: clip.candidates(self._background.mean)
            for index, clip in zip(drawn[:_BACKGROUND_CLIPS], sample, strict=False)
        }

    def learn(self) -> tuple[InteractionModel, list[Pair]]:
        """The model, and each clip's object. A cue is dropped if a class has no clip with it."""
        training, targets = self._training, self._training.targets
        cues = [cue for cue in USUAL_WEIGHTS if cue in self._options.cues]
        # A clip must not have helped to choose the objects that describe it, or they would seem
        # surer than they are. It does only if its class has no other.
        splits = [list(map(np.flatnonzero, fold)) for fold in inner_folds(targets, training.groups)]
        chosen, *others = self._choose([np.arange(len(targets)), *(kept for kept, _ in splits)])
        described = {}
        for (kept, held), pairs in zip(splits, others, strict=True):
            objects = self._background.objects(pairs, targets[kept])
            baselines = self._baselines(objects)
            for index in held.tolist():
                found = cue_vectors((view, objects.match(view)) for view in self._views(index))
                described[index] = {cue: found[cue] - baselines.get(cue, 0) for cue in found}
        vectors = {
            cue: {n: each[cue] for n, each in described.items() if cue in each} for cue in cues
        }
        whole = {
            cue: each for cue, each in vectors.items() if set(targets[list(each)]) == set(targets)
        }
        if not whole:
            raise EdedError(f"cues: {' and '.join(cues)} need a video of every class; add others")
        objects = self._background.objects(chosen, targets)
        baselines = self._baselines(objects)
        scores = np.array([described[n]["object"] for n in sorted(described)])
        model = InteractionModel(
            self._extractor.people,
            self._extractor.regions,
            2 * sum(pair.nobody for pair in chosen) < len(chosen),
            objects,
            baselines["object"] + _leads(scores, targets) / 2,
            learn_cues(whole, baselines, targets, training.groups),
            **training.envelope,
        )
        return model, chosen

    def _baselines(self, objects: Objects) -> dict[str, np.ndarray]:
        """By cue, each class's mean score in clips of other classes."""
        matched = [(target, objects.match(view).cues) for target, view in self._sample]
        baselines = {}
        for cue in objects.cues:
            total, count = np.zeros((2, len(objects.bias)), np.float32)
            for target, scores in ((target, cues[cue]) for target, cues in matched if cue in cues):
                others = np.arange(len(total)) != target
                total, count = total + scores * others, count + others
            baselines[cue] = total / count.clip(1)
        return baselines

    def _choose(self, subsets: Sequence[np.ndarray]) -> list[list[Pair]]:
        """For each subset of the clips, the objects that it would choose on its own."""
        targets = self._training.targets
        chosen: list[dict[int, Pair]] = [{} for _ in subsets]
        for target in range(len(self._training.classes)):
            members = self._random.permutation(np.flatnonzero(targets == target))
            others = (each for n, each in self._negatives.items() if targets[n] != target)
            negatives = list(islice(others, _NEGATIVES))
            for batch in np.array_split(members, -(-len(members) // _BATCH)):
                clips = [self._clip(index) for index in batch]
                candidates = [clip.candidates(self._background.mean) for clip in clips]
                energy = Energy(candidates, negatives, self._random)
                for subset, pairs in zip(subsets, chosen, strict=True):
                    nodes = np.flatnonzero(np.isin(batch, subset))
                    for node, label in zip(nodes, energy.lowest(nodes), strict=True):
                        view, number = clips[node].places[label]
                        pairs[batch[node]] = view.pair(number)
        return [[pairs[index] for index in sorted(pairs)] for pairs in chosen]

    def _views(self, index: int) -> Iterator[View]:
        return views_of(self._training.clips[index], self._extractor, self._training.rate)

    def _clip(self, index: int) -> _Clip:
        views, _ = thinned(self._views(index), _SHOTS, lambda view: view)
        views = [view for view in views if not view.nobody] or views
        places = [(view, n) for view in views for n in range(len(view.objectness))]
        if self._options.candidates in ("tubes", "windows"):
            tubes = self._options.candidates == "tubes"
            places = [(view, n) for view, n in places if view.is_tube[n] == tubes] or places
        places = sorted(places, key=lambda place: -place[0].promise[place[1]])[:_CANDIDATES]
        appearances = np.array([view.appearances[n] for view, n in places])
        return _Clip(places, appearances, self._training.groups[index])


def _leads(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How far above its baseline each detector usually scores in its own class."""
    leads = [np.median(column[targets == target]) for target, column in enumerate(scores.T)]
    return np.maximum(leads, _LEAST_LEAD).astype(np.float32)
