"""Two operations that kernels ask of the processor directly.

A row of classes is too short for LLVM to vectorise a loop over it well, and the rows that a text
needs lie too scattered for the processor to fetch them in time.
"""

import functools
import math
from collections.abc import Callable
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


def _emit_add_product(builder: Any, out: Any, scale: Any, *factors: Any) -> None:
    from llvmlite import ir
    from numba.core import cgutils

    floats = ir.VectorType(ir.FloatType(), LANES)
    product = ir.Constant(floats, None)
    for lane in range(LANES):
        product = builder.insert_element(product, scale, ir.IntType(32)(lane))

    def lanes_of(array: Any, group: Any) -> Any:
        vector = ir.VectorType(array.data.type.pointee, LANES)
        return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [group])

    with cgutils.for_range(builder, builder.udiv(out.nitems, out.nitems.type(LANES))) as loop:
        for factor in factors:
            loaded = builder.load(lanes_of(factor, loop.index), align=1)
            product = builder.fmul(product, loaded if loaded.type == floats else builder.sitofp(loaded, floats))
        place = lanes_of(out, loop.index)
        builder.store(builder.fadd(builder.load(place, align=1), product), place, align=1)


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


@functools.partial(_Instruction, _emit_add_product)
def add_product(out: np.ndarray, scale: np.float32, *factors: np.ndarray) -> None:
    """`out` is float32, `factors` are float32 or int16, and all are rows of whole `LANES`."""
    out += math.prod(factors, start=np.asarray(scale))


@functools.partial(_Instruction, _emit_prefetch)
def prefetch(array: np.ndarray, row: int) -> None:
    """Start loading the first cache line of `array[row]`. The interpreter is too slow to need it."""
