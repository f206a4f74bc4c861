"""Compare one shadow with 64 others, or with 64 boxes, in vector registers.

Numba's own loops would keep the 64 sums in memory, so these few lines are LLVM, which fits them to any
processor. Each result is a *key*: the bits of a float32, which order as an integer does, with the lowest
six replaced by the lane. The least key therefore names the nearest lane too.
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

LANES = 64
SPENT = 2**31 - 1  # the key of a lane that has been dealt with
_STRETCH = 16  # dimensions between looks at whether any lane is still near enough

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_KEYS = ir.VectorType(ir.IntType(32), LANES)
_ZEROS = ir.Constant(_FLOATS, [0.0] * LANES)


def _pointer(builder: Any, array: Any, kind: Any, block: Any = None) -> Any:
    start = builder.bitcast(array.data, kind.as_pointer())
    return start if block is None else builder.gep(start, [block])


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _least(builder: Any, keys: Any) -> Any:
    kind = ir.FunctionType(_KEYS.element, [_KEYS])
    least = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.smin.v{LANES}i32")
    return builder.call(least, [keys])


def _add_term(builder: Any, so_far: Any, apart: Any, mode: int) -> Any:
    if mode == SQUARES:
        return builder.fadd(so_far, builder.fmul(apart, apart, flags=["contract"]), flags=["contract"])
    term = _larger(builder, apart, builder.fneg(apart))
    return _larger(builder, so_far, term) if mode == MAXIMUM else builder.fadd(so_far, term)


def _sum_over_dimensions(
    builder: Any, shadow: Any, n: Any, start: Any, difference: Callable[[Any, Any], Any], limit: Any, power: Any
) -> Any:
    """`start` plus the measures in the first `n` dimensions, or in fewer once all lanes are past the key `limit`."""
    total = cgutils.alloca_once(builder, _FLOATS)
    done = builder.append_basic_block("done")
    builder.store(_ZEROS, total)
    for mode in (SQUARES, SUM, MAXIMUM):
        chosen = builder.icmp_signed("==", power, power.type(mode))
        with builder.if_then(chosen), cgutils.for_range_slice(builder, n.type(0), n, n.type(_STRETCH)) as (first, _):
            end = builder.add(first, n.type(_STRETCH))
            more = builder.icmp_signed("<", end, n)
            with cgutils.for_range(builder, builder.select(more, end, n), start=first) as loop:
                own = builder.load(builder.gep(shadow.data, [loop.index]))
                own = builder.insert_element(_ZEROS, own, _KEYS.element(0))
                apart = difference(loop.index, builder.shuffle_vector(own, own, ir.Constant(_KEYS, [0] * LANES)))
                builder.store(_add_term(builder, builder.load(total), apart, mode), total)
            with builder.if_then(more):
                so_far = builder.fadd(start, builder.load(total))
                least = builder.sext(_least(builder, builder.bitcast(so_far, _KEYS)), limit.type)
                with builder.if_then(builder.icmp_signed(">", least, limit)):
                    builder.branch(done)
    builder.branch(done)
    builder.position_at_end(done)
    return builder.fadd(start, builder.load(total))


def _store_keys(builder: Any, total: Any, keys: Any) -> None:
    bits = builder.and_(builder.bitcast(total, _KEYS), ir.Constant(_KEYS, [-LANES] * LANES))
    builder.store(builder.or_(bits, ir.Constant(_KEYS, list(range(LANES)))), _pointer(builder, keys, _KEYS), align=4)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args[:-2], arguments[:-2], strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


@intrinsic
def scan_shadows(typing: Any, block: Any, offset: Any, shadow: Any, keys: Any, limit: Any, power: Any) -> Any:
    """Write the keys of `offset` plus the measures to `block`, which is dimensions x lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, offset, shadow, keys = _arrays(context, builder, signature, arguments)

        def difference(k: Any, own: Any) -> Any:
            return builder.fsub(builder.load(_pointer(builder, block, _FLOATS, k), align=4), own)

        start = builder.load(_pointer(builder, offset, _FLOATS), align=4)
        total = _sum_over_dimensions(builder, shadow, shadow.nitems, start, difference, *arguments[-2:])
        _store_keys(builder, total, keys)

    return types.void(block, offset, shadow, keys, types.int64, power), generate


@intrinsic
def scan_boxes(typing: Any, low: Any, high: Any, shadow: Any, keys: Any, limit: Any, power: Any) -> Any:
    """Write the keys of the measures to boxes, whose corners are dimensions x lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        low, high, shadow, keys = _arrays(context, builder, signature, arguments)

        def difference(k: Any, own: Any) -> Any:
            below = builder.fsub(builder.load(_pointer(builder, low, _FLOATS, k), align=4), own)
            above = builder.fsub(own, builder.load(_pointer(builder, high, _FLOATS, k), align=4))
            return _larger(builder, _larger(builder, below, above), _ZEROS)

        n = builder.extract_value(low.shape, 0)
        _store_keys(builder, _sum_over_dimensions(builder, shadow, n, _ZEROS, difference, *arguments[-2:]), keys)

    return types.void(low, high, shadow, keys, types.int64, power), generate


@intrinsic
def least_key(typing: Any, keys: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return _least(builder, builder.load(_pointer(builder, array, _KEYS), align=4))

    return types.int32(keys), generate


@inline
def key_of(measure: float) -> int:
    """The largest key that a lane within `measure` can have."""
    return np.float32(measure).view(np.int32) | LANES - 1
