"""How a command tells a face how far it has come."""

from collections.abc import Callable
from threading import Lock

# What is being done, how many steps of it are finished, and how many there are.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    pass


def stage(progress: Progress, start: int, stop: int) -> Progress:
    """For a task that takes from `start` to `stop` percent of the whole time, so that a face can tell what is left."""
    return lambda task, done, total: progress(task, start + (stop - start) * done // max(total, done, 1), 100)


def stepper(progress: Progress, task: str, total: int) -> Callable[[], None]:
    """Start a task, and return what to call after each of its steps, from any thread."""
    done = 0
    lock = Lock()
    progress(task, done, total)

    def step() -> None:
        nonlocal done
        with lock:
            done += 1
            progress(task, done, total)

    return step
