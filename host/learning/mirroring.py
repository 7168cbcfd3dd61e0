"""Which classes are learned from mirrored clips too. docs/training.md gives the rule in words.

Every method asks `find_handed`, which looks only at motion. Features that also describe looks would
mislead: a hand that swipes left is no mirror image of the same hand swiping right.
"""

from collections.abc import Sequence

import numpy as np

from eded.golden.patches import bits_set, mirror_patches
from eded.host.cpu.matching import Matcher
from eded.host.cpu.patches import cut_patches, patch_bits
from eded.host.encoding.norms import l2_normalised

_DRAWN = 512  # patches, by whose matches a clip is described
_PATCHES = 1024  # of a clip are matched, however long it is
FULL_PATCH = 72  # bits; emptier patches match almost anything
_PROBES = 24  # clips of a class are compared with all clips, so the cost is linear
_THIRDS = 0.5  # their weight, beside that of the matches over the whole clip
_LAG = 2  # steps between the headings that show a turn
_ONE_WAY = 0.5  # midway between actions that go either way (0) and always the same way (1)
_NEARER = 0.4  # a squared distance is clearly less than another if below this share of it
_SHARE = 1 / 3  # of a class's clips must contradict another class; fewer may be chance


def with_mirror_images(candidates: np.ndarray) -> np.ndarray:
    return np.concatenate([candidates, mirror_patches(candidates)])


def swap_halves(vectors: np.ndarray) -> np.ndarray:
    """Those of the mirrored clips, if the second half of the features mirrors the first."""
    return np.roll(vectors, vectors.shape[1] // 2, axis=1)


def add_mirrored(
    matches: np.ndarray, targets: np.ndarray, handed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The clips, then the mirror images of those whose class is not `handed`."""
    copied = ~handed[targets]
    both = np.concatenate([matches, swap_halves(matches[copied])])
    return both, np.concatenate([targets, targets[copied]])


def find_handed(clips: list[np.ndarray], targets: np.ndarray, actors: np.ndarray) -> np.ndarray:
    """For each class, whether to learn it without mirrored copies, from its clips' steps."""
    handed = np.zeros(targets.max() + 1, bool)
    used = np.flatnonzero([patch_bits(steps).any() for steps in clips])
    if not len(used):
        return handed
    targets, matches = targets[used], _matches([clips[n] for n in used], targets[used])
    if _one_way(matches - swap_halves(matches), targets, actors[used]):
        return ~handed
    turns = np.array([[_turning(clips[n])] for n in used], np.float32)
    plain, images = np.hsplit(matches, 2)
    vectors = np.hstack([plain, turns, images, -turns])
    handed[contradicting(vectors, swap_halves(vectors), targets)] = True
    return handed


def contradicting(
    vectors: np.ndarray, images: np.ndarray, targets: np.ndarray, nearer: float = _NEARER
) -> list[int]:
    """The classes whose mirrored clips pass for real clips of another class, and those others."""
    order = np.argsort(targets, kind="stable")
    classes, starts = np.unique(targets[order], return_index=True)
    vectors, images = vectors[order], images[order]
    squares = np.einsum("ij,ij->i", vectors, vectors)
    found = np.zeros(len(classes), bool)
    for target, members in enumerate(np.split(np.arange(len(order)), starts[1:])):
        probes = _spread(members, _PROBES)
        real, copy = (
            squares[probes, None] + squares - 2 * side[probes] @ vectors.T
            for side in (vectors, images)
        )
        real[np.arange(len(probes)), probes] = np.inf
        # [probe, class]: how far the clip, and its mirror image, is from that class's nearest.
        real, copy = (np.minimum.reduceat(side, starts, axis=1).clip(0) for side in (real, copy))
        # The mirror must be what takes the clip out of its class and into the other.
        lands = copy < nearer * np.minimum(real, copy[:, [target]])
        # A likeness may be chance: all that travels left is like all that travels right, mirrored.
        # So it must be as close as the class's own clips are, or stand out from all other classes.
        others = np.minimum(real, copy)
        others[:, target] = np.inf
        runner_up = np.sort(others, axis=1)[:, 1:2].min(axis=1, keepdims=True, initial=np.inf)
        close = copy < nearer * runner_up
        if len(members) > 1:
            close |= nearer * copy <= real[:, [target]]
        hit = (lands & close).mean(axis=0) >= _SHARE
        found |= hit
        found[target] |= hit.any()
    return classes[found].tolist()


def _one_way(leanings: np.ndarray, targets: np.ndarray, actors: np.ndarray) -> bool:
    """Whether clips of one class go the same way. `leanings` are vectors less their mirror images.

    The product of two is positive if the clips are more alike as they are than with one mirrored.
    It is near 0 for a symmetric action, which thus has little say.
    """
    leanings = l2_normalised(leanings)  # or a few lopsided clips would outvote the rest
    agreed = total = 0.0
    for target in np.unique(targets):
        members = np.flatnonzero(targets == target)
        probes = _spread(members, _PROBES)
        # One actor's habit says little of the next, so it counts only if there is no other actor.
        apart = actors[probes, None] != actors[members]
        if not apart.any():
            apart = probes[:, None] != members
        if len(products := (leanings[probes] @ leanings[members].T)[apart]):
            agreed, total = agreed + products.mean(), total + abs(products).mean()
    return agreed > _ONE_WAY * total


def _matches(clips: Sequence[np.ndarray], targets: np.ndarray) -> np.ndarray:
    """Best matches over each clip and each third of its motion. A mirror swaps a row's halves."""
    random, drawn = np.random.default_rng(0), []
    for target in (classes := np.unique(targets)):
        for clip in random.choice(np.flatnonzero(targets == target), -(-_DRAWN // len(classes))):
            patches = _patches(clips[clip])
            drawn.append(patches[random.integers(len(patches))].copy())  # a view would keep all
    both = with_mirror_images(np.array(drawn))
    matcher = Matcher(both)
    thirds = np.empty((len(clips), 3, len(both)), np.float32)
    for row, steps in zip(thirds, clips, strict=True):  # all clips' patches would fill the memory
        row[:] = [matcher.best_matches(part) for part in np.array_split(_patches(steps), 3)]
    parts = np.concatenate([thirds.max(axis=1, keepdims=True), thirds], axis=1)
    parts = l2_normalised(parts / bits_set(both).astype("f4"))
    parts[:, 1:] *= _THIRDS / np.sqrt(3)
    return parts.reshape(len(parts), 4, 2, -1).swapaxes(1, 2).reshape(len(parts), -1)


def _patches(steps: np.ndarray) -> np.ndarray:
    """A clip's fuller patches, in order of time."""
    bits = patch_bits(steps)
    chosen = np.flatnonzero(bits >= np.clip(bits.max(initial=0) // 2, 1, FULL_PATCH))
    return cut_patches(steps, _spread(chosen, _PATCHES))


def _turning(steps: np.ndarray) -> float:
    """From -1 to 1: how steadily the motion veers clockwise. Thirds miss it if starts differ."""
    right, left, down, up = (
        np.bitwise_count(steps & (0b111 << shift)).sum(axis=(1, 2), dtype=float)
        for shift in (0, 3, 6, 9)
    )
    heading, amount = right - left + 1j * (down - up), right + left + down + up
    turns = heading[_LAG:] * heading[:-_LAG].conj()
    return float(turns.imag.sum() / (amount[_LAG:] @ amount[:-_LAG] + 1))


def _spread(items: np.ndarray, most: int) -> np.ndarray:
    count = min(most, len(items))
    return items[np.arange(count) * len(items) // max(count, 1)]
