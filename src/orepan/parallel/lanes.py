"""Workers on this machine: a thread for each core, of which all but one may drive a process."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from orepan.parallel.jobs import Failure, Job, attempt

_WORTH_A_PROCESS = 0.5  # seconds of work, before which none is started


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

        def here() -> None:
            for number, job in take():
                done.put((number, attempt(job.function, job.shared, job.arguments)))

        def elsewhere() -> None:
            while not over.wait(_WORTH_A_PROCESS) and waiting and (worker := _Worker(jobs[0], started)).ready():
                for number, job in take():
                    done.put((number, worker.run(job)))
                    if worker.lost:
                        break

        started: list[Any] = []
        for lane in range(min(self.count, len(jobs))):
            Thread(target=elsewhere if lane and self.processes else here, daemon=True).start()
        try:
            yield from (done.get() for _ in jobs)
        finally:
            over.set()
            for process in started:
                process.kill()


class _Worker:
    def __init__(self, first: Job, started: list[Any]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._shared = None
        self.lost = False
        process = context.Process(target=_serve, args=(theirs, first.function.__module__), daemon=True)
        process.start()
        started.append(process)
        theirs.close()

    def ready(self) -> bool:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            return False

    def run(self, job: Job) -> Any:
        try:
            self._pipe.send((job.function, [] if job.shared is self._shared else [job.shared], job.arguments))
            self._shared = job.shared
            return self._pipe.recv()
        except (EOFError, OSError):
            self.lost = True
        except Exception:  # A plug-in that cannot be sent.
            pass
        return (
            Failure("Its process died, perhaps for want of memory.")
            if self.lost
            else attempt(job.function, job.shared, job.arguments)
        )


def _serve(pipe: Any, module: str) -> None:
    """Ends when its parent does, as the pipe then closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import_module(module)
    shared = None
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            function, new, arguments = pipe.recv()
            shared = new[0] if new else shared
            pipe.send(attempt(function, shared, arguments))
