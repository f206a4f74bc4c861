"""One budget of threads. Results never depend on its size."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores = cache(cpu_count)


def n_threads(n_jobs: int | None) -> int:
    """`None` and -1 mean every core, -2 all but one, and so on."""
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
