"""From described clips to prototypes and integer weights. docs/training.md gives the recipe."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from eded.golden import Config, Parameters
from eded.host.batch import attempt_each
from eded.host.blas import one_blas_thread
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import clip_matches
from eded.host.methods.candidates import draw_candidates
from eded.host.methods.described import in_runs
from eded.host.methods.linear import fit_linear
from eded.host.methods.mirroring import add_mirrored, with_mirror_images

_CANDIDATES = 4  # for each prototype, and as many mirror images
_PENALTY = 0.3 / 512  # a prototype and clip: the error that is minimised is a mean
_FEW_CLIPS = 40  # fewer are penalised as much as this many


def learn(
    clips: Sequence[np.ndarray],
    copies: Sequence[Sequence[np.ndarray]],
    fullest: np.ndarray,
    targets: np.ndarray,
    config: Config,
    *,
    handed: np.ndarray,
    seed: int,
    jobs: int | None,
    progress: bool,
) -> Parameters:
    """`clips` are steps, as are each one's altered `copies`. `handed` classes are not mirrored."""
    random, count = np.random.default_rng(seed), config.prototypes
    moving = np.flatnonzero(fullest >= config.min_patch_bits).tolist()
    sources = [clips[index] for index in moving], fullest[moving], targets[moving]
    drawn = draw_candidates(*sources, _CANDIDATES * count, config.min_patch_bits, random)
    candidates = with_mirror_images(drawn)

    def match(clips: Sequence[np.ndarray]) -> np.ndarray:
        work = partial(_matches, config.min_patch_bits, Matcher(candidates))
        rows = list(attempt_each(work, clips, "Matching", jobs=jobs, progress=progress))
        return np.array(rows, np.float32).reshape(len(clips), len(candidates))

    matches = match(clips)
    penalty = _PENALTY * count * max(len(clips), _FEW_CLIPS)
    with one_blas_thread():
        # Pairs stay together for as long as there are clips to match and mirror.
        while len(candidates) > 2 * count:
            use = _usefulness(*add_mirrored(matches, targets, handed), penalty)
            pairs = _better_half(use.reshape(2, -1).sum(axis=0))
            best = np.concatenate([pairs, pairs + len(candidates) // 2])
            candidates, matches = candidates[best], matches[:, best]
        altered = match([copy for own in copies for copy in own])
        useful = altered.any(axis=1)  # a copy may have become too short or faint
        matches = np.concatenate([matches, altered[useful]])
        targets = np.concatenate([targets, targets.repeat(list(map(len, copies)))[useful]])
        penalty *= len(targets) / len(clips)
        matches, targets = add_mirrored(matches, targets, handed)
        best = _better_half(_usefulness(matches, targets, penalty))
        linear = fit_linear(matches[:, best].astype(float), targets, penalty)
    return Parameters(candidates[best], *linear.quantise())


def _matches(min_bits: int, matcher: Matcher, steps: np.ndarray) -> np.ndarray:
    return clip_matches(in_runs(steps), min_bits, matcher).astype(np.int16)


def _usefulness(matches: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """How much each candidate speaks for some class. Clutter can fake what speaks against one."""
    weights = fit_linear(matches, targets, penalty).weights
    return (np.maximum(weights, 0) ** 2).sum(axis=0)


def _better_half(use: np.ndarray) -> np.ndarray:
    return np.argsort(-use, kind="stable")[: len(use) // 2]
