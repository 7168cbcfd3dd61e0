"""How this package's functions are compiled and cached. Numba is imported only when it is needed.

A `kernel` may use all of Numba. native.py has a plainer kind, which runs without it once cached.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eded.golden import config, light, motion

# Numba looks only at a function's own file to see if its cache is stale, yet it compiles in
# constants and helpers from others. A digest of them all is part of what a cache is known by.
_SOURCES = [Path(str(module.__file__)) for module in (config, light, motion)]
_SOURCES += sorted(Path(__file__).parent.glob("*.py"))
_SOURCES += sorted(Path(__file__).parents[1].glob("cpu/*.py"))
SHARED_CODE = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).digest()


class Array(NamedTuple):
    """The type of a C-contiguous argument. `dtype` is NumPy's or Numba's."""

    dtype: Any
    dimensions: int
    written: bool


def reads(dtype: Any, dimensions: int) -> Array:
    return Array(dtype, dimensions, written=False)


def writes(dtype: Any, dimensions: int) -> Array:
    return Array(dtype, dimensions, written=True)


def numba_type(kind: Any) -> Any:
    import numba

    if isinstance(kind, Array):
        element = numba_type(kind.dtype)
        return numba.types.Array(element, kind.dimensions, "C", readonly=not kind.written)
    return kind if isinstance(kind, numba.types.Type) else numba.from_dtype(np.dtype(kind))


def kernel(*arguments: Any, any_order: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """A function for Python to call. Its types are fixed, so no input can compile it again.

    `any_order` lets floating-point sums be regrouped and fused, as vector instructions need.
    """
    import numba

    signature = tuple(map(numba_type, arguments))
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    if any_order:
        options["fastmath"] = {"reassoc", "contract", "nsz"}

    def compile_now(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{SHARED_CODE[:4].hex()}"
        try:
            return numba.njit(signature, cache=True, **options)(function)
        except numba.NumbaError:
            raise
        except Exception:  # the cache cannot be written, or its pickles are damaged
            with suppress(OSError, RuntimeError):
                numba.njit(cache=True)(function).recompile()  # empties it for the next command
            return numba.njit(signature, **options)(function)

    return compile_now


class _Inline:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _compiled(self) -> Any:
        from eded.host.jit.parts import part

        return part(self._function)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets an object that it does not know."""
        return self._compiled._numba_type_


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel. It cannot allocate, which spares it from counting references."""
    return _Inline(function)
