"""Kernels that are cached as bare machine code, which loads in milliseconds and needs no Numba.

In return they cannot allocate, raise or return anything, and take only arrays and integers.

An object file is named for its processor and replaced in one step, so machines and commands can
share a cache. It carries a digest of itself and its source, so one that is stale or damaged is
compiled again. If no folder can be written, each command compiles.
"""

import ctypes
import hashlib
import inspect
import math
import os
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from eded.folders import cache_folder
from eded.host.jit import SHARED_CODE, Array
from eded.host.runtime.files import swapping
from eded.host.runtime.garbage import not_collecting
from eded.host.runtime.threads import thread_count

BRIEF_PIXELS = 1 << 17  # fewer are done in less time than it takes to wake another thread

_ENTRY = "entry"
_DIGEST_BYTES = 32
_CONTIGUOUS, _WRITEABLE = 0x1, 0x400  # NumPy's flags
_BYTE = np.dtype(np.uint8)
_kept: list[object] = []  # machine code lasts only as long as its owner


class Native:
    """A loaded kernel. Its arguments are checked as Numba would, since the code trusts them."""

    def __init__(self, address: int, kinds: Sequence[Any]) -> None:
        self._releasing = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(address)
        self._holding = ctypes.PYFUNCTYPE(None, ctypes.c_char_p)(address)
        self._pack = struct.Struct(f"{len(kinds)}n").pack
        self._wanted = [
            (np.dtype(kind.dtype), kind.dimensions, _CONTIGUOUS | _WRITEABLE * kind.written)
            if isinstance(kind, Array)
            else None
            for kind in kinds
        ]
        self._given: tuple = ()
        self._words: list[int] = []

    def __call__(self, *arguments: Any, brief: bool = False) -> None:
        """Other threads run meanwhile, unless the call is too `brief` to repay waking them."""
        (self._holding if brief else self._releasing)(self._pack(*self._checked(arguments)))

    def unchecked(self, brief: bool, *words: int) -> None:
        """For a caller that has just made the arrays itself, and gives the `id` of each."""
        (self._holding if brief else self._releasing)(self._pack(*words))

    def given(self, *arguments: Any) -> "Native":
        """As `functools.partial`, but these arguments are checked only once."""
        bound = Native.__new__(Native)
        vars(bound).update(
            vars(self),
            _words=self._checked(arguments),
            _wanted=self._wanted[len(arguments) :],
            _given=self._given + arguments,  # keeps them alive
        )
        return bound

    def ready(self, *arguments: Any, brief: bool = False) -> Callable[[], None]:
        """One call, to be made many times. Making it then costs a tenth of a microsecond."""
        words = self._pack(*self._checked(arguments))
        call = partial(self._holding if brief else self._releasing, words)
        vars(call)["arrays"] = self._given, arguments  # keeps them alive
        return call

    def of_one_picture(self, shape: tuple[int, ...]) -> Callable[[np.ndarray], None]:
        """As `ready`, for a kernel that lacks only its `handles`, to be given a frame at a time."""
        handle = np.zeros(1, np.intp)
        call, slot = self.ready(handle, brief=math.prod(shape) < BRIEF_PIXELS), handle.data

        def run(picture: np.ndarray) -> None:
            if picture.shape != shape or picture.dtype != _BYTE:
                raise _misfit(picture, shape)
            if picture.strides[1] != 1 or type(picture) is not np.ndarray:
                picture = np.array(picture, order="C")
            slot[0] = id(picture)
            call()

        return run

    def _checked(self, arguments: tuple) -> list[int]:
        words = self._words.copy()
        for value, wanted in zip(arguments, self._wanted[: len(arguments)], strict=True):
            if wanted:
                dtype, dimensions, flags = wanted
                if not (
                    isinstance(value, np.ndarray)
                    and value.dtype == dtype
                    and value.ndim == dimensions
                    and value.flags.num & flags == flags
                ):
                    raise TypeError(
                        f"argument {len(words)} must be a C-contiguous array of {dtype} in "
                        f"{dimensions} dimensions, and writable if it is written"
                    )
                value = id(value)
            words.append(value)
        return words


