"""One class against the rest, as the sampler sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eded.host.methods.bayes import DRAWS
from eded.host.methods.bayes.groups import Groups, count_weights
from eded.host.methods.bayes.sampler import Draw, draws
from eded.host.methods.bayes.selector import Posterior, kernel_values
from eded.host.runtime.threads import stop_if_abandoned

GROUP = 64  # the most points whose labels are drawn jointly

_NEGATIVES = 3  # for each point of the class's own clips
_NEGATIVE_KERNELS = 0.25  # their share of the candidates
_CERTAIN = 8.0  # a bias whose probit is 1


@dataclass(frozen=True, eq=False)
class Problem:
    centres: np.ndarray  # the candidates for kernels
    design: np.ndarray  # float32 [1 + candidate, point]
    groups: Groups
    contested: bool  # whether there is any negative point

    @classmethod
    def pose(
        cls,
        clips: Sequence[np.ndarray],
        probabilities: Sequence[float],
        others: np.ndarray,
        *,
        kernels: int,
        share: float,
        handed: bool,
        random: np.random.Generator,
    ) -> "Problem":
        """`clips` show the action with those `probabilities`, and the points `others` do not.

        All points come from `project`, in a random order.
        """
        cut = [
            (owner, clip[:, GROUP * n : GROUP * (n + 1)])
            for owner, clip in enumerate(clips)
            for n in range(max(1, clip.shape[1] // GROUP))
        ]
        grouped = np.concatenate([group for _, group in cut], axis=1)
        negative = others[:, random.permutation(others.shape[1])[: _NEGATIVES * grouped.shape[1]]]
        against = negative[0, : int(kernels * _NEGATIVE_KERNELS)]
        in_favour = random.permutation(grouped[0])[: kernels - len(against)]
        centres = np.concatenate([in_favour, against])
        values = kernel_values(centres, np.concatenate([grouped, negative], axis=1), handed)
        weights = [
            count_weights(group.shape[1], share, probabilities[owner]) for owner, group in cut
        ]
        design = np.pad(values, ((1, 0), (0, 0)), constant_values=1)
        return cls(centres, design, Groups(weights), bool(negative.size))

    def chain(self, sweeps: int, random: np.random.Generator) -> Iterator[Draw]:
        """The second half of a run. The first is burn-in."""
        for sweep, draw in enumerate(
            islice(draws(self.design, self.groups, random, sweeps // 8), sweeps)
        ):
            stop_if_abandoned()
            if sweep >= sweeps // 2:
                yield draw

    def solve(self, sweeps: int, random: np.random.Generator) -> Posterior:
        if not self.contested:  # all that moves is this action
            weights, bias = np.zeros((1, DRAWS), np.float32), np.full(DRAWS, _CERTAIN, np.float32)
            return Posterior(self.centres[:1], weights, bias)
        places = set(np.linspace(0, sweeps - sweeps // 2 - 1, DRAWS).round().tolist())
        kept = [draw for n, draw in enumerate(self.chain(sweeps, random)) if n in places]
        drawn = np.array([draw.weights for draw in kept]).T
        # A class with no kernel at all would be taken for `none`.
        used = np.flatnonzero(drawn[1:].any(axis=1)).tolist() or [0]
        return Posterior(self.centres[used], drawn[1:][used], drawn[0])
