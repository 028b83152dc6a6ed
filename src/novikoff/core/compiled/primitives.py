"""The row operations that every compiled loop is written over, for dense and CSR data alike.

Inside such a loop, X is a 2-D array or a CSR triple (data, indices, indptr): see `operand`.
The bodies here are what `compiler` compiles; a loop that runs as Python calls `python_primitives`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from novikoff.core.compiled import python_primitives as python
from novikoff.core.types import Array, Matrix

Operand: TypeAlias = Any  # a 2-D array or a CSR triple; which one is settled at compile time
Index: TypeAlias = Any  # signed for dense rows and unsigned for CSR ones
F = TypeVar("F", bound=Callable[..., object])

# Any order of summation, and fused multiply-add. Never "nnan" or "ninf": overflow must show.
ANY_ORDER = {"reassoc", "contract"}
SHORT_ROW = 32  # cells; up to here a sum from left to right is about as fast as any
LOOKAHEAD = 6  # rows are requested from memory so many steps before their turn
FAR_AHEAD = 24  # and their labels and their places so many
HEAD_BYTES = 1024  # of a row to request at once; a longer burst stalls the core


def frozen(array: Array) -> Array:
    """A read-only view, so that writable and read-only input share one compiled loop."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def operand(X: Matrix) -> Operand:
    """X as loops take it. Unsigned indices spare a test for negative ones at each access."""
    if isinstance(X, np.ndarray):
        return frozen(X)
    indices = X.indices.view(f"u{X.indices.itemsize}")
    return frozen(X.data), frozen(indices), frozen(X.indptr.view(f"u{X.indptr.itemsize}"))


class Primitive(NamedTuple):
    """One name for three bodies. The type of the first argument chooses a compiled one."""

    python: Callable[..., object]
    dense: Callable[..., object]
    csr: Callable[..., object]
    fastmath: set[str] | bool


ALL: list[Primitive] = []


def _primitive(name: Any, dense: F, csr: F, fastmath: set[str] | bool = False) -> F:
    ALL.append(Primitive(name, dense, csr, fastmath))
    return cast(F, name)


def _dense_span(X: Operand, i: int) -> tuple[Index, Index]:
    return 0, X.shape[1]


def _csr_span(X: Operand, i: int) -> tuple[Index, Index]:
    _, _, indptr = X
    return np.uint64(indptr[i]), np.uint64(indptr[i + 1])


def _dense_entry(X: Operand, i: int, k: int) -> tuple[int, float]:
    return k, X[i, k]


def _csr_entry(X: Operand, i: int, k: int) -> tuple[int, float]:
    data, indices, _ = X
    return indices[k], data[k]


span = _primitive(python.span, _dense_span, _csr_span)  # the range of k over row i
entry = _primitive(python.entry, _dense_entry, _csr_entry)  # (column, value)


def _dot(X: Operand, i: int, w: Array, coming: int = 0) -> float:
    total: float = w.dtype.type(0)
    start, stop = span(X, i)
    for k in range(start, stop):
        j, value = entry(X, i, k)
        total += value * w[j]
    return total


def _csr_dot(X: Operand, i: int, w: Array, coming: int = 0) -> float:
    """Four scalar sums, which beat the vector gathers that the compiler would choose.

    It asks for the coming row a little at a time, since a burst of requests is partly dropped.
    """
    data, indices, indptr = X
    values = np.intp(data.ctypes.data) + np.intp(indptr[coming]) * data.itemsize
    columns = np.intp(indices.ctypes.data) + np.intp(indptr[coming]) * indices.itemsize
    k, stop = span(X, i)
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    a = b = c = d = w.dtype.type(0)
    while k + four <= stop:
        prefetch(values)
        prefetch(columns)
        values += 5 * data.itemsize
        columns += 5 * indices.itemsize
        a += data[k] * w[indices[k]]
        b += data[k + one] * w[indices[k + one]]
        c += data[k + two] * w[indices[k + two]]
        d += data[k + three] * w[indices[k + three]]
        k += four
    while k < stop:
        a += data[k] * w[indices[k]]
        k += one
    total: float = (a + b) + (c + d)
    return total


def _serial_dot(X: Operand, i: int, w: Array) -> float:
    total = 0.0
    start, stop = span(X, i)
    for k in range(start, stop):
        j, value = entry(X, i, k)
        total += value * w[j]
    return total


def _axpy(X: Operand, i: int, step: float, w: Array) -> None:
    factor = w.dtype.type(step)
    start, stop = span(X, i)
    for k in range(start, stop):
        j, value = entry(X, i, k)
        w[j] += value * factor


def _absolute_sum(X: Operand, i: int) -> float:
    total = 0.0
    start, stop = span(X, i)
    for k in range(start, stop):
        total += abs(entry(X, i, k)[1])
    return total


def _steady_dot(X: Operand, i: int, w: Array) -> float:
    start, stop = span(X, i)
    return serial_dot(X, i, w) if stop - start <= SHORT_ROW else dot(X, i, w)


