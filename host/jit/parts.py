"""Numba's compiler, stopped short of LLVM, for functions that only other compiled code calls.

Numba would optimise each such part and turn it into machine code, and then do both again in every
caller. For a kernel of many parts, that is half of the time that it takes to compile.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary

# They serve array expressions and comprehensions, which a part cannot have as it cannot allocate.
_IDLE_PASSES = ("nopython_rewrites", "inline_closure_likes")


class _Unoptimised(JITCodeLibrary):
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # it would write into machine code

    def _optimize_functions(self, ll_module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _PartCompiler(compiler.Compiler):
    def __init__(self, typingctx: Any, targetctx: Any, _: Any, *more: Any) -> None:
        super().__init__(typingctx, targetctx, _Unoptimised(targetctx.codegen(), "part"), *more)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in _IDLE_PASSES]
        return [pipeline]


def part(function: Callable[..., Any]) -> Any:
    bare: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    jit = numba.njit(forceinline=True, error_model="numpy", pipeline_class=_PartCompiler, **bare)
    return jit(function)
