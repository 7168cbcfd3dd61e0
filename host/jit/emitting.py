"""Compiling a function of native.py into an object file."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.core.compiler_lock import global_compiler_lock

from eded.host.jit import numba_type
from eded.host.jit.intrinsics import view_of
from eded.host.jit.parts import part


@global_compiler_lock
def machine_code(function: Callable[..., None], kinds: tuple, entry: str) -> tuple[bytes, bool]:
    """An object file, and whether it runs without Numba and so can be kept.

    Its `entry` is a C function of one pointer, to a word for each argument: an integer or an
    array's `id`.
    """
    arguments, compiler = tuple(map(numba_type, kinds)), part(function)
    compiler.compile(arguments)
    body = compiler.overloads[arguments]
    module = llvm.parse_assembly(str(_entry(body, entry)))
    module.link_in(body.library._get_module_for_linking())
    for each in (*module.functions, *module.global_variables):
        if each.name != entry and not each.is_declaration:
            each.linkage = "internal"

    machine = _target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization, tuning.loop_interleaving = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    needed = [each for each in (*module.functions, *module.global_variables) if each.is_declaration]
    return machine.emit_object(module), all(each.name.startswith("llvm.") for each in needed)


def _entry(body: Any, name: str) -> ir.Module:
    context = body.target_context
    module, word = context.create_module(name), context.get_value_type(types.intp)
    entry = ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer()]), name)
    builder, values = ir.IRBuilder(entry.append_basic_block()), []
    for place, kind in enumerate(body.signature.args):
        given = builder.load(cgutils.gep(builder, entry.args[0], place))
        if isinstance(kind, types.Array):
            values.append(view_of(context, builder, given, kind))
        else:
            values.append(builder.trunc(given, context.get_value_type(kind)))
    context.call_internal_no_propagate(builder, body.fndesc, body.signature, values)
    builder.ret_void()
    return module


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
