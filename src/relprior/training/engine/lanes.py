"""A vector of 16 floats as a Numba type, so that a kernel reads like scalar arithmetic.

Numba vectorises long loops by itself, but a layer of 30 units is all loop set-up and remainder.
These are LLVM's generic vectors: they assume no instruction set, and become one, two or four
registers, whatever the processor has. A scalar operand is spread over all the lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16


class Lanes(types.Type):
    """The type of LANES floats of one width."""

    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """Read LANES neighbours, starting at array[index]. Nothing checks the bounds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature.args, values), align=4)

    return Lanes(array.dtype)(array, index), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write LANES neighbours, starting at array[index]. Nothing checks the bounds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, signature.args, values), align=4)

    return types.void(array, index, Lanes(array.dtype)), emit


@intrinsic
def zeros(_typing: Any, array: Any) -> Any:
    """Return lanes of 0, in the precision of `array`."""

    def emit(context: Any, _builder: Any, signature: Any, _values: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Lanes(array.dtype)(array), emit


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    """Sum the lanes by halving, which is the same order on every processor."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector, width = values[0], LANES
        while width > 1:
            width //= 2
            low = builder.shuffle_vector(vector, vector, _mask(range(width)))
            high = builder.shuffle_vector(vector, vector, _mask(range(width, 2 * width)))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return value.dtype(value), emit


@intrinsic
def transpose(_typing: Any, source: Any, index: Any, target: Any, target_index: Any) -> Any:
    """Copy a square of LANES rows of LANES neighbours, transposed. Nothing checks the bounds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def pointers(at: slice) -> list[Any]:
            first = _pointer(context, builder, signature.args[at], values[at])
            return [builder.gep(first, [ir.IntType(32)(row)]) for row in range(LANES)]

        rows, half = [builder.load(each, align=4) for each in pointers(slice(2))], LANES // 2
        woven = [lane + offset for lane in range(LANES) for offset in (0, LANES)]
        for _ in range(half.bit_length()):  # log₂ LANES perfect shuffles make a transposition.
            rows = [
                builder.shuffle_vector(rows[row], rows[row + half], _mask(part))
                for row in range(half)
                for part in (woven[:LANES], woven[LANES:])
            ]
        for row, pointer in zip(rows, pointers(slice(2, 4)), strict=True):
            builder.store(row, pointer, align=4)

    return types.void(source, index, target, target_index), emit


def _pointer(context: Any, builder: Any, arguments: Any, values: Any) -> Any:
    array_type, index_type = arguments[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, given, types.intp)
        for value, given in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]
    element = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(element, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _mask(lanes: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))


def _lanewise(operation: Callable[..., Any], *operands: Any) -> Any:
    """Type and emit `operation(builder, *vectors)`, spreading the operands that are scalars."""
    lanes = next(operand for operand in operands if isinstance(operand, Lanes))

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vectors = []
        for value, given in zip(values, operands, strict=True):
            if not isinstance(given, Lanes):
                scalar = context.cast(builder, value, given, lanes.dtype)
                blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
                first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, blank, _mask([0] * LANES))
            vectors.append(value)
        return operation(builder, *vectors)

    return lanes(*operands), emit


def _llvm(name: str) -> Callable[..., Any]:
    def call(builder: Any, *vectors: Any) -> Any:
        vector = vectors[0].type
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * len(vectors)),
            f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}",
        )
        return builder.call(function, vectors)

    return call


@intrinsic
def twice_root_plus(_typing: Any, x: Any, term: Any) -> Any:
    """Return 2√x + term for x > 0, to within two or three roundings.

    With AVX but not AVX-512, a root takes the divider longer than the rest of Adam takes the
    multipliers. There, from the processor's estimate r of 1/√x, Newton gives 2√x = xr·(3 − xr·r).
    """

    def exact(builder: Any, x: Any, term: Any) -> Any:
        root = _llvm("sqrt")(builder, x)
        return _llvm("fmuladd")(builder, root, ir.Constant(x.type, 2.0), term)

    def refined(builder: Any, x: Any, term: Any) -> Any:
        half = ir.VectorType(x.type.element, LANES // 2)
        estimate = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(half, [half]), "llvm.x86.avx.rsqrt.ps.256"
        )
        halves = (_mask(range(first, first + half.count)) for first in (0, half.count))
        low, high = (builder.call(estimate, [builder.shuffle_vector(x, x, at)]) for at in halves)
        r = builder.shuffle_vector(low, high, _mask(range(LANES)))
        root = builder.fmul(x, r)
        factor = _llvm("fmuladd")(builder, builder.fneg(root), r, ir.Constant(x.type, 3.0))
        return _llvm("fmuladd")(builder, root, factor, term)

    def emit(context: Any, *arguments: Any) -> Any:
        features = context.codegen().magic_tuple()[-1].split(",")
        quicker = x.dtype == types.float32 and "+avx" in features and "+avx512f" not in features
        return _lanewise(refined if quicker else exact, x, term)[1](context, *arguments)

    return x(x, term), emit


@intrinsic
def magnitude(_typing: Any, x: Any) -> Any:
    """Return |x|."""
    return _lanewise(_llvm("fabs"), x)


@intrinsic
def clip(_typing: Any, x: Any, low: Any, high: Any) -> Any:
    """Return the nearest value to x from low to high. NaN limits give NaN."""

    def operation(builder: Any, x: Any, low: Any, high: Any) -> Any:
        x = builder.select(builder.fcmp_ordered("<", x, high), x, high)
        return builder.select(builder.fcmp_ordered(">", x, low), x, low)

    return _lanewise(operation, x, low, high)


@intrinsic
def multiply_add(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a·b + c, in one instruction where the processor has it."""
    return _lanewise(_llvm("fmuladd"), a, b, c)


@intrinsic
def zero_unless_above(_typing: Any, x: Any, level: Any, threshold: Any) -> Any:
    """Return x, but 0 where level ≤ threshold. A NaN level keeps x, so divergence shows."""

    def operation(builder: Any, x: Any, level: Any, threshold: Any) -> Any:
        above = builder.fcmp_unordered(">", level, threshold)
        return builder.select(above, x, ir.Constant(x.type, None))

    return _lanewise(operation, x, level, threshold)


def _define(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_typing: Any, a: Any, b: Any) -> Any:
        return _lanewise(instruction, a, b)

    @overload(symbol)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba matches this signature to the lambda's.
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
