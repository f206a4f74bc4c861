"""The one place that calls `numba.njit`.

Kernels release the GIL and run on `orepan._threads`. They never use `prange`, which aborts the
process when two threads enter it, nor full `fastmath`, under which `isnan` is always false.
"""

import hashlib
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import cloudpickle
from numba.core import event, serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _digest_of_kernels() -> str:
    here = Path(__file__)
    sources = [here, *here.parent.glob("_arrays.py"), *sorted(here.parent.glob("**/kernels/*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_DIGEST = _digest_of_kernels()


class _CheckedCode(CompileResultCacheImpl):
    """Machine code with a checksum: Numba would run a damaged file, and crash."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        payload = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(payload), payload

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, payload = stored
        if zlib.crc32(payload) != checksum:
            raise ValueError("the compiled code is damaged")
        return super().rebuild(context, cloudpickle.loads(payload))


class _ForgivingCache(FunctionCache):
    """A file that cannot be read or written costs a recompile, and nothing more."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Damaged bytes can raise anything while they are unpacked.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk, or a damaged index that could not be replaced.
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    # Numba watches only the function's own file, and would keep running a callee's old code. It names
    # cache files after the function, so a digest of all kernels in that name rules stale code out.
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # There is nowhere to write the cache.
        # This is what `cache=True` does, which offers no choice of the class.
        dispatcher._cache = _ForgivingCache(function)
    return dispatcher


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
