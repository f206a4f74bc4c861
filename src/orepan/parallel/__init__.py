"""Run independent jobs on this machine or on a Dask cluster, with the same results."""

from collections.abc import Iterator
from contextlib import contextmanager

from orepan._threads import n_threads
from orepan.errors import OrepanError
from orepan.parallel.jobs import Failure, Job, Workers
from orepan.parallel.lanes import Lanes

__all__ = ["Failure", "Job", "Workers", "workers"]


@contextmanager
def workers(scheduler: str | None, n_jobs: int | None) -> Iterator[Workers]:
    """`scheduler` is None for processes here, "threads", "local" for a new Dask cluster, or the address of one."""
    if scheduler is None or scheduler.lower() == "threads":
        yield Lanes(n_threads(n_jobs), processes=scheduler is None)
        return
    try:
        from orepan.parallel.cluster import connect
    except ModuleNotFoundError:
        raise OrepanError("--scheduler needs Dask. Install it with: pip install 'orepan[dask]'") from None
    with connect(scheduler, n_threads(n_jobs)) as cluster:
        yield cluster
