"""Cutting up streams that are too long to hold."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of `size` items. The last may be shorter."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """As `batched`, but a remainder of under half the size joins the list before it."""
    held: list[T] = []
    for item in items:
        held.append(item)
        if len(held) == size + size // 2:
            yield held[:size]
            held = held[size:]
    if held:
        yield held


def around(items: Iterable[T], before: int, after: int) -> Iterator[list[T]]:
    """Each item among its neighbours. The first and last stand in for those beyond them."""
    held: deque[T] = deque(maxlen=before + 1 + after)
    for item in chain(items, (held[-1] for _ in range(after) if held)):
        held.extend([item] * (1 if held else before + 1))
        if len(held) == held.maxlen:
            yield list(held)


def occurrences(keys: Iterable[Hashable]) -> Iterator[int]:
    """How often each key has come before. Sorting by this makes the keys take turns."""
    counts = Counter[Hashable]()
    for key in keys:
        yield counts[key]
        counts[key] += 1


def thinned(items: Iterable[T], most: int, keep: Callable[[T], Any]) -> tuple[list[Any], int]:
    """What `keep` makes of up to `most` evenly spaced items, and how far apart those are."""
    kept, stride = [], 1
    for number, item in enumerate(items):
        if number % stride == 0:
            kept.append(keep(item))
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept, stride
