"""Compare one projection with a block of 64 others, or of 64 boxes, in vector registers.

Numba's own loops would keep the 64 sums in memory, so these few lines are LLVM, which fits them to any
processor. Each result is a *key*: the bits of a float32, which order as an integer does, with the lowest
six replaced by the position in the block. The least key therefore also says which position is nearest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from orepan._jit import inline
from orepan.neighbors.kernels.distance import MAXIMUM, SQUARES, SUM

BLOCK_BITS = 6
BLOCK_SIZE = 1 << BLOCK_BITS
POSITION_MASK = BLOCK_SIZE - 1
VISITED = 2**31 - 1  # above every key, so `least_key` passes over a position that is set to it
_DIMENSIONS_PER_CHECK = 16  # between looks at whether any position is still near enough

_FLOATS = ir.VectorType(ir.FloatType(), BLOCK_SIZE)
_KEYS = ir.VectorType(ir.IntType(32), BLOCK_SIZE)
_ZEROS = ir.Constant(_FLOATS, [0.0] * BLOCK_SIZE)


def _pointer(builder: Any, array: Any, vector_type: Any, index: Any = None) -> Any:
    """To the first vector in the array, or to the one at `index`."""
    start = builder.bitcast(array.data, vector_type.as_pointer())
    return start if index is None else builder.gep(start, [index])


def _load(builder: Any, array: Any, vector_type: Any, index: Any = None) -> Any:
    # LLVM would otherwise assume that the array is aligned to a whole vector.
    return builder.load(_pointer(builder, array, vector_type, index), align=4)


def _broadcast(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(_ZEROS, value, _KEYS.element(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(_KEYS, [0] * BLOCK_SIZE))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _least(builder: Any, keys: Any) -> Any:
    kind = ir.FunctionType(_KEYS.element, [_KEYS])
    least = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.smin.v{BLOCK_SIZE}i32")
    return builder.call(least, [keys])


def _add_term(builder: Any, so_far: Any, difference: Any, power: int) -> Any:
    if power == SQUARES:
        square = builder.fmul(difference, difference, flags=["contract"])  # The flag allows a fused multiply-add.
        return builder.fadd(so_far, square, flags=["contract"])
    absolute = _larger(builder, difference, builder.fneg(difference))
    return _larger(builder, so_far, absolute) if power == MAXIMUM else builder.fadd(so_far, absolute)


def _sum_over_dimensions(
    builder: Any,
    query: Any,
    n_dimensions: Any,
    start: Any,
    difference: Callable[[Any, Any], Any],
    limit: Any,
    power: Any,
) -> Any:
    """`start` plus the measures in the first `n_dimensions`, or in fewer once all are past the key `limit`."""
    total = cgutils.alloca_once(builder, _FLOATS)
    done = builder.append_basic_block("done")
    builder.store(start, total)
    zero = n_dimensions.type(0)
    stride = n_dimensions.type(_DIMENSIONS_PER_CHECK)
    # Each power gets a loop of its own, so that none has a branch inside.
    for case in (SQUARES, SUM, MAXIMUM):
        chosen = builder.icmp_signed("==", power, power.type(case))
        with builder.if_then(chosen), cgutils.for_range_slice(builder, zero, n_dimensions, stride) as (first, _):
            end = builder.add(first, stride)
            more = builder.icmp_signed("<", end, n_dimensions)
            with cgutils.for_range(builder, builder.select(more, end, n_dimensions), start=first) as loop:
                coordinate = builder.load(builder.gep(query.data, [loop.index]))
                differences = difference(loop.index, _broadcast(builder, coordinate))
                builder.store(_add_term(builder, builder.load(total), differences, case), total)
            # Totals only grow, so those that are past the limit stay past it.
            with builder.if_then(more):
                least = builder.sext(_least(builder, builder.bitcast(builder.load(total), _KEYS)), limit.type)
                with builder.if_then(builder.icmp_signed(">", least, limit)):
                    builder.branch(done)
    builder.branch(done)
    builder.position_at_end(done)
    return builder.load(total)


def _store_keys(builder: Any, total: Any, keys: Any) -> None:
    high_bits = builder.and_(builder.bitcast(total, _KEYS), ir.Constant(_KEYS, [~POSITION_MASK] * BLOCK_SIZE))
    positions = ir.Constant(_KEYS, list(range(BLOCK_SIZE)))
    builder.store(builder.or_(high_bits, positions), _pointer(builder, keys, _KEYS), align=4)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """A scan's arguments before the last two, `limit` and `power`."""
    pairs = zip(signature.args[:-2], arguments[:-2], strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


@intrinsic
def scan_projections(typing: Any, block: Any, offset: Any, query: Any, keys: Any, limit: Any, power: Any) -> Any:
    """Write the keys of `offset` plus the measures from `query` to `block`, which is dimensions x positions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, offset, query, keys = _arrays(context, builder, signature, arguments)
        limit, power = arguments[-2:]

        def difference(k: Any, coordinate: Any) -> Any:
            # In this order x86 subtracts straight from memory. The other needs more registers than AVX2 has.
            return builder.fsub(coordinate, _load(builder, block, _FLOATS, k))

        start = _load(builder, offset, _FLOATS)
        total = _sum_over_dimensions(builder, query, query.nitems, start, difference, limit, power)
        _store_keys(builder, total, keys)

    return types.void(block, offset, query, keys, types.int64, power), generate


@intrinsic
def scan_boxes(typing: Any, low: Any, high: Any, query: Any, keys: Any, limit: Any, power: Any) -> Any:
    """Write the keys of the measures from `query` to boxes, whose corners are dimensions x positions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        low, high, query, keys = _arrays(context, builder, signature, arguments)
        limit, power = arguments[-2:]

        def difference(k: Any, coordinate: Any) -> Any:
            above_low = _larger(builder, coordinate, _load(builder, low, _FLOATS, k))
            return builder.fsub(coordinate, _smaller(builder, above_low, _load(builder, high, _FLOATS, k)))

        n_dimensions = builder.extract_value(low.shape, 0)  # Boxes may have fewer than the query.
        total = _sum_over_dimensions(builder, query, n_dimensions, _ZEROS, difference, limit, power)
        _store_keys(builder, total, keys)

    return types.void(low, high, query, keys, types.int64, power), generate


@intrinsic
def least_key(typing: Any, keys: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return _least(builder, _load(builder, array, _KEYS))

    return types.int32(keys), generate


@inline
def key_of(measure: float) -> int:
    """The largest key that a position within `measure` can have."""
    return np.float32(measure).view(np.int32) | POSITION_MASK
