"""Compile on every core. Numba compiles one function at a time, so the other cores need processes of their own.

All processes go through one list of kernels, and each takes the next that is neither in the cache nor locked.
"""

import atexit
import gc
import logging
import os
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import numba

from orepan._jit.build import Build, Busy
from orepan._jit.sources import kernel_modules

_PAUSE = 0.02  # seconds between two looks at a lock
_MOST_HELPERS = 3  # With more, the slowest kernel decides.
_LOW_PRIORITY = 19


class Declared(Protocol):
    @property
    def usual(self) -> Build: ...


_kernels: dict[str, list[Declared]] = defaultdict(list)  # by module
_wanted: deque[Build] = deque()  # what this process compiles while it waits for another
_asked: set[str] = set()


def register(kernel: Declared) -> None:
    _kernels[kernel.__module__].append(kernel)


def load(build: Build) -> Any:
    """The compiled function. If it has to be compiled, the kernels that go with it are compiled alongside."""
    if build.compiled is None and not build.is_stored:
        _announce()
        package = build.function.__module__.rpartition(".")[0]
        if package and build.function.__module__ in _together(package):
            start(package)
    while True:
        with suppress(Busy):
            return build.load()
        try:
            other = _wanted.popleft()
        except IndexError:
            time.sleep(_PAUSE)
        else:
            _stored_unless_busy(other)


def start(*packages: str) -> None:
    """Set the other cores to work on the kernels that any use of these packages needs, and return."""
    modules = [module for package in packages for module in _together(package) if module not in _asked]
    _asked.update(modules)
    missing = _missing(modules)
    if missing:
        _announce()
    _wanted.extend(missing)
    _start_helpers(missing, _MOST_HELPERS)


def compile_all(progress: Callable[[int, int], None]) -> int:
    """Compile every kernel that is not in the cache, and return how many those were."""
    missing = _missing(kernel_modules())
    _start_helpers(missing, len(missing))
    left = missing
    while left := [build for build in left if build.compiled is None and not build.is_stored]:
        progress(len(missing) - len(left), len(missing))
        if not any(map(_stored_unless_busy, left)):
            time.sleep(_PAUSE)
    return len(missing)


def compile_all_in_background() -> None:
    """On one core, at a low priority."""
    _start_helpers(_missing(kernel_modules()), 1, _LOW_PRIORITY)


def start_numba() -> None:
    """It sets itself up when it first compiles or loads a function, which takes a third of a second."""
    numba.njit(lambda: 0)()


def all_builds() -> list[Build]:
    return _builds(kernel_modules())


def help_with(modules: Sequence[str], niceness: int) -> None:
    """The work of a helper process."""
    gc.disable()  # The compiler makes millions of objects, and the process ends soon.
    if hasattr(os, "nice"):
        os.nice(niceness)
    for module in modules:
        for build in _builds([module]):
            _stored_unless_busy(build)


def _stored_unless_busy(build: Build) -> bool:
    try:
        build.store()
    except Busy:
        return False
    return True


@cache
def _announce() -> None:
    """Explain the wait, once."""
    logging.getLogger("orepan").warning("orepan is compiling once what this method needs; later runs skip the wait.")


def _together(package: str) -> list[str]:
    return [f"{package}.{name}" for name in getattr(import_module(package), "USED_TOGETHER", ())]


def _builds(modules: Sequence[str]) -> list[Build]:
    return [kernel.usual for module in modules for kernel in _kernels[import_module(module).__name__]]


def _missing(modules: Sequence[str]) -> list[Build]:
    """Those with the most source come first, so that no long one is left for the end."""
    missing = [build for build in _builds(modules) if build.folder and not build.is_stored]
    return sorted(missing, key=lambda build: -len(build.source))


def _start_helpers(builds: Sequence[Build], most: int, niceness: int = 0) -> None:
    if not builds or not sys.executable or getattr(sys, "frozen", False):
        return
    from orepan._threads import n_threads

    modules = list(dict.fromkeys(build.function.__module__ for build in builds))
    # -P and PYTHONPATH make a helper find the modules that this process finds, and no others.
    code = f"from orepan._jit.ahead import help_with; help_with({modules!r}, {niceness})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin on the core that is compiling.
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for _ in range(min(most, len(modules), n_threads(None) - 1)):
        with suppress(OSError):  # This process compiles whatever no helper does.
            helper = subprocess.Popen([sys.executable, "-P", "-c", code], env=environment, **silent)
            atexit.register(helper.wait)
            atexit.register(helper.kill)
