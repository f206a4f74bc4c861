"""Workers on a dask.distributed cluster."""

import gc
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask
from distributed import Client, LocalCluster, Worker, WorkerPlugin, as_completed

from orepan._code import code_digest
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.parallel.jobs import Failure, Job, attempt, import_modules

_PATIENCE = 30  # seconds, for a scheduler to answer or a first worker to join
_OBJECTS_PER_COLLECTION = 100_000  # By default, collecting garbage takes a sixth of the time of a worker's imports.

_LOCAL_SETTINGS = {
    # By default, Dask has each large array's memory returned to the system at once, which doubles some fits' time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Arrow's own allocator holds on to about 50 MB more in each worker.
    "distributed.nanny.pre-spawn-environ.ARROW_DEFAULT_MEMORY_POOL": "system",
    # A worker that is paused for its memory has nothing to spill, and would wait for ever. A full one restarts.
    "distributed.worker.memory.pause": False,
    # A job goes only to an idle worker. By default it may wait behind a long one, while another worker has none.
    "distributed.scheduler.worker-saturation": 1.0,
    # These measurements are for the dashboard, and interrupt the job 150 times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}


class _FewerCollections(WorkerPlugin):
    """Spares a worker the garbage collections that would slow its start and its exit."""

    def setup(self, worker: Worker) -> None:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)

    def teardown(self, worker: Worker) -> None:
        gc.freeze()


def local_cluster(n_workers: int, **options: Any) -> LocalCluster:
    """Processes of one thread each, with every port on the loopback interface."""
    with dask.config.set(_LOCAL_SETTINGS):
        return LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            config=deepcopy(dask.config.config),  # for a worker that is restarted later
            plugins=[_FewerCollections()],
            **options,
        )


@contextmanager
def connect(scheduler: str, n_workers: int) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        address = stack.enter_context(local_cluster(n_workers)) if scheduler.lower() == "local" else scheduler
        try:
            if isinstance(address, str) and ":" not in address:
                raise ValueError("no port")
            client = stack.enter_context(Client(address, timeout=_PATIENCE // 3, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError):
            raise OrepanError(
                f"No scheduler with a worker answers at {quote(scheduler)}. Give tcp://HOST:PORT, local or threads."
            ) from None
        try:
            same = set(client.run(code_digest).values()) <= {code_digest()}
        except Exception:
            same = False
        if not same:
            raise OrepanError("A worker lacks orepan, or has other versions of it or its libraries. Install the same.")
        yield Cluster(client)


@dataclass(frozen=True)
class _Parcel:
    """Keeps Dask from looking inside."""

    content: Any


def _opened(parcel: Any) -> _Parcel:
    return parcel


def _attempt(shared: _Parcel, call: _Parcel) -> Any:
    return attempt(call.content[0], shared.content, call.content[1])


@dataclass(frozen=True)
class Cluster:
    client: Client

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """What is shared is a task's result, so that the scheduler can make it again if a worker dies."""
        # Left to themselves, workers import in turn: the others wait for the one that makes what is shared.
        self.client.run(import_modules, {job.function.__module__ for job in jobs}, on_error="ignore")
        run = uuid4().hex
        shared = {id(job.shared): job.shared for job in jobs}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = {
                key: self.client.submit(_opened, _Parcel(value), key=f"shared-{run}-{key}")
                for key, value in shared.items()
            }
        futures = self.client.map(
            _attempt,
            [sent[id(job.shared)] for job in jobs],
            [_Parcel((job.function, job.arguments)) for job in jobs],
            key=[f"orepan-{run}-{number}" for number in range(len(jobs))],
        )
        for future, result in as_completed(futures, with_results=True, raise_errors=False, loop=self.client.loop):
            if future.status in ("cancelled", "lost") and self.client.status != "running":
                raise OrepanError(
                    "The scheduler was lost. Run the command again; a comparison goes on where it stopped."
                )
            failed = future.status in ("error", "cancelled")
            yield (
                int(future.key.rpartition("-")[2]),
                Failure("Its workers died, perhaps for want of memory.") if failed else result,
            )
            future.release()
