"""Fixed-length integer vectors for kernels. intrinsics.py defines the operations.

Arithmetic wraps in the lane's own type, and a scalar operand is copied to every lane. A
comparison gives a mask for `where`. Offsets count elements from an array's first, whatever its
shape, and nothing checks them. Numba can lose the type of a value that `:=` names.
"""

from importlib import import_module
from typing import Any

Lanes = Any  # annotates a vector in compiled code, whose operators only Numba knows


def __getattr__(name: str) -> Any:
    """Only the compiler looks operations up, so code that is cached does not start Numba."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module("eded.host.jit.intrinsics"), name)
