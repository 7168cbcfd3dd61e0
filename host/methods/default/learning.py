"""From described clips to everything that the pipeline needs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from eded.golden import Config, Parameters
from eded.golden.config import FRAMES_PER_STEP
from eded.golden.patches import bits_set
from eded.host.learning.mirroring import FULL_PATCH
from eded.host.methods.default.alarms import Calibration, calibrate, hold_out
from eded.host.methods.default.examples import Batch, Motion
from eded.host.methods.default.loss import Targets
from eded.host.methods.default.negatives import generated
from eded.host.methods.default.network import Network
from eded.host.methods.default.sampling import Examples, Sampler
from eded.host.methods.default.timing import timed_rule
from eded.host.runtime.batch import track
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.threads import ahead, stop_if_abandoned

_BATCHES = (380, 900)  # the fewest and the most
_FIXED_BATCHES = 300
_BATCHES_A_CLIP = 2  # and as many for its mirror image
_WINDOWS_A_BATCH = 8
_ALIGNED_SHARE, _REVIEW_SHARE = 0.25, 0.35  # of the batches
_MINING_ROUNDS = 5
_DROPOUT = 0.2
_LONE_DROPOUT = 0.6  # with one clip a class, which is easily learned by heart
_PROBED_COPIES = 3  # the clip, and the copies that are least altered
_PROBED_CLIPS = 6  # of a class, to see what a threshold costs


def learn(
    clips: Sequence[Sequence[np.ndarray]],
    targets: np.ndarray,
    none: np.ndarray,
    handed: np.ndarray,
    config: Config,
    rate: float,
    *,
    false_alarms_per_hour: float,
    seed: int,
    jobs: int | None,
    progress: bool,
) -> tuple[Parameters, Calibration]:
    """Each clip is its steps, then those of its copies. `none` and `handed` flag classes."""
    random, dropping = np.random.default_rng(seed).spawn(2)

    def motions(steps: Sequence[np.ndarray]) -> list[Motion]:
        return list(filter(len, (Motion.of(own, config.min_patch_bits) for own in steps)))

    steps_a_second = rate / FRAMES_PER_STEP
    learned, held_out = hold_out(clips, none[targets], steps_a_second)
    copies = list(map(motions, learned))
    by_class = [
        [own for own, target in zip(copies, targets, strict=True) if target == label and own]
        for label in range(len(none))
    ]
    actions = [own[0] for label in np.flatnonzero(~none) for own in by_class[label]]
    clips_a_class = len(actions) / int(np.sum(~none))
    rule = timed_rule(actions, none, steps_a_second)
    footage = [
        motion for label in np.flatnonzero(none) for own in by_class[label] for motion in own
    ]
    disturbed, wanderers = generated(replace(config, prototypes=1, states=1), jobs)
    examples = Examples(by_class, ~handed, none, footage, motions(disturbed), motions(wanderers))
    sampler = Sampler(examples, rule.pause * 3 // 4, random)

    with one_blas_thread():
        first = np.array([_full_patch(own, random) for own in sampler.seeds(config.prototypes)])
        dropout = max(_DROPOUT, _LONE_DROPOUT / clips_a_class**0.75)
        network = Network(first, len(none), config.states, dropout)
        wanted = _FIXED_BATCHES + _BATCHES_A_CLIP * int(np.where(handed[targets], 1, 2).sum())
        count = int(np.clip(wanted + sampler.windows // _WINDOWS_A_BATCH, *_BATCHES))
        _descend(network, sampler, count, dropping, jobs, progress)

    rule = replace(rule, opposites=tuple(sampler.opposites))
    parameters = Parameters(network.prototypes(), *network.quantised(), rule)
    probes = [
        (motion.steps, label)
        for label in np.flatnonzero(~none).tolist()
        for own in by_class[label][:: -(-len(by_class[label]) // _PROBED_CLIPS)]
        for motion in own[:_PROBED_COPIES]
    ]
    return calibrate(
        parameters,
        config,
        probes,
        clips_a_class,
        held_out,
        steps_a_second,
        false_alarms_per_hour,
    )


def _descend(
    network: Network,
    sampler: Sampler,
    count: int,
    random: np.random.Generator,
    jobs: int | None,
    progress: bool,
) -> None:
    reviews = np.linspace(_REVIEW_SHARE * count, count, _MINING_ROUNDS + 1).astype(int).tolist()

    def batches() -> Iterator[tuple[Batch, Targets]]:
        for start, end in pairwise([0, *reviews]):
            if start == reviews[0]:
                sampler.review(network)
            if start:
                sampler.mine(network)
            yield from ahead((sampler.draw() for _ in range(start, end)), jobs)

    for number, drawn in enumerate(track(batches(), "Learning", count, show=progress)):
        stop_if_abandoned()
        pace = (1 + math.cos(math.pi * number / count)) / 2
        network.learn(*drawn, pace, number < _ALIGNED_SHARE * count, random)


def _full_patch(motion: Motion, random: np.random.Generator) -> np.ndarray:
    middle = random.integers(len(motion))
    patches = Batch.of([motion[max(0, middle - 4) : middle + 4]]).patches
    bits = bits_set(patches)
    return patches[random.choice(np.flatnonzero(bits >= min(FULL_PATCH, bits.max())))]
