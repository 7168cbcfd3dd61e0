"""Compiling a function of native.py into an object file."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import cgutils, codegen

from eded.host.jit import inline, numba_type
from eded.host.jit.intrinsics import operation, view_of

_WORDS = types.CPointer(types.intp)


def compile_entry(function: Callable[..., None], kinds: tuple) -> Any:
    """A C function of one pointer, to a word for each argument: an integer or an array's `id`."""
    arguments = types.Tuple([numba_type(kind) for kind in kinds])
    body = inline(function)

    @operation
    def unpack(_: Any, words: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            found = []
            for place, kind in enumerate(arguments):
                word = builder.load(cgutils.gep(builder, values[0], place))
                if isinstance(kind, types.Array):
                    found.append(view_of(context, builder, word, kind))
                else:
                    found.append(context.cast(builder, word, types.intp, kind))
            return context.make_tuple(builder, arguments, found)

        return arguments(words), emit

    def entry(words: Any) -> None:
        body(*unpack(words))

    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    return numba.cfunc(types.void(_WORDS), **options)(entry)


def machine_code(entry: Any) -> bytes | None:
    """The entry's name, a zero and its object file. None if it calls into Numba or Python."""
    whole = llvm.parse_assembly(entry.inspect_llvm())
    for each in (*whole.functions, *whole.global_variables):
        if each.name != entry.native_name and not each.is_declaration:
            each.linkage = "internal"
    module = llvm.parse_assembly("")
    module.link_in(whole)  # takes only what the entry uses
    needed = [each for each in (*module.functions, *module.global_variables) if each.is_declaration]
    if not all(each.name.startswith("llvm.") for each in needed):
        return None
    return entry.native_name.encode() + b"\0" + _target_machine().emit_object(module)


def _target_machine() -> Any:
    """The processor that Numba compiles for, which its environment variables can limit."""
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=llvm.get_host_cpu_name() if name is None else name,
        features=codegen.get_host_cpu_features() if features is None else features,
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        jit=True,
    )
