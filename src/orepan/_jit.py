"""The one place that calls `numba.njit`.

Kernels release the GIL and run on `orepan._threads`. They never use `prange`, which aborts the
process when two threads enter it, nor full `fastmath`, under which `isnan` is always false.
"""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _digest_of_kernels() -> str:
    here = Path(__file__)
    sources = [here, *here.parent.glob("_arrays.py"), *sorted(here.parent.glob("*/kernels/*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_DIGEST = _digest_of_kernels()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    # Numba watches only the function's own file, and would keep running a callee's old code. It names
    # cache files after the function, so a digest of all kernels in that name rules stale code out.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # There is nowhere to write the cache.
        return numba.njit(**_OPTIONS)(function)


def allocating(function: Function) -> Function:
    """Compile a function that only kernels call, and that creates arrays."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, without reference counts: it cannot create arrays."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """A `step` for an inner loop, compiled into its callers."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function)


def summing(function: Function) -> Function:
    """An `inline` whose sums may be taken in any order, so that they vectorise."""
    return numba.njit(
        no_cpython_wrapper=True, _nrt=False, forceinline=True, fastmath={"reassoc", "contract"}, **_OPTIONS
    )(function)


class _Announcer(event.Listener):
    """Explains the wait, the first time that a kernel is not in the cache."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__qualname__.endswith(_DIGEST):
            self.announced = True
            logging.getLogger("orepan").warning(
                "orepan is compiling once what this method needs; later runs of it skip the wait."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
