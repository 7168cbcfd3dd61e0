"""Action Bank: a clip is how well, and where, it matches templates cut from training clips."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from eded.errors import EdedError
from eded.golden.config import FRAMES_PER_STEP, check_range
from eded.host.features.energies.extractor import Energies
from eded.host.features.energies.filters import CHANNELS as MOTIONS
from eded.host.features.energies.windows import WINDOW, Scale, Volume, Windows, volume_of
from eded.host.features.prepared import PreparedClip
from eded.host.learning.training import TrainingSet
from eded.host.methods.sparse.templates import Decorrelation, Templates
from eded.host.runtime.batch import Workers
from eded.host.runtime.streams import occurrences

# The pools: eight octants (later, lower, further right), the whole clip, and the mean over time.
_OCTANTS = 8
_POOLS = [_OCTANTS, 1, 1]
_MIRRORED = [1, 0, 3, 2, 5, 4, 7, 6, 8, 9]
_WEIGHTS = (0.2, 1.0, 1.0)
_HELD_STEPS = 1024  # the windows of a longer clip are found twice instead
_SAMPLE = 4096  # windows that are enough to learn a decorrelation from
_JUDGED = 1000  # clips that are enough to weigh the groups by
_RIDGE = 0.1
_LEAST_ERROR = 0.02  # added to each, so that no group is silenced by one that made no mistake
_MAX_GROUPS = _MAX_SCALES = 8


@dataclass(frozen=True, eq=False)
class Group:
    """Templates that are tried at the same scales. A pool keeps the best match at any of those."""

    scales: tuple[Scale, ...]
    templates: Templates
    weights: tuple[float, ...]  # of an octant, of the whole clip and of the mean

    def __post_init__(self) -> None:
        check_range("scales", len(self.scales), 1, _MAX_SCALES)
        if len(self.weights) != len(_POOLS) or not all(0 <= each <= 10 for each in self.weights):
            raise ValueError("a pool's weight is out of range")

    def pools(self, volume: Volume) -> np.ndarray | None:
        """[pool, plain or mirrored, template], if anything moves."""
        found = [each for scale in self.scales if (each := self._at(scale, volume)) is not None]
        if not found:
            return None
        pooled = np.max(found, axis=0)
        # Taking off each pool's own mean discounts how much the clip moves overall.
        pooled -= pooled.mean(axis=1, keepdims=True)
        pooled *= np.repeat(self.weights, _POOLS)[:, None]
        return pooled.reshape(len(pooled), 2, -1)

    def _at(self, scale: Scale, volume: Volume) -> np.ndarray | None:
        held = list(scale.windows(volume)) if volume.length <= _HELD_STEPS else None
        mass, moments = 0.0, np.zeros(3)
        for windows in held or scale.windows(volume):
            mass += windows.masses.sum(dtype=float)
            moments += windows.masses @ windows.places.astype(float)
        if not mass:
            return None
        pools = _Pools(2 * len(self.templates), moments / mass)
        for windows in held or scale.windows(volume):
            pools.add(self.templates.correlations(windows.cells, windows.corners), windows)
        return pools.finish()


@dataclass(frozen=True, eq=False)
class Bank:
    """A vector is [pool, plain or mirrored, template], with each group's templates in turn."""

    energies: Energies
    groups: tuple[Group, ...]

    def __post_init__(self) -> None:
        check_range("groups", len(self.groups), 1, _MAX_GROUPS)
        if {each.templates.channels for each in self.groups} - {MOTIONS, self.energies.channels}:
            raise ValueError("the templates do not fit the energies")

    @classmethod
    def draw(cls, training: TrainingSet, count: int, seed: int, workers: Workers) -> "Bank":
        """As many templates from each action, and from each of its clips, as can be."""
        energies, random = Energies(), np.random.default_rng(seed)
        kinds = _kinds(training.envelope["window"] / FRAMES_PER_STEP)[:count]
        actions = training[~training.none[training.targets]]
        order = random.permutation(len(actions.clips))
        share, generators = -(-_SAMPLE // max(1, len(order))), random.spawn(len(order))

        def sample(index: int) -> list[list[np.ndarray]]:
            own = generators[index]
            with volume_of(actions.clips[index].runs(energies, training.rate)) as volume:
                return [_sample(volume, scales, share, own) for scales, _ in kinds]

        samples, groups = workers.map(sample, order.tolist(), "Sampling"), []
        for number, (scales, channels) in enumerate(kinds):
            windows = _in_turn([each[number] for each in samples], actions.targets[order])
            windows = windows[..., :channels]
            chosen = np.arange(len(range(number, count, len(kinds)))) % len(windows)
            templates = Templates(windows[chosen], Decorrelation.fit(windows))
            groups.append(Group(scales, templates, _WEIGHTS))
        return cls(energies, tuple(groups))

    @property
    def size(self) -> int:
        return sum(_POOLS) * 2 * sum(len(each.templates) for each in self.groups)

    def vector(self, clip: PreparedClip, rate: Fraction) -> np.ndarray | None:
        with volume_of(clip.runs(self.energies, rate)) as volume:
            pools = [each for group in self.groups if (each := group.pools(volume)) is not None]
        return np.dstack(pools).ravel() if len(pools) == len(self.groups) else None

    def mirror(self, vectors: np.ndarray) -> np.ndarray:
        pools = vectors.reshape(len(vectors), sum(_POOLS), 2, self.size // sum(_POOLS) // 2)
        return pools[:, _MIRRORED, ::-1].reshape(vectors.shape)

    def weighed(
        self, vectors: np.ndarray, targets: np.ndarray, handed: np.ndarray
    ) -> tuple["Bank", np.ndarray]:
        """The bank and its training vectors, with each group weighed by how rarely it errs alone.

        Whole actions tell gestures apart, but only blur the gaits of people who cross the picture.
        """
        judged = slice(None, None, -(-len(vectors) // _JUDGED))
        seen = vectors[judged] if handed.any() else vectors[judged] + self.mirror(vectors[judged])
        sizes = [len(each.templates) for each in self.groups]
        owners = np.resize(np.repeat(range(len(sizes)), sizes), self.size)
        errors = [_error(seen[:, owners == n], targets[judged]) for n in range(len(sizes))]
        shares = (min(errors) + _LEAST_ERROR) / (np.array(errors) + _LEAST_ERROR)
        groups = tuple(
            replace(group, weights=tuple(share * weight for weight in group.weights))
            for group, share in zip(self.groups, shares.tolist(), strict=True)
        )
        return replace(self, groups=groups), vectors * shares.astype(np.float32)[owners]


def _error(vectors: np.ndarray, targets: np.ndarray) -> float:
    """The share that ridge regression gets wrong when each is left out, which has a closed form."""
    centred = vectors - vectors.mean(axis=0)
    gram = (centred @ centred.T).astype(float)
    inverse = np.linalg.inv(gram / (gram.diagonal().mean() + 1e-9) + 1 + _RIDGE * np.eye(len(gram)))
    wanted = np.eye(targets.max() + 1)[targets]
    scores = wanted - inverse @ wanted / inverse.diagonal()[:, None]
    return float(np.mean(scores.argmax(axis=1) != targets))


def _kinds(usual_steps: float) -> list[tuple[tuple[Scale, ...], int]]:
    """Each group's scales and channels: whole actions, parts of them, and moments.

    Moments leave out the outlines, which in so small a window show the person more than the pose.
    """
    whole, channels = max(1.0, usual_steps / (WINDOW[0] + 1)), Energies().channels
    return [
        (tuple(Scale(zoom, whole, 96) for zoom in (1.0, 1.6, 2.5)), channels),
        ((Scale(1.6, 2.0, 64),), channels),
        ((Scale(1.0, 1.0, 32),), MOTIONS),
    ]


def _sample(
    volume: Volume, scales: tuple[Scale, ...], count: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Up to `count` windows. One that moves more is likelier to be drawn, and to come early."""
    kept: list[tuple[float, np.ndarray]] = []
    for scale in scales:
        for windows in scale.windows(volume):
            keys = random.exponential(1 / windows.masses)
            first = np.argsort(keys)[:count]
            kept += zip(keys[first].tolist(), windows.cut(first), strict=True)
            kept = sorted(kept, key=lambda each: each[0])[:count]
    return [window for _, window in kept]


def _in_turn(samples: list[list[np.ndarray]], targets: np.ndarray) -> np.ndarray:
    """The clips' windows, so ordered that the classes take turns, and the clips within each."""
    drawn = [(rank, clip) for clip, own in enumerate(samples) for rank in range(len(own))]
    if not drawn:
        raise EdedError("clips: nothing moves but the camera; give clips of an action")
    drawn.sort()
    turns = list(occurrences(targets[clip] for _, clip in drawn))
    windows = np.array([samples[clip][rank] for rank, clip in drawn])
    return windows[np.argsort(turns, kind="stable")]


class _Pools:
    """Volumetric max pooling about the `centre` of a clip's motion, a run at a time."""

    def __init__(self, templates: int, centre: np.ndarray) -> None:
        self._centre = centre
        self._best = np.full((_OCTANTS, templates), -1, np.float32)
        self._worst = np.ones(templates, np.float32)
        self._sum, self._weight = np.zeros(templates, np.float32), np.float32(0)

    def add(self, correlations: np.ndarray, windows: Windows) -> None:
        octants = (windows.places > self._centre) @ [4, 2, 1]
        for octant in np.unique(octants):
            best = self._best[octant]
            np.maximum(best, correlations[octants == octant].max(axis=0), out=best)
        np.minimum(self._worst, correlations.min(axis=0), out=self._worst)
        starts = np.flatnonzero(np.diff(windows.corners[:, 0], prepend=-1))
        weights = np.maximum.reduceat(windows.masses, starts)
        self._sum += weights @ [time.max(axis=0) for time in np.split(correlations, starts[1:])]
        self._weight += weights.sum()

    def finish(self) -> np.ndarray:
        """[pool, template]. An empty octant gets the clip's worst match."""
        octants = np.maximum(self._best, self._worst)
        return np.vstack([octants, octants.max(axis=0), self._sum / self._weight])
