"""The decorators of compiled functions. This package alone calls `numba.njit`.

Kernels release the GIL and run on `orepan._threads`. They never use `prange`, which aborts the
process when two threads enter it, nor full `fastmath`, under which `isnan` is always false.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from orepan._jit.kernel import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WITHIN = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk.

    Its annotations give its types. An array of another type gets a build of its own, but a number is cast.
    """
    return cast(Function, Kernel(function, _OPTIONS, allocating(function)))


def lean_kernel(function: Function) -> Function:
    """A `kernel` without reference counts. It compiles and runs faster, but cannot create arrays."""
    return cast(Function, Kernel(function, _OPTIONS | {"_nrt": False}, step(function)))


def allocating(function: Function) -> Function:
    """Compile a function that only kernels call, and that creates arrays."""
    return numba.njit(**_WITHIN)(function)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, without reference counts: it cannot create arrays."""
    return numba.njit(_nrt=False, **_WITHIN)(function)


def inline(function: Function) -> Function:
    """A `step` for an inner loop, compiled into its callers."""
    return numba.njit(_nrt=False, forceinline=True, **_WITHIN)(function)


def part(function: Function) -> Function:
    """A piece of its one caller, pasted in before anything is compiled.

    Numba optimises a function again inside each caller above it, so every level of large functions costs seconds.
    """
    return numba.njit(inline="always", **_WITHIN)(function)


def summing(function: Function) -> Function:
    """An `inline` whose sums may be taken in any order, so that they vectorise."""
    return numba.njit(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"}, **_WITHIN)(function)
