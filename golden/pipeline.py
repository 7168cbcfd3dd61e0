"""The stages, joined."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from eded.golden import config as c
from eded.golden.background import changed, ded, eded
from eded.golden.camera import align, camera_shift
from eded.golden.classifier import Result, classify
from eded.golden.config import Config
from eded.golden.edges import edges
from eded.golden.events import follow
from eded.golden.light import deflicker, measure_contrast, scale_threshold
from eded.golden.matching import best_matches
from eded.golden.motion import cell_codes
from eded.golden.parameters import Parameters
from eded.golden.patches import patches
from eded.golden.pooling import max_filter

Trace = Iterator[tuple[str, np.ndarray]]


def describe(frames: Iterable[np.ndarray], config: Config) -> Trace:
    """Yield (stage, output) as each stage produces it, from frames up to patches.

    Each frame from number 1 gives `aligned`, `edges`, `kept` and `codes`. Frames 2, 4, ... end a
    step and give `pooled`, and from frame 6 on also `patches`. A frame left over is in no step.
    """
    recent_codes: list[np.ndarray] = []
    steps: deque[np.ndarray] = deque(maxlen=c.PATCH_STEPS)
    contrast = c.FULL_CONTRAST
    for before, now in pairwise(frames):
        shift = camera_shift(now, before, config.row_gain) if config.stabilise else (0, 0)
        aligned = align(now, before, shift)
        if config.deflicker:
            aligned = deflicker(now, aligned, config.row_gain)
        yield "aligned", aligned

        edge_threshold = scale_threshold(config.edge_threshold, contrast)
        change_threshold = scale_threshold(config.change_threshold, contrast)
        if config.adapt:  # for the next frame, so that the cores need not hold this one
            contrast = measure_contrast(now, aligned, contrast)

        edges_now, edges_before = edges(now, edge_threshold), edges(aligned, edge_threshold)
        if config.background == "eded":
            kept = eded(edges_now, changed(now, aligned, change_threshold))
        else:
            kept = ded(edges_now, edges_before)
        yield "edges", edges_before
        yield "kept", kept

        recent_codes.append(cell_codes(kept, edges_before))
        yield "codes", recent_codes[-1]

        if len(recent_codes) == c.FRAMES_PER_STEP:
            steps.append(max_filter(np.array(recent_codes)))
            recent_codes.clear()
            yield "pooled", steps[-1]
            if len(steps) == c.PATCH_STEPS:
                yield "patches", patches(np.array(steps), config.min_patch_bits)


def trace(frames: Iterable[np.ndarray], config: Config, prototypes: np.ndarray, hop: int) -> Trace:
    """As `describe`, with the best matches after each `hop` steps, and last those of the rest.

    The rest may be no steps at all. If `hop` is 0 it is the whole clip.
    """
    matches, steps = np.zeros(len(prototypes), np.int32), 0
    for stage, output in describe(frames, config):
        yield stage, output
        if stage == "patches":
            matches, steps = np.maximum(matches, best_matches(output, prototypes)), steps + 1
            if steps == hop:
                yield "matches", matches
                matches, steps = np.zeros_like(matches), 0
    yield "matches", matches


def hop_matches(
    frames: Iterable[np.ndarray], config: Config, prototypes: np.ndarray, hop: int
) -> Iterator[np.ndarray]:
    stages = trace(frames, config, prototypes, hop)
    return (output for stage, output in stages if stage == "matches")


def recognise(frames: Iterable[np.ndarray], config: Config, parameters: Parameters) -> Result:
    """Label a clip of uint8 frames [y, x] whose sides are multiples of 8."""
    hops = hop_matches(frames, config, parameters.prototypes, parameters.rule.clip_hop)
    return classify(hops, parameters)


def detect(
    frames: Iterable[np.ndarray], config: Config, parameters: Parameters
) -> Iterator[Result]:
    """A result for each hop of a stream, and one for its end. A label is an event."""
    hops = hop_matches(frames, config, parameters.prototypes, parameters.rule.hop)
    return follow(hops, parameters)
