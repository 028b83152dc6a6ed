"""All that imports Numba: how loops are compiled and cached, and what their primitives become."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic, models, overload, register_model

from novikoff.core.budget import clock
from novikoff.core.compiled import lanes, notice, primitives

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


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        width = 8 * lanes.LANE_BYTES // kind.dtype.bitwidth
        super().__init__(manager, kind, ir.VectorType(number, width))


def _lanes_pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


@intrinsic
def _load_lanes(context: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_lanes_pointer(context, builder, values, args[0]), align=1)

    return _Lanes(values.dtype)(values), emit


@intrinsic
def _store_lanes(context: Any, sums: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[0], _lanes_pointer(context, builder, values, args[1]), align=1)
        return context.get_dummy_value()

    return types.void(sums, values), emit


@intrinsic
def _add_to_lanes(context: Any, sums: Any, factor: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = args[0].type(None)
        for lane in range(factors.type.count):
            factors = builder.insert_element(factors, args[1], ir.IntType(32)(lane))
        loaded = builder.load(_lanes_pointer(context, builder, values, args[2]), align=1)
        return builder.fadd(args[0], builder.fmul(factors, loaded))

    return sums(sums, sums.dtype, values), emit


def _stands_for(python: Callable[..., Any], compiled: Callable[..., Any]) -> None:
    options = {**OPTIONS, "forceinline": True}
    overload(python, jit_options=options, strict=False)(lambda *args: compiled)


_stands_for(primitives.prefetch, lambda address: _prefetch(address))
_stands_for(primitives.float_bits, lambda value: _float_bits(value))
_stands_for(lanes.load_lanes, lambda values: _load_lanes(values))
_stands_for(lanes.store_lanes, lambda sums, values: _store_lanes(sums, values))
_stands_for(lanes.add_to_lanes, lambda sums, factor, values: _add_to_lanes(sums, factor, values))
for _primitive in primitives.ALL:
    _teach(_primitive)
event.register("numba:compile", _WhileCompiling())
