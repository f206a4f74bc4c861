"""A block of 64 bytes in vector registers. A *mask* is an int64 with a bit for each of its positions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from orepan.neighbors.kernels.simd import BLOCK_SIZE

_BYTE = ir.IntType(8)
_MASK = ir.IntType(BLOCK_SIZE)
_BYTES = ir.VectorType(_BYTE, BLOCK_SIZE)
_FIRST_EVERYWHERE = ir.Constant(ir.VectorType(ir.IntType(32), BLOCK_SIZE), [0] * BLOCK_SIZE)


class _BlockType(types.Type):
    pass


_BLOCK = _BlockType("block of bytes")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTES))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """To the block that the first two arguments name: a contiguous array, and the block's number in it."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _BYTES.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, array: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=1)

    return _BLOCK(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, number: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=1)

    return types.void(array, types.int64, _BLOCK), generate


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """At each position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_unsigned(">", *arguments), *arguments)

    return _BLOCK(_BLOCK, _BLOCK), generate


@intrinsic
def least(typing: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_BYTE, [_BYTES])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.umin.v{BLOCK_SIZE}i8")
        return builder.zext(builder.call(reduce, arguments), _MASK)

    return types.int64(_BLOCK), generate


@intrinsic
def where_equal(typing: Any, block: Any, value: Any) -> Any:
    """The mask of the positions that hold `value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, value = arguments
        first = builder.insert_element(block, builder.trunc(value, _BYTE), ir.IntType(32)(0))
        values = builder.shuffle_vector(first, first, _FIRST_EVERYWHERE)
        return builder.bitcast(builder.icmp_unsigned("==", block, values), _MASK)

    return types.int64(_BLOCK, types.int64), generate


@intrinsic
def first_position(typing: Any, mask: Any) -> Any:
    """Of a mask that is not empty. `mask & (mask - 1)` has the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate
