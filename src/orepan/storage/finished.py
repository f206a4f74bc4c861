"""The finished parts of long runs, kept as they come, so that a run that was killed goes on where it stopped."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from orepan._code import code_digest
from orepan.errors import OrepanError

_APPLICATION = 0x6F72_6570  # "orep" in ASCII: SQLite's mark of whose file it is
_LOCK_TIMEOUT = 30  # seconds


def key_of(*parts: object) -> str:
    """A digest of what determines a result, which includes the code that computes it."""
    return hashlib.sha256(repr((code_digest(), *parts)).encode()).hexdigest()


class Finished:
    """Results by key. Each is written whole, and at once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> Any:
        """The result that was stored under `key`, or None."""
        row = self._connection.execute("SELECT result FROM finished WHERE key = ?", [key]).fetchone()
        return None if row is None else json.loads(row[0])

    def put(self, key: str, result: Any) -> None:
        """Store anything that JSON can hold."""
        self._connection.execute("INSERT OR REPLACE INTO finished VALUES (?, ?)", [key, json.dumps(result)])


@contextmanager
def open_finished(path: Path) -> Iterator[Finished]:
    """Open or create the store. A database of another program is refused, and not changed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT, isolation_level=None)) as connection:
            # Two runs may start at once, so checking and marking the file are one transaction.
            connection.execute("BEGIN IMMEDIATE")
            (owner,) = connection.execute("PRAGMA application_id").fetchone()
            if owner != _APPLICATION and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise OrepanError(f"{path} is not orepan's, and is left as it is. Name another place with -o.")
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute("CREATE TABLE IF NOT EXISTS finished (key TEXT PRIMARY KEY, result TEXT NOT NULL)")
            connection.execute("COMMIT")
            yield Finished(connection)
    except (sqlite3.Error, FileExistsError, NotADirectoryError, PermissionError) as error:
        raise OrepanError(
            f"Cannot keep finished work in {path}: {error}. Remove it, or name another place with -o."
        ) from None
