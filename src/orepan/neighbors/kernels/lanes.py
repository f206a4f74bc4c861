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

_FLOATS, _KEYS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_ZEROS = ir.Constant(_FLOATS, [0.0] * LANES)


def _pointer(builder: Any, array: Any, kind: Any, block: Any = None) -> Any:
    start = builder.bitcast(array.data, kind.as_pointer())
    return start if block is None else builder.gep(start, [block])


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _sum_over_dimensions(builder: Any, shadow: Any, power: Any, difference: Callable[[Any, Any], Any]) -> Any:
    total = cgutils.alloca_once(builder, _FLOATS)
    builder.store(_ZEROS, total)
    for mode in (SQUARES, SUM, MAXIMUM):
        chosen = builder.icmp_signed("==", power, power.type(mode))
        with builder.if_then(chosen), cgutils.for_range(builder, shadow.nitems) as loop:
            own = builder.insert_element(_ZEROS, builder.load(builder.gep(shadow.data, [loop.index])), _KEYS.element(0))
            apart = difference(loop.index, builder.shuffle_vector(own, own, ir.Constant(_KEYS, [0] * LANES)))
            if mode == SQUARES:
                term = builder.fmul(apart, apart, flags=["contract"])
            else:
                term = _larger(builder, apart, builder.fneg(apart))
            so_far = builder.load(total)
            added = (
                _larger(builder, so_far, term) if mode == MAXIMUM else builder.fadd(so_far, term, flags=["contract"])
            )
            builder.store(added, total)
    return builder.load(total)


def _store_keys(builder: Any, total: Any, keys: Any) -> None:
    bits = builder.and_(builder.bitcast(total, _KEYS), ir.Constant(_KEYS, [-LANES] * LANES))
    builder.store(builder.or_(bits, ir.Constant(_KEYS, list(range(LANES)))), _pointer(builder, keys, _KEYS), align=4)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args[:-1], arguments[:-1], strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


@intrinsic
def scan_shadows(typing: Any, block: Any, offset: Any, shadow: Any, keys: Any, power: Any) -> Any:
    """Write the keys of `offset` plus the measures to `block`, which is dimensions x lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, offset, shadow, keys = _arrays(context, builder, signature, arguments)

        def difference(k: Any, own: Any) -> Any:
            return builder.fsub(builder.load(_pointer(builder, block, _FLOATS, k), align=4), own)

        total = _sum_over_dimensions(builder, shadow, arguments[-1], difference)
        _store_keys(builder, builder.fadd(total, builder.load(_pointer(builder, offset, _FLOATS), align=4)), keys)

    return types.void(block, offset, shadow, keys, power), generate


@intrinsic
def scan_boxes(typing: Any, low: Any, high: Any, shadow: Any, keys: Any, power: Any) -> Any:
    """Write the keys of the measures to boxes, whose corners are dimensions x lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        low, high, shadow, keys = _arrays(context, builder, signature, arguments)

        def difference(k: Any, own: Any) -> Any:
            below = builder.fsub(builder.load(_pointer(builder, low, _FLOATS, k), align=4), own)
            above = builder.fsub(own, builder.load(_pointer(builder, high, _FLOATS, k), align=4))
            return _larger(builder, _larger(builder, below, above), _ZEROS)

        _store_keys(builder, _sum_over_dimensions(builder, shadow, arguments[-1], difference), keys)

    return types.void(low, high, shadow, keys, power), generate


@intrinsic
def least_key(typing: Any, keys: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        kind = ir.FunctionType(_KEYS.element, [_KEYS])
        least = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.smin.v{LANES}i32")
        return builder.call(least, [builder.load(_pointer(builder, array, _KEYS), align=4)])

    return types.int32(keys), generate


@inline
def key_of(measure: float) -> int:
    """The largest key that a lane within `measure` can have."""
    return np.float32(measure).view(np.int32) | LANES - 1
