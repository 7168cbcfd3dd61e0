"""Progress bars. tqdm is slow to import, so it waits until there is a bar to draw."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

T = TypeVar("T")


def track(items: Iterable[T], title: str, total: int, *, show: bool) -> Iterable[T]:
    """Pass `items` through, with a bar if `show` is set and standard error is a terminal."""
    if not (show and total > 1 and sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = (
        0  # workers are forked under a bar, so no thread; `miniters` does its job
    )
    return tqdm(items, title, total, leave=False, unit="", miniters=1)


def clear_of_bars() -> AbstractContextManager[object]:
    """A block that may print."""
    return (
        sys.modules["tqdm"].tqdm.external_write_mode() if "tqdm" in sys.modules else nullcontext()
    )
