"""Digests of all that decides a clip's features: its content, the settings and the code."""

import ast
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

import numpy as np

from eded.golden import config
from eded.host.video import Clip, Excerpt, Still
from eded.host.video.clips import files_of

_PACKAGES = {"eded.golden": Path(config.__file__).parent, "eded.host": Path(__file__).parents[1]}
_LIBRARIES = (
    *("av", "numba", "numpy", "pillow", "scipy", "onnx", "onnxruntime", "onnxruntime-gpu"),
    *("opencv-python", "opencv-python-headless"),
)
# Modules that extraction imports, but that only store things, report or share out work.
_BYSTANDERS = {
    f"eded.host.{name}"
    for name in (
        "archive",
        "features.cache",
        "model",
        "runtime.files",
        "runtime.threads",
        "video.writing",
    )
}
# Imported by a name that is put together. The other backends give the same bits as this one.
_UNSEEN = {"eded.host.backends": ["eded.host.backends.cpu"]}

_parsing = threading.Lock()  # or each thread would parse the same files

Stamp = tuple[Path, int, int, int, int]


def stamps(clip: Clip) -> list[Stamp]:
    """What changes whenever one of the clip's files is written or replaced."""
    found = [(path.absolute(), path.stat()) for path in files_of(clip)]
    return [(p, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in found]


def of_content(clip: Clip) -> bytes:
    """The same for a copy under another name."""
    pixels = clip.image if isinstance(clip, Still) else clip
    if isinstance(pixels, np.ndarray):
        digest = hashlib.sha256(repr((isinstance(clip, Still), pixels.shape)).encode())
        for part in pixels:
            digest.update(np.ascontiguousarray(part).data)
        return digest.digest()
    part = (clip.start, clip.end) if isinstance(clip, Excerpt) else isinstance(clip, Still)
    return hashlib.sha256(b"".join([repr(part).encode(), *map(_of_file, stamps(clip))])).digest()


@lru_cache(maxsize=64)  # a long video is read once for all its excerpts
def _of_file(stamp: Stamp) -> bytes:
    with stamp[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def of_recipe(recipe: object) -> bytes:
    """Of its settings, the code that it can reach, and the versions of the libraries."""
    modules = frozenset(["eded.host.video.frames", *_homes(recipe)])  # every recipe reads frames
    with _parsing:
        return repr(recipe).encode() + _of_code(modules) + _versions()


@cache
def of_installation() -> bytes:
    """Of the code for learning too, which a cluster's workers must share."""
    digest = hashlib.sha256(_versions())
    for folder in _PACKAGES.values():
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


@cache
def _versions() -> bytes:
    """From the metadata, so that no library is imported for it."""
    found = ((name, each) for name in _LIBRARIES for each in metadata.distributions(name=name))
    return " ".join(f"{name} {each.version}" for name, each in found).encode()


def _homes(value: object) -> Iterator[str]:
    """The modules that define a recipe and its settings."""
    yield from (kind.__module__ for kind in type(value).__mro__)
    if is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in fields(value))
    if isinstance(value, tuple):
        for part in value:
            yield from _homes(part)


@cache
def _of_code(modules: frozenset[str]) -> bytes:
    """Of these modules of eded and all that they import, directly or not."""
    digests: dict[str, bytes] = {}
    waiting = set(modules)
    while waiting:
        module = waiting.pop()
        if module not in digests and module not in _BYSTANDERS and (path := _source(module)):
            digests[module], imports = _parsed(path)
            waiting |= {*imports, *_UNSEEN.get(module, ())}
    return hashlib.sha256(repr(sorted(digests.items())).encode()).digest()


def _source(module: str) -> Path | None:
    """Not `find_spec`, which would import the packages above it."""
    parts = module.split(".")
    if (package := _PACKAGES.get(".".join(parts[:2]))) is None or not module.islower():
        return None
    path = package.joinpath(*parts[2:])
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)


@cache
def _parsed(path: Path) -> tuple[bytes, set[str]]:
    """A digest that ignores comments, docstrings and layout, and the names that may be imports."""
    imports: set[str] = set()

    def plain(node: object) -> object:
        match node:
            case list():
                return [plain(each) for each in node if not _is_docstring(each)]
            case ast.Name(id=name):
                return name
            case ast.Import(names=names):
                imports.update(each.name for each in names)
            case ast.ImportFrom(module=str(module), names=names):
                imports.update([module, *(f"{module}.{each.name}" for each in names)])
            case ast.Constant(value=str(text)) if text.startswith("eded."):  # for import_module
                imports.add(text)
        if isinstance(node, ast.AST):
            return type(node).__name__, *(plain(getattr(node, name)) for name in node._fields)
        return node

    return hashlib.sha256(repr(plain(ast.parse(path.read_bytes()))).encode()).digest(), imports


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
