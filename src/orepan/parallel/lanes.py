"""Workers on this machine: a thread for each core, of which all but one may drive a loky process."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor
from joblib.externals.loky.backend import resource_tracker

from orepan.parallel.jobs import Failure, Job, attempt, import_modules

# In seconds.
_WORTH_A_PROCESS = 0.5  # of work, before which none is started
_PARENT_CHECK_INTERVAL = 0.2

_NOTHING = object()


@dataclass(frozen=True)
class Lanes:
    """Small fits hold Python's lock, so threads alone gain little. A process takes work only once it has started."""

    count: int
    processes: bool

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        waiting = deque(enumerate(jobs))
        done = SimpleQueue[tuple[int, Any]]()
        over = Event()

        def take() -> Iterator[tuple[int, Job]]:
            with suppress(IndexError):
                while not over.is_set():
                    yield waiting.popleft()

        def work_here() -> None:
            for number, job in take():
                done.put((number, attempt(job.function, job.shared, job.arguments)))

        def drive(worker: _Worker) -> None:
            # Each turn starts a process: the first, and then another for each that is lost.
            while not over.wait(_WORTH_A_PROCESS) and waiting and worker.start(jobs[0].function.__module__):
                for number, job in take():
                    done.put((number, worker.run(job)))
                    if worker.lost:
                        break

        n_lanes = min(self.count, len(jobs))
        workers = [_Worker() for _ in range(n_lanes - 1)] if self.processes else []
        try:
            # The threads are daemons, so that Ctrl-C need not wait for a fit.
            for _ in range(n_lanes - len(workers)):
                Thread(target=work_here, daemon=True).start()
            for worker in workers:
                Thread(target=drive, args=(worker,), daemon=True).start()
            for _ in jobs:
                yield done.get()
        finally:
            over.set()
            for worker in workers:
                worker.stop()


class _Worker:
    """An executor of one process. In a larger one, the death of a process would fail the jobs of all the others."""

    def __init__(self) -> None:
        self.lost = False
        self._executor: ProcessPoolExecutor | None = None
        self._latest: Future[Any] | None = None
        self._shared_sent: object = _NOTHING
        self._stopped = False
        self._lock = Lock()  # `stop` is called from another thread than the rest.

    def start(self, module: str) -> bool:
        """Start a process, and wait until it has imported `module`. Returns whether it did."""
        self.lost = False
        self._shared_sent = _NOTHING
        try:
            with self._lock:
                if self._stopped:
                    return False
                _start_resource_tracker()
                self._executor = ProcessPoolExecutor(1, initializer=_set_up_process, initargs=(os.getpid(),))
            self._call(import_modules, [module])
        except Exception:  # The calling process can do all the jobs alone.
            return False
        return True

    def run(self, job: Job) -> Any:
        """The job's result, or a `Failure`."""
        new_shared = [] if job.shared is self._shared_sent else [job.shared]
        try:
            result = self._call(_attempt_in_process, job.function, new_shared, job.arguments)
        except process_executor.TerminatedWorkerError:
            self.lost = True
            return Failure("Its process died, perhaps for want of memory.")
        except Exception as error:
            if self._stopped:
                return Failure("It was stopped.")
            # The job or its result cannot be sent, as with some plug-ins, so it is done here.
            self.lost = isinstance(error, BrokenProcessPool)
            self._shared_sent = _NOTHING
            return attempt(job.function, job.shared, job.arguments)
        self._shared_sent = job.shared
        return result

    def stop(self) -> None:
        """Kill the process, even in the middle of a job."""
        with self._lock:
            self._stopped = True
            # loky's manager thread raises a KeyError if it is shut down before it has taken up a new call.
            while self._latest and not (self._latest.running() or self._latest.done()):
                time.sleep(0.001)
            if self._executor:
                self._executor.shutdown(kill_workers=True)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._lock:
            assert self._executor is not None
            self._latest = self._executor.submit(function, *arguments)
        return self._latest.result()


def _start_resource_tracker() -> None:
    """Start the process that frees loky's semaphores if we cannot, as after Ctrl-C, without its warning of a leak."""
    quiet = "ignore:resource_tracker:UserWarning"
    sys.warnoptions.append(quiet)  # The tracker is started with this interpreter's -W options.
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.remove(quiet)


# The rest runs in the worker's process.

_shared: list[Any] = []  # what the latest job shares, once there has been one


def _set_up_process(parent_id: int) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky takes growth of 300 MB for a leak and restarts the process, but here it is only the shared table.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    Thread(target=_exit_with, args=(parent_id,), daemon=True).start()


def _exit_with(parent_id: int) -> None:
    """End this process when its parent has ended. A loky worker would outlive a parent that is killed."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_CHECK_INTERVAL)
    os._exit(1)


def _attempt_in_process(function: Callable[..., Any], new_shared: list[Any], arguments: tuple[Any, ...]) -> Any:
    """`new_shared` is empty if the job shares what the last one did."""
    if new_shared:
        _shared[:] = new_shared
    return attempt(function, _shared[0], arguments)
