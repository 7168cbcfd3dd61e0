"""Where eded keeps what it can make again."""

import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

_TEMPORARY = re.compile(r"\.eded-[0-9a-f]{16}")
_ABANDONED_SECONDS = 24 * 3600  # its owner may be on another machine, so only age can tell


def cache_folder() -> Path:
    return Path(os.environ.get("EDED_CACHE") or user_cache_path("eded")).absolute()


def temporary_in(folder: Path) -> Path:
    """A new name for a file or folder, to which a suffix may be added.

    A run that is killed cannot delete its own, so later ones do.
    """
    _sweep(folder, int(time.time() // _ABANDONED_SECONDS))
    return folder / f".eded-{secrets.token_hex(8)}"


@lru_cache(maxsize=256)  # once a day in each process, as a folder may be large
def _sweep(folder: Path, day: int) -> None:
    with suppress(OSError):
        for path in folder.glob(".eded-*"):
            with suppress(OSError):  # another command is sweeping too
                idle = time.time() - path.lstat().st_mtime
                if _TEMPORARY.match(path.name) and idle > _ABANDONED_SECONDS:
                    (shutil.rmtree if path.is_dir() else os.unlink)(path)
