"""Event blocks: the points that the CRF keeps, joined where their cuboids touch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from eded.golden.config import FRAMES_PER_STEP
from eded.host.detection.builder import SLACK, Detection, EventBuilder, Tube
from eded.host.detection.events import Event
from eded.host.features import Run, joined
from eded.host.features.boxes import centres, intersection_area, to_box
from eded.host.features.gate import SLICE, Slice, alongside, slices
from eded.host.methods.bayes import crf
from eded.host.methods.bayes.model import BayesModel
from eded.host.methods.bayes.selector import SELECTED
from eded.host.runtime.streams import around
from eded.host.video import Timed
from eded.host.video.clips import FrameStream

SlicePoints = tuple[Slice, Run]  # a slice's interest points, and for each its `probabilities`

_PAUSE = 3  # slices without a point that end a block
_FEWEST_POINTS = 8  # in an event
_CORE = 0.15  # the share of a cuboid's width and height that counts towards a box


def points_by_slice(frames: Iterable[Timed], model: BayesModel) -> Iterator[SlicePoints]:
    """A slice that the motion gate takes for noise has no points."""

    def describe(pictures: Iterator[np.ndarray]) -> Iterator[Run]:
        stream = FrameStream(pictures, live=True)
        return model.extractor.extract(stream, model.rate, SLICE // FRAMES_PER_STEP)

    for part, run in alongside(slices(frames, model.rate), describe):
        run = only(run, np.full(len(run["times"]), part.box is not None))
        probabilities = model.selector.on_action(run["descriptors"])
        yield replace(part, frames=part.frames[:1]), {**run, "probabilities": probabilities}


def smoothed(video: Iterable[SlicePoints]) -> Iterator[SlicePoints]:
    """Each slice with the points that a CRF over it and its neighbours takes for an action."""
    for window in around(video, 2, 1):
        part, run = window[2]
        if len(run["times"]):
            near = joined(list(dict(window).values()))
            couplings = crf.couplings(near["cuboids"], near["times"])
            beliefs = crf.marginals(near["probabilities"], couplings)
            run = only(run, beliefs[np.isin(near["times"], run["times"])] > 0.5)
        yield part, run


def only(run: Run, chosen: np.ndarray) -> Run:
    return {name: array[chosen] for name, array in run.items()}


class Blocks(EventBuilder[Run]):
    """A detection is a connected set of one slice's points."""

    fewest, decisive = 2, 2

    def __init__(self, model: BayesModel, live: bool) -> None:
        super().__init__(model.classes, _PAUSE * SLICE / model.rate, live)
        self._model, self.window = model, max(self.fewest, round(model.window / SLICE / 2))
        self.announce_after = 2 * self.window

    def of_points(self, video: Iterable[SlicePoints]) -> Iterator[Event]:
        return self.events((part.end, self._connected(part, run)) for part, run in video)

    def link(self, found: Sequence[Detection[Run]]) -> None:
        for detection in found:
            if (tube := detection.evidence["continues"]) in self.tubes:
                tube.detections.append(detection)
            else:
                self.tubes.append(Tube([detection]))

    def probabilities(self, detections: Sequence[Detection[Run]]) -> np.ndarray:
        return self._model.probabilities(np.sum([d.evidence["counts"] for d in detections], 0))

    def supported(self, detections: list[Detection[Run]]) -> list[Detection[Run]]:
        selected = sum(each.evidence["selected"] for each in detections)
        return detections if selected >= _FEWEST_POINTS else []

    def _connected(self, part: Slice, run: Run) -> list[Detection[Run]]:
        """Each connected set of the points. It continues the oldest block that it touches."""
        if not (new := len(run["times"])):
            return []
        held = [
            (number, each.evidence["cuboids"])
            for number, tube in enumerate(self.tubes)
            for each in tube.detections[-_PAUSE:]
            if part.start - each.end < self.pause - SLACK
        ]
        owners = np.repeat([n for n, _ in held], [len(cuboids) for _, cuboids in held]).astype(int)
        cuboids = np.concatenate([run["cuboids"], *(cuboids for _, cuboids in held)])
        _, sets = connected_components(intersection_area(cuboids[:, None], cuboids) > 0, False)
        names, sizes = np.unique(sets[:new], return_counts=True)
        free, found = set(range(len(self.tubes))), []
        for name in names[np.argsort(-sizes, kind="stable")]:  # in a split, the larger goes on
            oldest = min(free.intersection(owners[sets[new:] == name].tolist()), default=None)
            free -= {oldest}
            tube = None if oldest is None else self.tubes[oldest]
            found.append(self._detection(part, only(run, sets[:new] == name), tube))
        return found

    def _detection(self, part: Slice, points: Run, continues: Tube | None) -> Detection[Run]:
        cuboids, probabilities = points["cuboids"], points["probabilities"]
        votes = self._model.selector.votes(probabilities)
        counts = self._model.codebook.histogram(points["descriptors"], votes)
        middles, reach = centres(cuboids) * part.size, cuboids[:, 2:] * part.size * _CORE / 2
        box = to_box([*(middles - reach).min(axis=0), *(middles + reach).max(axis=0)], part.size)
        evidence = {"cuboids": cuboids, "counts": counts, "selected": sum(probabilities > SELECTED)}
        return Detection.in_box(part.start, part.end, evidence | {"continues": continues}, box)
