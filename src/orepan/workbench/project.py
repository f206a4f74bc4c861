"""A project folder: the files that were added, what is being worked on, and the runs. See docs/workbench.md."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import RLock
from typing import Any

from filelock import FileLock, Timeout

from orepan._files import at_home, replacing
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.workbench.state import State

FORMAT = 1
MANIFEST = "project.json"
FILES = "files"
RUNS = "runs"

_LONGEST_NAME = 80
_MOST_SHOWN = 500  # states
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # on Windows


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.lock = RLock()
        self._shown: dict[str, State] = {}  # by their revisions, as open tabs may still show them
        try:
            stored = self.read(MANIFEST)
            if stored and stored["format"] != FORMAT:
                raise OrepanError(
                    f"{folder} is in project format {quote(stored['format'])}. Upgrade orepan to open it."
                )
            self.state = State.from_plain(stored) if stored else State()
        except (LookupError, TypeError, AttributeError):
            raise OrepanError(
                f"{folder / MANIFEST} is damaged. Remove it to start anew; the files and runs stay."
            ) from None
        self._keep(self.state)

    @classmethod
    @contextmanager
    def opened(cls, folder: Path) -> Iterator["Project"]:
        """For one workbench at a time."""
        folder = at_home(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (
                not (folder / MANIFEST).exists()
                and not (folder / ".lock").exists()
                and any(not p.name.startswith(".") for p in folder.iterdir())
            ):
                raise OrepanError(f"{folder} holds other files, and is no project. Name a new folder.")
            lock = FileLock(folder / ".lock", thread_local=False)
            lock.acquire(timeout=0)
        except Timeout:
            raise OrepanError(f"{folder} is open in another workbench. Use that one, or name another folder.") from None
        except OSError as error:
            raise OrepanError(f"Cannot keep a project in {folder}: {error.strerror}. Name another folder.") from None
        try:
            yield cls(folder)
        finally:
            lock.release()

    def path(self, name: str | Path) -> Path:
        """Every file that is read or written is found through here."""
        if "\0" in str(name) or not (path := (self.folder / name).resolve()).is_relative_to(self.folder):
            raise OrepanError(f"{quote(name)} is not in the project's folder. Add it on the Data page.")
        return path

    def read(self, name: str) -> Any:
        """JSON, or None if there is no such file."""
        try:
            return json.loads(self.path(name).read_text("utf-8"))
        except FileNotFoundError:
            return None
        except (OSError, UnicodeError, json.JSONDecodeError):
            raise OrepanError(f"The project's file {name} is damaged. Remove it to go on.") from None

    def write(self, name: str, value: Any) -> None:
        write_json(self.path(name), value)

    def _keep(self, state: State) -> None:
        self.write(MANIFEST, {"format": FORMAT, **asdict(state)})
        self.state = state
        self._shown = dict([*self._shown.items(), (str(state.revision), state)][-_MOST_SHOWN:])

    def shown(self, revision: str | None) -> State:
        """The state that a page showed, whatever other tabs have done since."""
        return self.state if revision is None else self._shown.get(revision) or self.current(revision)

    def current(self, revision: str) -> State:
        """The state, if it is still the one that a page showed."""
        if str((state := self.state).revision) != revision:
            raise OrepanError("The project was changed in another tab, so this was not done. Reload the page.")
        return state

    def change(self, new: State, what: str | None = None) -> None:
        """`new` must come from the current state. A change that says `what` it does can be undone."""
        with self.lock:
            old = self.current(str(new.revision))
            self._keep(replace(new.after(old, what) if what else new, revision=old.revision + 1))

    def files(self) -> list[str]:
        found = sorted(self.path(FILES).glob("*/[!.]*"), key=lambda path: (path.name.lower(), path.lstat().st_mtime))
        names = (path.relative_to(self.folder).as_posix() for path in found)
        return [name for name in names if name not in self.state.removed]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A name for a file that is gone afterwards."""
        path = self.path(f".scratch-{os.urandom(8).hex()}")
        try:
            yield path
        except OSError as error:
            raise OrepanError(f"Cannot write to the project's folder: {error.strerror}.") from None
        finally:
            path.unlink(missing_ok=True)

    def add_file(self, source: Path, name: str) -> str:
        """Move `source` in. Its folder is named after its content, so no file ever changes or replaces another."""
        with source.open("rb") as file:
            stored = f"{FILES}/{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}/{safe_name(name)}"
        with replacing(self.path(stored)) as (temporary,):
            source.replace(temporary)
        with self.lock:
            if stored in (removed := self.state.removed):
                self.change(replace(self.state, removed=[name for name in removed if name != stored]))
        return stored


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as (temporary,):
        temporary.write_text(json.dumps(value, indent=1), encoding="utf-8")


def safe_name(name: str) -> str:
    """A name that is one harmless part of a path on any system."""
    name = re.sub(r"[^\w .()+&-]", "_", re.split(r"[/\\]", name)[-1]).strip(". ")
    name = name.encode()[-2 * _LONGEST_NAME :].decode(errors="ignore")[-_LONGEST_NAME:].strip(". ")
    return f"_{name}" if _RESERVED.fullmatch(name) else name or "table"
