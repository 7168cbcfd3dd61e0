"""Compiles a design and its C++ harness into a library, once."""

import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import metadata, resources
from pathlib import Path

from amaranth.lib import wiring
from filelock import FileLock

from eded.errors import EdedError
from eded.folders import cache_folder, temporary_in
from eded.sim.cxx import convert

_FLAGS = ["-std=c++17", "-O2", "-fno-tree-vectorize", "-shared", "-fPIC", "-fvisibility=hidden"]
_SOURCES = ("eded.golden", "eded.hdl", "eded.sim")


def load_cached(name: str, design: Callable[[], wiring.Component], harness: Path) -> ctypes.CDLL:
    """The library for the design that `name` fully describes. It is built only if it is new."""
    sources = [path for package in _SOURCES for path in _files(Path(str(resources.files(package))))]
    return _load(_fingerprint(name, sources), lambda: convert(design()), harness)


def load_exact(design: wiring.Component, harness: Path) -> ctypes.CDLL:
    """As `load_cached`, for any design: it is elaborated each time, and known by its own text."""
    text = convert(design)
    sources = [Path(__file__), harness, *sorted(harness.parent.glob("*.h"))]
    return _load(_fingerprint(text, sources), lambda: text, harness)


def _load(fingerprint: str, design: Callable[[], str], harness: Path) -> ctypes.CDLL:
    library = cache_folder() / f"sim-{fingerprint}.so"
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        if not _is_whole(library):
            with FileLock(library.with_suffix(".lock")):
                if not _is_whole(library):
                    find_compiler()  # if there is none, say so before the long work
                    print("Compiling the simulator, once for this build...", file=sys.stderr)
                    build(design(), harness, library)
                    library.with_suffix(".sha256").write_bytes(_digest(library))
        return ctypes.CDLL(str(library))
    except OSError as error:
        raise EdedError(
            f"{library}: cannot use the simulator cache ({error.strerror or error}); "
            "delete it, or set EDED_CACHE to a writable folder"
        ) from error


def _is_whole(library: Path) -> bool:
    """Loading one that is damaged would crash the process."""
    try:
        return library.with_suffix(".sha256").read_bytes() == _digest(library)
    except FileNotFoundError:
        return False


def _digest(library: Path) -> bytes:
    return hashlib.sha256(library.read_bytes()).digest()


def build(source: str, harness: Path, library: Path) -> None:
    """Compile a harness that includes a design's source as "design.cc"."""
    prefix = temporary_in(library.parent).name
    with tempfile.TemporaryDirectory(prefix=prefix, dir=library.parent) as folder:
        Path(folder, "design.cc").write_text(source, encoding="utf-8")
        built = Path(folder, library.name)
        _run([*find_compiler(), *_FLAGS, f"-I{folder}", str(harness), "-o", str(built)])
        built.replace(library)


def find_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(command[0]):
        raise EdedError(
            f"{command[0]}: not found; the simulator needs a C++ compiler (Debian: apt install g++)"
        )
    return command


def _run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        lines = done.stderr.strip().splitlines() or ["no message"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise EdedError(f"{command[0]}: failed to build the simulator ({cause})")


def _files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".cc")]


def _fingerprint(name: str, sources: list[Path]) -> str:
    version = metadata.version("amaranth")
    digest = hashlib.sha256(repr((name, version, platform.machine())).encode())
    for path in sources:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]
