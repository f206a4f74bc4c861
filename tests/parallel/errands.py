"""Jobs for the tests of the lanes, in a module that a worker's process can import."""

import os
import signal
import time
from pathlib import Path
from threading import Lock

from orepan.parallel import Job


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def wait_for(path):
    wait_until(Path(path).exists)


def touch(path):
    Path(path).touch()


def in_a_worker(jobs, folder):
    """The jobs, numbered from 1, between two that keep the calling process busy until they are done."""
    flag = folder / "done"
    return [Job(wait_for, flag, ()), *jobs, Job(touch, flag, ())]


def process_id(_shared):
    return os.getpid()


def die(_shared):
    os.kill(os.getpid(), signal.SIGKILL)


def unsendable_result(_shared):
    return Lock()


def count_calls(calls):
    """Counts on only for as long as the process keeps its copy of `calls`."""
    calls.append(None)
    return len(calls)


def grow(kept):
    kept.append(b"x" * 350_000_000)
    time.sleep(1.1)  # loky looks at the memory once a second.


def announce_and_hang(folder):
    (Path(folder) / str(os.getpid())).touch()
    time.sleep(120)
