"""One kernel's machine code for one signature, in Numba's disk cache.

Numba would run a damaged file, and crash, so a checksum lies beside the files. A lock keeps two processes from
compiling the same code. A cache that cannot be read or written costs a recompile, and nothing more.
"""

import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name

from orepan._jit.signatures import Signature

_DIGITS = 8  # of a digest in a file's name


class Busy(Exception):
    """Another process, or thread, is compiling this code."""


class Build:
    def __init__(
        self, function: Callable[..., Any], source: str, signature: Signature, options: Mapping[str, object]
    ) -> None:
        self.source = source
        self.signature = signature
        self.options = options
        self.compiled: Any = None
        # Numba names the files after the function, so a copy under a name of its own gives each build its own files.
        version = _digest(source, numba.__version__)
        variant = _digest(signature, sys.implementation.cache_tag, get_host_cpu_name())
        self.function = FunctionType(function.__code__, function.__globals__)
        self.function.__qualname__ = f"{function.__name__}_{version}_{variant}"
        self._of_any_source = f"{function.__module__.rpartition('.')[2]}.{function.__name__}_"
        self._of_this_source = f"{self._of_any_source}{version}"
        self._name = f"{self._of_this_source}_{variant}"

    @cached_property
    def folder(self) -> Path | None:
        """None if there is nowhere to write."""
        try:
            return Path(numba.njit(cache=True)(self.function).stats.cache_path)
        except (RuntimeError, OSError):
            return None

    @property
    def is_stored(self) -> bool:
        try:
            return self._file("crc").read_bytes() == self._checksum()
        except OSError:
            return False

    def load(self) -> Any:
        """The function, from the cache or else compiled now. Raises `Busy`."""
        if self.compiled is None:
            self.store()
        if self.compiled is None:
            self._make()
        return self.compiled

    def store(self) -> None:
        """Compile it, unless it is in the cache. Raises `Busy`."""
        if self.is_stored:
            return
        with self._lock():
            if self.compiled is None and not self.is_stored:  # Whoever had the lock may have just finished.
                self._remove_damaged_and_stale_files()
                self._make()

    def _make(self) -> None:
        dispatcher = numba.njit(cache=self.folder is not None, **self.options)(self.function)
        with suppress(OSError):  # On a full disk, the code is compiled but not stored.
            dispatcher.compile(self.signature)
            if dispatcher.stats.cache_misses:
                self._file("crc").write_bytes(self._checksum())
        if not dispatcher.signatures:  # The files are another user's, and cannot be read.
            dispatcher = numba.njit(self.signature, **self.options)(self.function)
        dispatcher.disable_compile()
        self.compiled = dispatcher

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self._file("lock"), timeout=0))
            except Timeout:
                raise Busy from None
            except (OSError, NotImplementedError):
                pass  # Without a lock, the worst that can happen is that two processes do the same work.
            yield

    def _file(self, ending: str) -> Path:
        if self.folder is None:
            raise FileNotFoundError("there is no cache")
        return self.folder / f"{self._name}.{ending}"

    def _code_files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self._name}-*.nb[ic]")) if self.folder else []

    def _checksum(self) -> bytes:
        return str(zlib.crc32(b"".join(path.read_bytes() for path in self._code_files()))).encode()

    def _remove_damaged_and_stale_files(self) -> None:
        if self.folder is None:
            return
        digest = "[0-9a-f]" * _DIGITS
        every_build = self.folder.glob(f"{self._of_any_source}{digest}_{digest}*")
        stale = [path for path in every_build if not path.name.startswith(self._of_this_source)]
        for path in [*stale, *self._code_files()]:
            with suppress(OSError):
                path.unlink()


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:_DIGITS]
