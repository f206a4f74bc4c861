"""One budget of threads. Results never depend on its size."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores = cache(cpu_count)


def n_threads(n_jobs: int | None) -> int:
    """The number of threads for `n_jobs`: `None` and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is None:
        return _cores()
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


@contextmanager
def pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that drops its queue at once on an error or Ctrl-C."""
    executor = ThreadPoolExecutor(threads, thread_name_prefix="orepan")
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """`map` on several threads, in order."""
    if threads == 1:
        return [function(item) for item in items]
    with pool(threads) as executor:
        return list(executor.map(function, items))


def in_chunks(function: Callable[[slice], Result], n: int, threads: int, size: int) -> list[Result]:
    """Call `function` on slices of `range(n)` of a fixed `size`, so that no result depends on `threads`."""
    chunks = [slice(start, start + size) for start in range(0, n, size)]
    n_helpers = min(threads, len(chunks)) - 1
    if n_helpers < 1:
        return [function(chunk) for chunk in chunks]
    with pool(n_helpers) as executor:
        futures = [executor.submit(function, chunk) for chunk in chunks]
        # Chunks are short, so starting a thread counts. The caller is one, and takes from the end what is not begun.
        own = {i: function(chunks[i]) for i in reversed(range(len(chunks))) if futures[i].cancel()}
        return [own[i] if i in own else future.result() for i, future in enumerate(futures)]


@cache
def _native_pools() -> ThreadpoolController:
    """The BLAS and OpenMP libraries that are loaded at the first call, which must follow scikit-learn's import."""
    return ThreadpoolController()


class _BlasLimit:
    """BLAS has one limit for the whole process: the first thread to need it sets it, and the last restores it."""

    lock = Lock()
    users = 0
    limiter: Any = None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread. Their workers keep spinning after a call, and would take our cores."""
    with _BlasLimit.lock:
        if not _BlasLimit.users:
            _BlasLimit.limiter = _native_pools().select(user_api="blas").limit(limits=1)
        _BlasLimit.users += 1
    try:
        with one_openmp_thread():
            yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.users -= 1
            if not _BlasLimit.users:
                _BlasLimit.limiter.restore_original_limits()


def one_openmp_thread() -> AbstractContextManager[object]:
    """Limit OpenMP in the calling thread. Each thread has its own limit, so every task of a pool needs this."""
    return openmp_threads(1)


def openmp_threads(threads: int) -> AbstractContextManager[object]:
    return _native_pools().select(user_api="openmp").limit(limits=threads)
