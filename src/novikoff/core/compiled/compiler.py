"""All that imports Numba: how loops are compiled and cached, and what their primitives become."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic, overload

from novikoff.core.budget import clock
from novikoff.core.compiled import notice, primitives

# Without reference counts, threads that share an array do not fight over its counter.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

_loops: set[Any] = set()  # ours, among all that the process compiles


def compile_cached(body: Callable[..., Any]) -> Any:
    try:
        dispatcher = numba.njit(cache=True, **OPTIONS)(body)
    except RuntimeError:  # no folder is writable
        dispatcher = numba.njit(**OPTIONS)(body)
    _loops.add(dispatcher)
    return dispatcher


def compile_inline(body: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, **OPTIONS)(body)


def type_of(dispatcher: Any) -> Any:
    return numba.typeof(dispatcher)


class _WhileCompiling(event.Listener):
    """Stops the clock and gives notice. Events nest, and Numba's lock keeps threads apart."""

    def __init__(self) -> None:
        self.pauses: list[AbstractContextManager[None]] = []

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if dispatcher in _loops:
            notice.give(will_be_cached=dispatcher.stats.cache_path is not None)
            pause = clock.paused()
            pause.__enter__()
            self.pauses.append(pause)

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in _loops and self.pauses:
            self.pauses.pop().__exit__(None, None, None)


def _teach(primitive: primitives.Primitive) -> None:
    options = {**OPTIONS, "fastmath": primitive.fastmath, "forceinline": True}

    @overload(primitive.python, jit_options=options, strict=False)
    def choose(*args: Any) -> Callable[..., Any]:
        return primitive.dense if isinstance(args[0], types.Array) else primitive.csr


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        pointer = builder.inttoptr(args[0], cgutils.voidptr_t)
        builder.call(function, [pointer, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(types.intp), emit


@intrinsic
def _float_bits(context: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(64))

    return types.uint64(types.float64), emit


@overload(primitives.prefetch, jit_options={**OPTIONS, "forceinline": True}, strict=False)
def _compiled_prefetch(address: Any) -> Callable[..., Any]:
    return lambda address: _prefetch(address)


@overload(primitives.float_bits, jit_options={**OPTIONS, "forceinline": True}, strict=False)
def _compiled_float_bits(value: Any) -> Callable[..., Any]:
    return lambda value: _float_bits(value)


for _primitive in primitives.ALL:
    _teach(_primitive)
event.register("numba:compile", _WhileCompiling())
