"""The folder in which features are kept, and keeping it small."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from eded.folders import cache_folder, temporary_in

_KEPT_BYTES = 20 << 30
_SPARED_SECONDS = 24 * 3600  # what a running job needs must stay, however much that is

_scratch: ContextVar[Path | None] = ContextVar("scratch", default=None)


def feature_folder() -> Path:
    return _scratch.get() or cache_folder() / "features"


def make_private(folder: Path) -> None:
    """Features show what was filmed, so other users get no access."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def scratch_cache() -> Iterator[None]:
    """Within the block, features go to a cache that starts empty and is then deleted."""
    folder = temporary_in(feature_folder())
    with suppress(OSError):  # told when features are first kept
        make_private(folder.parent)
    token = _scratch.set(folder)
    try:
        yield
    finally:
        _scratch.reset(token)
        shutil.rmtree(folder, ignore_errors=True)


def prune(folder: Path, kept_bytes: int = _KEPT_BYTES) -> None:
    """Delete the entries that have gone unused for longest, until `kept_bytes` hold the rest."""
    found = []
    for path in folder.rglob("*.zip"):
        with suppress(FileNotFoundError):  # another command is pruning too
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    for used, size, path in sorted(found, reverse=True):
        kept_bytes -= size
        if kept_bytes < 0 and used < time.time() - _SPARED_SECONDS:
            path.unlink(missing_ok=True)
