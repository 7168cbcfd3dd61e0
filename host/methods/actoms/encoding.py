"""From clips to counts of visual words in each step. Nothing here depends on the layout."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from eded.host.encoding.bags import histograms
from eded.host.encoding.codebook import SAMPLE, Codebook, learn_codebook, sample
from eded.host.encoding.norms import l2_normalised
from eded.host.features import Extractor, Run
from eded.host.features.motion.alterations import Alteration
from eded.host.features.patches import PatchFeatures
from eded.host.features.prepared import PreparedClip, in_runs, steps_for
from eded.host.learning.training import TrainingSet
from eded.host.runtime.batch import Workers

_ALTERATIONS = (Alteration(zoom=(0.85, 1.3)),) * 4
_QUIET = 0.1  # of the features in a usual step with motion
_NOISE_SHARE = 0.1  # of the descriptors that the codebook learns from, so noise gets its own words
_SHAPE = (13, 120, 160)  # of a clip of noise
_GRAINS = (0.0, 0.8, 1.6, 4.0)  # the blur's deviation, in pixels
_STRENGTHS = (5.0, 8.0, 16.0, 80.0)  # the noise's deviation, in grey levels


@dataclass(frozen=True, eq=False)
class Encoded:
    """Counts [step, word] of each training clip, of its altered copies, and of generated noise."""

    codebook: Codebook
    clips: list[np.ndarray]
    copies: list[list[np.ndarray]]
    noises: list[np.ndarray]

    @property
    def quiet(self) -> float:
        """Each step's votes for stillness, so that an empty actom is no copy of a full one."""
        every = np.concatenate([each.sum(axis=1) for each in self.clips])
        return _QUIET * float(np.median(every[every > 0]))


def encode(
    training: TrainingSet, extractor: Any, words: int, copies: int, seed: int, workers: Workers
) -> Encoded:
    """Each clip of an action gives up to `copies` copies at other sizes, angles and speeds."""
    runs, clips = partial(features_of, extractor, training.rate), training.clips
    random = np.random.default_rng(seed)
    share, generators = -(-SAMPLE // len(clips)), random.spawn(len(clips))
    samples = workers.map(
        lambda n: _sample(runs(clips[n]), share, generators[n]), range(len(clips)), "Sampling"
    )
    training.require(np.array(list(map(len, samples))) > 0, "no features in any of its clips")
    noises = [list(extractor.extract(clip, training.rate)) for clip in _noise_clips(random)]
    count = 1 + int(_NOISE_SHARE * sum(map(len, samples)) / len(noises))
    samples += [_sample(noise, count, random) for noise in noises]
    codebook = _codebook(np.vstack(samples), words, extractor, seed)
    wanted = copies * ~training.none[training.targets]

    def count_copies(n: int) -> list[np.ndarray]:
        altered = _copies(extractor, training.rate, clips[n], wanted[n])
        return [counts for each in altered if (counts := histograms(each, codebook)).any()]

    return Encoded(
        codebook,
        workers.map(lambda clip: histograms(runs(clip), codebook), clips, "Encoding"),
        workers.map(count_copies, range(len(clips)), "Altering"),
        [histograms(noise, codebook) for noise in noises],
    )


def features_of(extractor: Extractor, rate: Fraction, clip: PreparedClip) -> Iterable[Run]:
    if isinstance(extractor, PatchFeatures):
        return extractor.of_steps(in_runs(clip.steps(extractor.config, rate)))
    if not isinstance(extractor, Hashable):  # its settings may change, so nothing is remembered
        return extractor.extract(clip.source, rate)
    # The cache could not tell that the code of a user's extractor had changed.
    return clip.remembered((extractor, rate), lambda: list(extractor.extract(clip.source, rate)))


def _copies(
    extractor: Extractor, rate: Fraction, clip: PreparedClip, count: int
) -> list[Iterable[Run]]:
    """Only patches are cheap enough to extract so many times."""
    if not (count and isinstance(extractor, PatchFeatures)):
        return []
    altered = replace(steps_for(extractor.config), alterations=_ALTERATIONS)
    run = clip.remembered((altered, rate), lambda: next(clip.runs(altered, rate)))
    copies = [steps for name, steps in run.items() if name.startswith("copy")]
    if len(copies) > len(_ALTERATIONS):  # a long clip is altered in pieces, and none is the action
        return []
    return [extractor.of_steps(in_runs(steps)) for steps in copies[:count]]


def _codebook(descriptors: np.ndarray, words: int, extractor: Any, seed: int) -> Codebook:
    if not isinstance(extractor, PatchFeatures):
        return learn_codebook(descriptors, words, extractor.mirror, seed)
    # Words of equal length are chosen by a patch's pattern, however many of its bits are set.
    found = learn_codebook(l2_normalised(descriptors), words, extractor.mirror, seed)
    return replace(found, centres=l2_normalised(found.centres))


def _sample(runs: Iterable[Run], count: int, random: np.random.Generator) -> np.ndarray:
    return sample((run["descriptors"] for run in runs), count, random)


def _noise_clips(random: np.random.Generator) -> Iterator[np.ndarray]:
    """Negatives, or a codebook of actions would take noise for one: every grain and strength."""
    white = random.standard_normal(_SHAPE, np.float32)
    mottled = gaussian_filter(random.standard_normal(_SHAPE[1:], np.float32), 3)
    mottled *= 30 / mottled.std()
    grains = [gaussian_filter(white, (0, grain, grain)) for grain in _GRAINS]
    for (row, grain), (column, strength) in product(enumerate(grains), enumerate(_STRENGTHS)):
        scene = 128 + mottled * ((row + column) % 2)
        yield (scene + grain * (strength / grain.std())).clip(0, 255).astype(np.uint8)