def _serial_squared_norm(X: Operand, i: int) -> float:
    total = 0.0
    start, stop = span(X, i)
    for k in range(start, stop):
        value = np.float64(entry(X, i, k)[1])
        total += value * value
    return total


def _squared_norm(X: Operand, i: int) -> float:
    start, stop = span(X, i)
    if stop - start <= SHORT_ROW:
        return serial_squared_norm(X, i)
    total = 0.0
    for k in range(start, stop):
        value = np.float64(entry(X, i, k)[1])
        total += value * value
    return total


def _serial_vector_dot(u: Array, v: Array) -> float:
    total = 0.0
    for j in range(len(u)):
        total += u[j] * v[j]
    return total


def _vector_dot(u: Array, v: Array) -> float:
    if len(u) <= SHORT_ROW:
        return serial_vector_dot(u, v)
    total = 0.0
    for j in range(len(u)):
        total += u[j] * v[j]
    return total


def _squared_distance(u: Array, v: Array) -> float:
    total = 0.0
    for j in range(len(u)):
        total += (u[j] - v[j]) ** 2
    return total


axpy = _primitive(python.axpy, _axpy, _axpy)  # w += step·x, never fused

# Vector instructions; the last bits depend on the CPU.
dot = _primitive(python.dot, _dot, _csr_dot, ANY_ORDER)
absolute_sum = _primitive(python.absolute_sum, _absolute_sum, _absolute_sum, ANY_ORDER)
squared_distance = _primitive(
    python.squared_distance, _squared_distance, _squared_distance, ANY_ORDER
)

# Left to right; the same bits everywhere.
serial_dot = _primitive(python.serial_dot, _serial_dot, _serial_dot)
serial_vector_dot = _primitive(python.serial_vector_dot, _serial_vector_dot, _serial_vector_dot)
serial_squared_norm = _primitive(
    python.serial_squared_norm, _serial_squared_norm, _serial_squared_norm
)

# Left to right on a short row, where Python must give the same bits, and else as vectors.
steady_dot = _primitive(python.steady_dot, _steady_dot, _steady_dot)
vector_dot = _primitive(python.vector_dot, _vector_dot, _vector_dot, ANY_ORDER)
squared_norm = _primitive(python.squared_norm, _squared_norm, _squared_norm, ANY_ORDER)


def prefetch(address: Any) -> None:
    """When compiled, ask for the cache line at an address. It cannot fault."""


def _dense_prefetch(X: Operand, i: int) -> None:
    first = np.intp(X.ctypes.data) + i * X.strides[0]
    for offset in range(0, min(X.strides[0], HEAD_BYTES) + 63, 64):
        prefetch(first + offset)


def _dense_prefetch_tail(X: Operand, i: int, part: int, parts: int) -> None:
    if X.strides[0] > HEAD_BYTES and parts > 1:
        size = min((X.strides[0] - HEAD_BYTES) // parts + 1, HEAD_BYTES)
        first = np.intp(X.ctypes.data) + i * X.strides[0] + HEAD_BYTES + part * size
        for offset in range(0, size, 64):
            prefetch(first + offset)


def _csr_prefetch_tail(X: Operand, i: int, part: int, parts: int) -> None:
    pass


def _csr_prefetch_beside_dot(X: Operand, i: int) -> None:
    data, indices, indptr = X
    prefetch(np.intp(data.ctypes.data) + np.intp(indptr[i]) * data.itemsize)
    prefetch(np.intp(indices.ctypes.data) + np.intp(indptr[i]) * indices.itemsize)


def _csr_prefetch(X: Operand, i: int) -> None:
    data, indices, indptr = X
    start = np.intp(indptr[i])
    length = min(np.intp(indptr[i + 1] - indptr[i]), 256)
    for offset in range(0, length * data.itemsize + 63, 64):
        prefetch(np.intp(data.ctypes.data) + start * data.itemsize + offset)
    for offset in range(0, length * indices.itemsize + 63, 64):
        prefetch(np.intp(indices.ctypes.data) + start * indices.itemsize + offset)


def _dense_prefetch_span(X: Operand, i: int) -> None:
    pass


def _csr_prefetch_span(X: Operand, i: int) -> None:
    _, _, indptr = X
    prefetch(np.intp(indptr.ctypes.data) + i * indptr.itemsize)


prefetch_row = _primitive(python.prefetch_row, _dense_prefetch, _csr_prefetch)
# What `dot` does not ask for itself, when it is told which row is coming.
prefetch_beside_dot = _primitive(
    python.prefetch_beside_dot, _dense_prefetch, _csr_prefetch_beside_dot
)
# A part of a long row's rest.
prefetch_tail = _primitive(python.prefetch_tail, _dense_prefetch_tail, _csr_prefetch_tail)
# What `prefetch_row` reads.
prefetch_span = _primitive(python.prefetch_span, _dense_prefetch_span, _csr_prefetch_span)


def float_bits(value: Any) -> Any:
    return np.float64(value).view(np.uint64)