def native(*kinds: Any, meanwhile: Sequence[str] = ()) -> Callable[[Callable[..., None]], Native]:
    """As `kernel`, for the plainer kind.

    If the function has to be compiled, a second core compiles the modules `meanwhile`.
    """
    return lambda function: Native(_address(function, kinds, meanwhile), kinds)


def handles(pictures: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Separate pictures as one argument, for `vectors.picture`. Hold them until the call ends.

    Their rows may lie apart, but the pixels of a row may not.
    """
    for picture in pictures:
        if picture.shape != shape or picture.dtype != _BYTE or not isinstance(picture, np.ndarray):
            raise _misfit(picture, shape)
        if picture.strides[1] != 1:
            raise ValueError("a frame's rows must be contiguous")
    return np.array(list(map(id, pictures)), np.intp)


def _misfit(picture: np.ndarray, shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"frames must be uint8 and of one size, {shape}, not {picture.dtype} {picture.shape}"
    )


def _address(function: Callable[..., None], kinds: tuple, meanwhile: Sequence[str]) -> int:
    """Of the function's code: from a cache if one holds it whole and up to date, or else new."""
    source = Path(inspect.getfile(function))
    whose = hashlib.sha256(os.fsencode(source) + _machine()).hexdigest()[:16]
    name = f"{source.stem}.{function.__name__}.{whose}.code"
    made_of = hashlib.sha256(SHARED_CODE + source.read_bytes() + os.fsencode(name)).digest()
    paths = [folder / name for folder in _folders(source)]
    for path in paths:
        with suppress(OSError):
            stored = path.read_bytes()
            if stored == _sealed(made_of, stored[_DIGEST_BYTES:]):
                return _link(stored[_DIGEST_BYTES:])

    _announce()
    with _importing_elsewhere(meanwhile), not_collecting():
        from eded.host.jit.emitting import machine_code

        code, stands_alone = machine_code(function, kinds, _ENTRY)
    for path in paths if stands_alone else ():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with swapping(path, ".code") as temporary:
                temporary.write_bytes(_sealed(made_of, code))
            break
    return _link(code)


@cache
def _announce() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling for this processor, only this once...", file=sys.stderr)


@contextmanager
def _importing_elsewhere(modules: Sequence[str]) -> Iterator[None]:
    """Another Python fills the cache, as Numba compiles on one thread. It does no harm to fail."""
    import subprocess  # slow to import

    with ExitStack() as waiting:
        is_python = Path(sys.executable or "").name.startswith("python")  # not a host program
        if modules and is_python and thread_count(None) > 1:
            script = f"import sys; sys.path[:] = sys.argv[1:]; import {', '.join(modules)}"
            command = [sys.executable, "-c", script, *map(str, sys.path)]
            silent: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            with suppress(OSError):
                waiting.enter_context(subprocess.Popen(command, **silent))
        yield


def _folders(source: Path) -> list[Path]:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return [Path(chosen) if chosen else source.parent / "__pycache__", cache_folder() / "kernels"]


def _sealed(made_of: bytes, code: bytes) -> bytes:
    return hashlib.sha256(made_of + code).digest() + code


@cache
def _machine() -> bytes:
    """All that decides which code suits this process. Several machines may share a cache."""
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # not every system tells
        processor.append(llvm.get_host_cpu_features().flatten())
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith(("NUMBA_CPU_", "NUMBA_ENABLE_AVX", "NUMBA_OPT"))
    )
    versions = llvmlite.__version__, np.__version__, sys.version
    return ascii((processor, settings, versions)).encode()


def _link(code: bytes) -> int:
    """The address of an object file's entry."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _kept.append((engine, code))
    return engine.get_function_address(_ENTRY)
