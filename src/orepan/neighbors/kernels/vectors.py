"""A vector of float64 that stays in registers through a loop. Numba's own loops would keep its sums in memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

VECTOR_SIZE = 32

_DOUBLES = ir.VectorType(ir.DoubleType(), VECTOR_SIZE)
_ZEROS = ir.Constant(_DOUBLES, [0.0] * VECTOR_SIZE)
_FIRST_EVERYWHERE = ir.Constant(ir.VectorType(ir.IntType(32), VECTOR_SIZE), [0] * VECTOR_SIZE)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("vector of float64")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """To the vector that the last two arguments name: a contiguous array, and a flat index into it."""
    array = context.make_array(signature.args[-2])(context, builder, arguments[-2])
    return builder.bitcast(builder.gep(array.data, [arguments[-1]]), _DOUBLES.as_pointer())


@intrinsic
def zero_vector(typing: Any) -> Any:
    return _VECTOR(), lambda context, builder, signature, arguments: _ZEROS


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, array: Any, start: Any) -> Any:
    """`total + factor * array.flat[start : start + VECTOR_SIZE]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, factor, _, _ = arguments
        first = builder.insert_element(_ZEROS, factor, ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, _FIRST_EVERYWHERE)
        values = builder.load(_pointer(context, builder, signature, arguments), align=8)
        # The flag allows a fused multiply-add.
        return builder.fadd(total, builder.fmul(factors, values, flags=["contract"]), flags=["contract"])

    return _VECTOR(_VECTOR, types.float64, array, types.int64), generate


@intrinsic
def store_vector(typing: Any, vector: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + VECTOR_SIZE] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[0], _pointer(context, builder, signature, arguments), align=8)

    return types.void(_VECTOR, array, types.int64), generate
