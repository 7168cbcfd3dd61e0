"""Joining the regions of a shot's key frames into tracks of objects."""

from collections.abc import Sequence

import numpy as np

from eded.host.features import Run, joined
from eded.host.features.boxes import box_iou, centres

_TRACKS = 48
_SAME_TRACK = 0.7  # mean overlap
# The terms of a link, beside the cosine of two regions' looks and the second's prior.
_DISTANCE, _RESIZING = 0.2, 0.1
_FARTHEST = 0.5  # of the person's diagonal
_MISSING = 0.1  # off the prior, for a track that misses every key frame


def linked(regions: Sequence[Run], keys: np.ndarray, carried: np.ndarray, diagonal: float) -> Run:
    """The `objects` [track, frame, 4], best first, and the means of what their regions hold.

    `regions` are by key frame, and `carried` [region, frame, 4] is where the flow takes each. The
    flow loses a ball or a bat within a few frames, so it only bridges the gaps between keys.
    """
    every = dict(joined(regions))
    owners = np.repeat(np.arange(len(keys)), [len(each["boxes"]) for each in regions])
    affinities = _affinities(every.pop("boxes"), every["looks"], carried[:, keys[owners]], diagonal)
    links = _links(affinities, owners, every["prior"])
    members = (links[:, owners] == np.arange(len(owners))).astype(np.float32)
    counts = members.sum(axis=1)
    means = {name: (members / counts[:, None]) @ values for name, values in every.items()}
    means["prior"] -= _MISSING * (1 - counts / len(keys))
    tracks: dict[int, np.ndarray] = {}
    for number in np.argsort(-means["prior"], kind="stable"):
        seen = links[number] >= 0
        track = _blended(carried[links[number, seen]], keys[seen])
        better = np.array(list(tracks.values())).reshape(-1, *track.shape)
        if box_iou(better[:, keys], track[keys]).mean(axis=1).max(initial=0) <= _SAME_TRACK:
            tracks[number] = track
        if len(tracks) == _TRACKS:
            break
    kept = {name: values[list(tracks)] for name, values in means.items()}
    return kept | {"objects": np.array(list(tracks.values()), np.float32)}


def _affinities(
    boxes: np.ndarray, looks: np.ndarray, expected: np.ndarray, diagonal: float
) -> np.ndarray:
    """[region, region]. `expected` is where the first should be in the second's frame."""
    looks, sides = looks - looks.mean(axis=0), np.log(boxes[:, 2:])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-12)
    distances = np.linalg.norm(centres(expected) - centres(boxes), axis=2) / diagonal
    distances = (np.minimum(distances, distances.T) / _FARTHEST).clip(max=1)
    resizing = abs(sides[:, None] - sides).mean(axis=2)
    return looks @ looks.T - _DISTANCE * distances - _RESIZING * resizing


def _links(affinities: np.ndarray, owners: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[track, key frame]: a region and its best match in each other frame, or -1 if none is."""
    every, columns = np.arange(len(owners)), []
    for key in np.unique(owners):
        best = np.where(owners == key, affinities + prior, -np.inf).argmax(axis=1)
        matched = np.where(affinities[every, best] > 0, best, -1)
        columns.append(np.where(owners == key, every, matched))
    return np.unique(np.column_stack(columns), axis=0)


def _blended(tracks: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """One track that passes through each of several at its own frame."""
    time = np.arange(tracks.shape[1])
    shares = np.array([np.interp(time, frames, own) for own in np.eye(len(frames))])
    return (shares[..., None] * tracks).sum(axis=0)
