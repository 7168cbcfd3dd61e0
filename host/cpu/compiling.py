"""How this package's functions are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from eded.golden import config

# Numba looks only at a function's own file to see if its cache is stale, yet it compiles in
# constants and helpers from others. A checksum of them all goes into each cache file's name.
_SOURCES = [Path(config.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(
    *arguments: numba.types.Type, any_order: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """A function for Python to call. Its types are fixed, so no input can compile it again.

    `any_order` lets floating-point sums be regrouped and fused, as vector instructions need.
    """

    def compile_now(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_CHECKSUM:08x}"
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
        if any_order:
            options["fastmath"] = {"reassoc", "contract", "nsz"}
        try:
            return numba.njit(arguments, cache=True, **options)(function)
        except (OSError, RuntimeError):  # there is nowhere to write a cache
            return numba.njit(arguments, **options)(function)

    return compile_now


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel. It cannot allocate, which spares it from counting references."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)


def reads(dtype: numba.types.Type, dimensions: int) -> numba.types.Array:
    """The type of a C-contiguous argument that may be read-only."""
    return numba.types.Array(dtype, dimensions, "C", readonly=True)


def writes(dtype: numba.types.Type, dimensions: int) -> numba.types.Array:
    return numba.types.Array(dtype, dimensions, "C")
