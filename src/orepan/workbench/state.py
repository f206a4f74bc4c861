"""What has been decided in a project, and what it was before each change."""

from dataclasses import dataclass, field, replace
from typing import Any

from orepan._json import Json

PART_MARK = "#"  # in a table's key, between its file and its sheet. No stored file has it in its name.
_MOST_UNDONE = 100  # changes


@dataclass(frozen=True)
class Work:
    """What has been decided about one table. `reading` and `choices` have a recipe's keys."""

    reading: Json = field(default_factory=dict)
    choices: Json = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    tree: Json = field(default_factory=lambda: {"method": "c45"})
    edits: list[str] = field(default_factory=list)
    edited_for: Json = field(default_factory=dict)  # the table that the edits' node numbers refer to
    shelved: Json = field(default_factory=dict)  # the types and choices of columns that the reading lacks


@dataclass(frozen=True)
class Earlier:
    """What a change replaced."""

    what: str  # the change, in words
    table: str | None  # empty if the change had nothing to do with a table
    removed: list[str]
    works: dict[str, Work]  # only those that it changed

    @classmethod
    def from_plain(cls, stored: Json) -> "Earlier":
        return cls(stored["what"], stored["table"], stored["removed"], _works(stored))


@dataclass(frozen=True)
class State:
    revision: int = 0
    table: str | None = None
    works: dict[str, Work] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # files and runs' folders, which stay on the disk
    undo: list[Earlier] = field(default_factory=list)
    redo: list[Earlier] = field(default_factory=list)

    @classmethod
    def from_plain(cls, stored: Json) -> "State":
        undo, redo = ([Earlier.from_plain(own) for own in stored.get(key, ())] for key in ("undo", "redo"))
        return cls(int(stored["revision"]), stored["table"], _works(stored), stored.get("removed", []), undo, redo)

    @property
    def work(self) -> Work:
        return self.work_of(self.table or "")

    def work_of(self, table: str) -> Work:
        return self.works.get(table, Work())

    def with_work(self, **changes: Any) -> "State":
        return replace(self, works=self.works | {str(self.table): replace(self.work, **changes)})

    def after(self, before: "State", what: str) -> "State":
        """This state, from which `undone` leads back to the one `before`."""
        return replace(self, undo=[*self.undo, before._as_earlier(self, what)][-_MOST_UNDONE:], redo=[])

    def undone(self) -> "State":
        *undo, last = self.undo
        restored = self._restoring(last)
        return replace(restored, undo=undo, redo=[*self.redo, self._as_earlier(restored, last.what)])

    def redone(self) -> "State":
        *redo, last = self.redo
        restored = self._restoring(last)
        return replace(restored, undo=[*self.undo, self._as_earlier(restored, last.what)], redo=redo)

    def _as_earlier(self, later: "State", what: str) -> Earlier:
        changed = [table for table in later.works if later.work_of(table) != self.work_of(table)]
        # To undo a change is also to go back to the table that it was made on.
        table = self.table if self.table != later.table else changed[0] if changed else ""
        return Earlier(what, table, self.removed, {own: self.work_of(own) for own in changed})

    def _restoring(self, earlier: Earlier) -> "State":
        table = self.table if earlier.table == "" else earlier.table
        return replace(self, table=table, removed=earlier.removed, works=self.works | earlier.works)


def _works(stored: Json) -> dict[str, Work]:
    return {name: Work(**work) for name, work in stored["works"].items()}


def file_of(table: str) -> str:
    return table.partition(PART_MARK)[0]


def name_of(table: str) -> str:
    """As the user knows it."""
    file, _, part = table.partition(PART_MARK)
    return file.rpartition("/")[2] + (part and f" · {part}")
