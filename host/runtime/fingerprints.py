"""Digests of the settings, code and libraries that decide what is extracted or learned."""

import ast
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from eded.golden import config

_PACKAGES = {"eded.golden": Path(config.__file__).parent, "eded.host": Path(__file__).parents[1]}
_LIBRARIES = (
    *("av", "numba", "numpy", "pillow", "scipy", "onnx", "onnxruntime", "onnxruntime-gpu"),
    *("opencv-python", "opencv-python-headless"),
)
# Modules that extraction imports, but that only store things.
_IGNORED = {f"eded.host.{name}" for name in ("archive", "model", "runtime.files", "video.writing")}
# Imported by a name that is put together. The other backends give the same bits as this one.
_DYNAMIC_IMPORTS = {"eded.host.backends": ["eded.host.backends.cpu"]}

_parsing = threading.Lock()  # or each thread would parse the same files


def of_extractor(extractor: object) -> bytes:
    """Of its settings, the code that it can reach, and the versions of the libraries."""
    modules = frozenset(["eded.host.video.frames", *_homes(extractor)])  # all read frames
    with _parsing:
        return repr(extractor).encode() + _of_code(modules) + _versions()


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
    """The modules that define an extractor and its settings."""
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
        if module not in digests and module not in _IGNORED and (path := _source(module)):
            digests[module], imports = _parsed(path)
            waiting |= {*imports, *_DYNAMIC_IMPORTS.get(module, ())}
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
