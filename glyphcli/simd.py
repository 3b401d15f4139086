"""Three operations that kernels ask of the processor directly.

A row of classes is too short for LLVM to vectorise a loop over it well, and the rows that a text
needs lie too scattered for the processor to fetch them in time.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from glyphcli.compiled import INLINED

# Floats in a cache line. LLVM splits them over as many registers as the processor needs.
LANES = 16


def zero_rows(rows: int, columns: int, dtype: type = np.float32) -> np.ndarray:
    """A matrix that is padded to whole `LANES`, and begins on a cache line."""
    width = columns + -columns % LANES
    room: np.ndarray = np.zeros(rows * width + 64, dtype)
    first = -room.ctypes.data % 64 // room.itemsize
    return room[first : first + rows * width].reshape(rows, width)


class _Instruction:
    """A Python function, for which compiled kernels get the code that `emit` writes."""

    def __init__(self, emit: Callable[..., None], function: Callable[..., None]) -> None:
        self._emit, self._function = emit, function

    def __call__(self, *arguments: Any) -> None:
        self._function(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return self._compiled._numba_type_

    @functools.cached_property
    def _compiled(self) -> Any:
        import numba
        from numba.extending import intrinsic

        def emit(context: Any, builder: Any, signature: Any, packed: Any) -> None:
            pairs = zip(signature.args[0], numba.core.cgutils.unpack_tuple(builder, packed[0]), strict=True)
            opened = (
                context.make_array(kind)(context, builder, value) if isinstance(kind, numba.types.Array) else value
                for kind, value in pairs
            )
            self._emit(builder, *opened)

        emitted: Any = intrinsic(lambda _, arguments: (numba.void(arguments), emit))
        return numba.njit(lambda *arguments: emitted(arguments), **INLINED)


class _Lanes:
    """Writes code that takes rows `LANES` at a time. All rows are as wide as the one that it is given."""

    def __init__(self, builder: Any, row: Any) -> None:
        from llvmlite import ir
        from numba.core import cgutils

        self._builder, self._ir, self._count = builder, ir, functools.partial(cgutils.for_range, builder)
        self._floats, self._groups = (
            ir.VectorType(ir.FloatType(), LANES),
            builder.udiv(row.nitems, row.nitems.type(LANES)),
        )

    @contextmanager
    def each_group(self) -> Iterator[Any]:
        with self._count(self._groups) as loop:
            yield loop.index

    @contextmanager
    def each_feature(self, nodes: Any, values: Any, group: Any) -> Iterator[tuple[Any, Any]]:
        """Yields the place of this group in the node's row, and the value in every lane."""
        builder = self._builder
        with self._count(nodes.nitems) as loop:
            node, value = (builder.load(builder.gep(array.data, [loop.index])) for array in (nodes, values))
            spread = self._ir.Constant(self._floats, None)
            for lane in range(LANES):
                spread = builder.insert_element(spread, value, self._ir.IntType(32)(lane))
            yield builder.add(builder.mul(builder.zext(node, group.type), self._groups), group), spread

    def load(self, array: Any, place: Any) -> Any:
        loaded = self._builder.load(self._address(array, place), align=1)
        return loaded if loaded.type == self._floats else self._builder.sitofp(loaded, self._floats)

    def store(self, floats: Any, array: Any, place: Any) -> None:
        self._builder.store(floats, self._address(array, place), align=1)

    def _address(self, array: Any, place: Any) -> Any:
        vector = self._ir.VectorType(array.data.type.pointee, LANES)
        return self._builder.gep(self._builder.bitcast(array.data, vector.as_pointer()), [place])


def _emit_add_rows(builder: Any, out: Any, matrix: Any, nodes: Any, values: Any, squared: Any) -> None:
    from numba.core import cgutils

    lanes = _Lanes(builder, out)
    with lanes.each_group() as group:
        total = cgutils.alloca_once_value(builder, lanes.load(out, group))  # which becomes registers
        with lanes.each_feature(nodes, values, group) as (place, value):
            factor = builder.select(squared, builder.fmul(value, value), value)
            builder.store(builder.fadd(builder.load(total), builder.fmul(factor, lanes.load(matrix, place))), total)
        lanes.store(builder.load(total), out, group)


def _emit_add_to_rows(builder: Any, matrix: Any, nodes: Any, values: Any, steps: Any, scales: Any) -> None:
    lanes = _Lanes(builder, steps)
    with lanes.each_group() as group:
        step = lanes.load(steps, group)
        with lanes.each_feature(nodes, values, group) as (place, value):
            change = builder.fmul(builder.fmul(value, step), lanes.load(scales, place))
            lanes.store(builder.fadd(lanes.load(matrix, place), change), matrix, place)


def _emit_prefetch(builder: Any, array: Any, row: Any) -> None:
    from llvmlite import ir
    from numba.core import cgutils

    number, stride = ir.IntType(32), builder.extract_value(array.strides, 0)
    offset = builder.mul(builder.zext(row, stride.type), stride)
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    # For reading, into every cache, as data.
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(number, (0, 3, 1))]
    )


@functools.partial(_Instruction, _emit_add_rows)
def add_rows(out: np.ndarray, matrix: np.ndarray, nodes: np.ndarray, values: np.ndarray, squared: bool) -> None:
    """`matrix` is from `zero_rows`, as float32 or int16. `out` and `values` are float32."""
    out += (values * values if squared else values) @ matrix[nodes]


@functools.partial(_Instruction, _emit_add_to_rows)
def add_to_rows(
    matrix: np.ndarray, nodes: np.ndarray, values: np.ndarray, steps: np.ndarray, scales: np.ndarray
) -> None:
    """`matrix` and `scales` are from `zero_rows`, and no node comes twice."""
    matrix[nodes] += np.outer(values, steps) * scales[nodes]


@functools.partial(_Instruction, _emit_prefetch)
def prefetch(array: np.ndarray, row: int | np.integer) -> None:
    """Start loading the first cache line of `array[row]`. The interpreter is too slow to need it."""
