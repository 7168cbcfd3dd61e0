"""Learning the detection head, and its limits from groups that it is not fitted on."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from eded.golden import Config, Parameters
from eded.host.batch import attempt_each
from eded.host.blas import one_blas_thread
from eded.host.cpu.matching import Matcher
from eded.host.cpu.patches import cut_patches, patch_bits
from eded.host.detection.head import WINDOW_STEPS, Head
from eded.host.methods.linear import fit_linear
from eded.host.methods.mirroring import add_mirrored, with_mirror_images

_WINDOWS = 640  # in all, as far as the limits for a clip allow
_WINDOWS_A_CLIP = (4, 12)
_PENALTY = 16 / 512  # a prototype
_FOLDS = 3
_TAIL = 0.1  # the share of held-out clips that may fall on the wrong side of a limit
# How far the least score lies from chance towards the weakest held-out clips. Those helped to
# choose the prototypes, so new scenes score lower. A class `none` does most of the rejecting.
_STRICTNESS, _STRICTNESS_WITH_NONE = 0.56, 0.25
_FEW_CLIPS = 2  # a class; with so few, the strictness is halved


def learn_head(
    clips: Sequence[np.ndarray],
    targets: np.ndarray,
    groups: Sequence[Hashable],
    none: np.ndarray,
    handed: np.ndarray,
    config: Config,
    parameters: Parameters,
    *,
    jobs: int | None,
    progress: bool,
) -> Head:
    """`clips` are steps. `none` and `handed` are flags for each class."""
    matcher = Matcher(with_mirror_images(parameters.prototypes))
    count = int(np.clip(_WINDOWS // len(clips), *_WINDOWS_A_CLIP))

    def match(steps: np.ndarray) -> np.ndarray:
        return _windows(steps, count, config.min_patch_bits, matcher)

    both = np.array(list(attempt_each(match, clips, "Calibrating", jobs=jobs, progress=progress)))
    windows = both[..., : config.prototypes]

    def fit(matches: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flat = matches.reshape(-1, matcher.count)
        flat, wanted = add_mirrored(flat, wanted.repeat(matches.shape[1]), handed)
        own = flat[:, : config.prototypes].astype(np.float32)
        linear = fit_linear(own, wanted, _PENALTY * config.prototypes)
        return linear.weights, linear.offset - linear.weights @ linear.mean

    with one_blas_thread():
        weights, bias = fit(both, targets)
        means = windows.mean(axis=1)
        scores = means @ weights.T + bias
        for held_out in held_out_folds(targets, groups):
            own_weights, own_bias = fit(both[~held_out, 1::2], targets[~held_out])  # for speed
            scores[held_out] = means[held_out] @ own_weights.T + own_bias
    # The clip classifier's scores add up to 1 before they are made integers.
    total = windows.max(axis=1).mean(axis=0) @ parameters.weights.sum(axis=0, dtype=np.int64)
    return Head(
        weights.astype(np.float32),
        bias.astype(np.float32),
        *_limits(scores, none, none[targets], means.any(axis=1)),
        clip_unit=1 / max(1.0, float(total + parameters.bias.sum(dtype=np.int64))),
    )


def _windows(steps: np.ndarray, count: int, min_bits: int, matcher: Matcher) -> np.ndarray:
    """The best matches in `count` windows that end at evenly spread moments of motion."""
    bits = patch_bits(steps)
    chosen = np.flatnonzero(bits >= min_bits)
    if not len(chosen):
        return np.zeros((count, matcher.count), np.int16)
    # Windows overlap by half, so each half is matched once.
    starts = np.unique(chosen // (bits[0].size * (WINDOW_STEPS // 2)), return_index=True)[1]
    limits = [*starts.tolist(), len(chosen)]
    ends = [(2 * window + 1) * len(starts) // (2 * count) for window in range(count)]
    halves = {
        half: matcher.best_matches(cut_patches(steps, chosen[limits[half] : limits[half + 1]]))
        for half in {*ends, *(max(0, end - 1) for end in ends)}
    }
    return np.array([np.maximum(halves[max(0, end - 1)], halves[end]) for end in ends], np.int16)


def held_out_folds(targets: np.ndarray, groups: Sequence[Hashable]) -> Iterator[np.ndarray]:
    """Flags for the clips to hold out: whole groups, or single clips if there is one group.

    A class stays in if nothing would be left to learn it from.
    """
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    places = [numbers[group] for group in groups] if len(numbers) > 1 else range(len(groups))
    for fold in range(_FOLDS):
        held_out = np.array(places) % _FOLDS == fold
        held_out &= np.isin(targets, targets[~held_out])
        if held_out.any():
            yield held_out


def _limits(
    scores: np.ndarray, none: np.ndarray, idle: np.ndarray, moving: np.ndarray
) -> tuple[float, float]:
    """The least score and lead, from each clip's mean scores. `idle` flags clips of `none`."""
    best = scores[:, ~none].max(axis=1)
    chance, strictness = 1 / len(none), _STRICTNESS_WITH_NONE if none.any() else _STRICTNESS
    clips_a_class = np.sum(~idle) / np.sum(~none)
    strictness *= float(clips_a_class / (clips_a_class + _FEW_CLIPS))
    least_score = chance + strictness * float(np.quantile(best[~idle], _TAIL) - chance)
    if not none.any():
        return least_score, 0.0
    leads = best - scores[:, none].max(axis=1)
    weakest = np.quantile(leads[~idle], _TAIL)
    # Motionless clips never reach the head, so they say nothing of where to draw the line.
    alarming = np.quantile(leads[idle & moving], 1 - _TAIL) if (idle & moving).any() else -1.0
    return least_score, float(max(alarming, (alarming + weakest) / 2))
