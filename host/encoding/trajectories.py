"""From a clip's trajectories to one vector, whose halves a mirror swaps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eded.errors import EdedError
from eded.host.encoding.codebook import Codebook, Components, learn_codebook, sample
from eded.host.encoding.fisher import Mixture
from eded.host.encoding.norms import l1_normalised
from eded.host.features import Run
from eded.host.features.trajectories import descriptors as d
from eded.host.runtime.batch import Workers

WORDS = {"fisher": 128, "bag": 2048}

_SAMPLE = 30_000  # trajectories that are enough to learn from
_COMPONENTS = 48
_SHAPE_WEIGHT = 0.5  # in a Fisher vector: at full weight it costs accuracy


@dataclass(frozen=True, eq=False)
class FisherChannel:
    """One descriptor's main components, joined by the trajectory's place in the picture."""

    name: str
    components: Components
    mixture: Mixture

    def __post_init__(self) -> None:
        if self.components.basis.shape != (d.SIZES[self.name], len(self.mixture.signs) - 2):
            raise ValueError(f"the components do not fit {self.name}")

    @classmethod
    def fit(cls, name: str, drawn: Run, words: int, seed: int) -> "FisherChannel":
        descriptors = drawn["descriptors"][:, d.CHANNELS[name]]
        both = np.concatenate([descriptors, d.mirrored(name, descriptors)])
        components = Components.fit(both, _COMPONENTS)
        # The components of data that holds its own mirror image are each even or odd.
        images = components.project(d.mirrored(name, components.mean + components.basis.T))
        signs = np.array([*np.where(images.diagonal() < 0, -1, 1), -1, 1], np.float32)
        points = _points(name, components, drawn)
        return cls(name, components, Mixture.fit(points, signs, words, np.random.default_rng(seed)))

    @property
    def size(self) -> int:
        return self.mixture.size

    def sums(self, run: Run) -> np.ndarray:
        return self.mixture.sums(_points(self.name, self.components, run), run["weights"])

    def vector(self, sums: np.ndarray) -> np.ndarray:
        return self.mixture.vector(sums) * (_SHAPE_WEIGHT if self.name == "shape" else 1)


def _points(name: str, components: Components, run: Run) -> np.ndarray:
    places = run["paths"][:, d.LENGTH // 2].astype(np.float32) - 0.5
    return np.hstack([components.project(run["descriptors"][:, d.CHANNELS[name]]), places])


@dataclass(frozen=True, eq=False)
class BagChannel:
    name: str
    codebook: Codebook

    def __post_init__(self) -> None:
        if len(self.codebook.basis) != d.SIZES[self.name] or self.size % 2:
            raise ValueError(f"the codebook does not fit {self.name}")

    @classmethod
    def fit(cls, name: str, drawn: Run, words: int, seed: int) -> "BagChannel":
        descriptors = drawn["descriptors"][:, d.CHANNELS[name]]
        return cls(name, learn_codebook(descriptors, words, partial(d.mirrored, name), seed))

    @property
    def size(self) -> int:
        return len(self.codebook)

    def sums(self, run: Run) -> np.ndarray:
        return self.codebook.histogram(run["descriptors"][:, d.CHANNELS[self.name]], run["weights"])

    def vector(self, sums: np.ndarray) -> np.ndarray:
        return l1_normalised(sums)


@dataclass(frozen=True, eq=False)
class Encoder:
    channels: tuple[FisherChannel | BagChannel, ...]

    def __post_init__(self) -> None:
        names = [channel.name for channel in self.channels]
        if len({type(channel) for channel in self.channels}) != 1 or len(set(names)) < len(names):
            raise ValueError("there must be different channels, of one encoding")

    @property
    def size(self) -> int:
        return sum(channel.size for channel in self.channels)

    def encode(self, runs: Iterable[Run]) -> np.ndarray:
        """float32, and all zero if there is no trajectory."""
        totals: list = [0] * len(self.channels)
        for run in runs:
            totals = [total + c.sums(run) for total, c in zip(totals, self.channels, strict=True)]
        vectors = (c.vector(total) for total, c in zip(totals, self.channels, strict=True))
        return np.hstack([vector.reshape(2, -1) for vector in vectors]).ravel()


def learn_encoder(
    clips: Sequence[Callable[[], Iterable[Run]]],
    workers: Workers,
    names: Sequence[str] = tuple(d.CHANNELS),
    encoding: str = "fisher",
    words: int | None = None,
    seed: int = 0,
) -> Encoder:
    """Each of `clips` streams its runs when called."""
    kind = FisherChannel if encoding == "fisher" else BagChannel

    def draw(index: int) -> np.ndarray:
        random = np.random.default_rng([seed, index])
        return sample(map(_as_rows, clips[index]()), -(-_SAMPLE // len(clips)), random)

    samples = workers.map(draw, range(len(clips)), "Sampling")
    if not any(map(len, samples)):
        raise EdedError("clips: no point in any of them could be followed; try other clips")
    rows = np.concatenate(samples)
    drawn = {name: rows[name] for name in ("paths", "descriptors")}
    fit = partial(kind.fit, drawn=drawn, words=int(words or WORDS[encoding]), seed=seed)
    return Encoder(tuple(workers.map(fit, names, "Clustering")))


def _as_rows(run: Run) -> np.ndarray:
    rows = np.empty(len(run["times"]), [(n, a.dtype, a.shape[1:]) for n, a in run.items()])
    for name, array in run.items():
        rows[name] = array
    return rows
