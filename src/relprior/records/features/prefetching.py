"""Asking memory early for rows that a kernel is about to read, so that the waits overlap.

These are hints, which change no result. So a kernel that was cached before an edit here is sound.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from relprior.records.features.vectors import Rows
from relprior.training.engine.compilation import inlined

_ENTRIES_IN_LINE = 16
_MOST_LINES = 6
"""After these, the processor sees for itself that a row is being read."""


@inlined
def prefetch_row(rows: Rows, row: int) -> None:
    """Start to load a row's entries."""
    first = rows.starts[row]
    end = min(rows.starts[row + 1] + _ENTRIES_IN_LINE - 1, first + _MOST_LINES * _ENTRIES_IN_LINE)
    for entry in range(first, end, _ENTRIES_IN_LINE):
        _prefetch(rows.columns, entry)
        _prefetch(rows.weights, entry)


@intrinsic
def _prefetch(_typing: Any, array: Any, place: Any) -> Any:
    """Start to load `array[place]`. A place past the end does no harm."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, to_read, to_keep, as_data])
        return context.get_dummy_value()

    return types.none(array, place), emit
