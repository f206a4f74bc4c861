"""Work that a page waits for, each on a thread of its own, so that it shows progress and can be cancelled."""

import ctypes
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event, RLock, Thread
from typing import Any

from orepan.errors import OrepanError

CANCELLED = "You cancelled it. Nothing was changed."
_KEPT_SECONDS = 5  # for the page that reloads to fetch what is finished


class _Interrupt(BaseException):
    """Like Ctrl-C, it passes through handlers of errors."""


@dataclass(eq=False)
class Task:
    name: str
    key: str | None  # Requests with one key share the task.
    ended: Event = field(default_factory=Event)
    ended_at: float = 0.0
    value: Any = None
    error: BaseException | None = None
    is_cancelled: bool = False
    thread: Thread | None = None

    def end(self) -> None:
        self.ended_at = time.monotonic()
        self.ended.set()


class Tasks:
    def __init__(self, lock: RLock) -> None:
        """No task is interrupted while it holds the `lock`, so a change is made whole or not at all."""
        self._lock = lock
        self._tasks: dict[str, Task] = {}

    def start(self, work: Callable[[], Any], name: str | None, key: str | None) -> Task:
        with self._lock:
            now = time.monotonic()
            self._tasks = {
                own.name: own
                for own in self._tasks.values()
                if not own.ended.is_set() or now - own.ended_at < _KEPT_SECONDS
            }
            shared = (own for own in self._tasks.values() if key and own.key == key and not own.is_cancelled)
            if task := next(shared, None):
                return task
            task = Task(name or secrets.token_hex(8), key)
            self._tasks[task.name] = task
            task.thread = Thread(target=self._run, args=(task, work), daemon=True)
            task.thread.start()
            return task

    def _run(self, task: Task, work: Callable[[], Any]) -> None:
        try:
            try:
                task.value = work()
            except Exception as error:
                task.error = error
            with self._lock:
                task.end()
        except _Interrupt:
            pass

    @property
    def are_idle(self) -> bool:
        with self._lock:
            return all(task.ended.is_set() for task in self._tasks.values())

    def find(self, name: str) -> Task | None:
        return self._tasks.get(name)

    def result(self, task: Task) -> Any:
        """Wait for it, and forget it."""
        task.ended.wait()
        with self._lock:
            self._tasks.pop(task.name, None)
        if task.is_cancelled:
            raise OrepanError(CANCELLED)
        if task.error:
            raise task.error
        return task.value

    def cancel(self, name: str) -> None:
        """Its page is answered at once. Its thread stops as soon as it is back from compiled code."""
        with self._lock:
            task = self.find(name)
            if task and task.thread and not task.ended.is_set():
                task.is_cancelled = True
                task.end()
                thread = ctypes.c_ulong(task.thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Interrupt))
