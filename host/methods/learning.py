"""From described clips to prototypes and integer weights. docs/training.md gives the recipe."""

from collections.abc import Sequence

import numpy as np

from eded.golden import Config, Parameters
from eded.host.batch import attempt_each
from eded.host.blas import one_blas_thread
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import clip_matches
from eded.host.methods.candidates import draw_candidates
from eded.host.methods.described import in_runs
from eded.host.methods.linear import fit_linear
from eded.host.methods.mirroring import add_mirrored, find_handed, with_mirror_images

_HALVINGS = 2
_PENALTY = 20 / 512  # a prototype


def learn(
    clips: Sequence[np.ndarray],
    fullest: np.ndarray,
    targets: np.ndarray,
    config: Config,
    *,
    mirror: bool | None,
    seed: int,
    jobs: int | None,
    progress: bool,
) -> tuple[Parameters, np.ndarray]:
    """The parameters, and for each class whether it was trained without mirrored clips.

    `clips` are steps. If `mirror` is None, each class is judged on its clips.
    """
    random = np.random.default_rng(seed)
    drawn = config.prototypes << _HALVINGS - 1
    moving = np.flatnonzero(fullest >= config.min_patch_bits).tolist()
    sources = [clips[index] for index in moving], fullest[moving], targets[moving]
    candidates = with_mirror_images(draw_candidates(*sources, drawn, config.min_patch_bits, random))
    matcher = Matcher(candidates)

    def match(steps: np.ndarray) -> np.ndarray:
        return clip_matches(in_runs(steps), config.min_patch_bits, matcher).astype(np.int16)

    matches = np.array(list(attempt_each(match, clips, "Matching", jobs=jobs, progress=progress)))
    penalty = _PENALTY * config.prototypes
    with one_blas_thread():
        if mirror is None:
            handed = find_handed(matches, targets, penalty)
        else:
            handed = np.full(targets.max() + 1, not mirror)
        matches, targets = add_mirrored(matches, targets, handed)
        for _ in range(_HALVINGS):
            use = (fit_linear(matches, targets, penalty).weights ** 2).sum(axis=0)
            # A candidate often ties with its mirror image; rounding error should not choose.
            best = np.argsort(-use.astype(np.float32), kind="stable")[: len(use) // 2]
            candidates, matches = candidates[best], matches[:, best]
        weights, bias = fit_linear(matches, targets, penalty).quantise()
    return Parameters(candidates, weights, bias), handed
