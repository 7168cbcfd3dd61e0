"""Files: their faults in words, and writes that leave the whole new file or the untouched old."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eded.errors import EdedError
from eded.folders import temporary_in


def path_of(clip: object) -> Path | None:
    """The file or folder that holds a clip: the clip itself, or its `path`."""
    held = getattr(clip, "path", clip)
    return Path(held) if isinstance(held, str | os.PathLike) else None


@contextmanager
def blaming(path: object, failure: str, advice: str, missing: str = "") -> Iterator[None]:
    """Word an OSError as "path: failure (the system's cause); advice", or else as `missing`."""
    try:
        yield
    except OSError as error:
        if missing and isinstance(error, FileNotFoundError):
            raise EdedError(f"{path}: {missing}; check the path") from error
        raise EdedError(f"{path}: {failure} ({error.strerror or error}); {advice}") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty temporary file that becomes `path` if the block ends without an error.

    The file is made on entry, so a bad destination fails before the block's work starts. It has
    the suffix of `path`, for writers that choose a format by it, and it takes the permissions of
    the file that it replaces.
    """
    target = Path(os.path.realpath(path))  # write through a link, as open() would
    with blaming(path, "cannot write", "check that its folder exists, is writable and has room"):
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "not a regular file"
            raise EdedError(f"{path}: is {kind}; give the name of a file to write")
        with swapping(target, Path(path).suffix) as temporary:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            with suppress(OSError):  # nothing is replaced, or the file system has no modes
                temporary.chmod(target.stat().st_mode & 0o777)


@contextmanager
def swapping(target: Path, suffix: str) -> Iterator[Path]:
    """As `replacing`, for a file that can be made again: it does not wait for the disk."""
    temporary = Path(f"{temporary_in(target.parent)}{suffix}")
    temporary.touch(exist_ok=False)  # unlike mkstemp, this honours the umask
    try:
        yield temporary
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_writable(path: Path) -> None:
    class Rehearsed(Exception):
        pass

    with suppress(Rehearsed), replacing(path):
        raise Rehearsed
