"""What was predicted, in counts."""

from dataclasses import dataclass

from orepan.commands.shared.new_rows import Unseen
from orepan.commands.shared.overview import NoteLine, show_notes
from orepan.commands.shared.result import Brief, Result
from orepan.formatting import count, quote, some
from orepan.rendering.terminal import MOST_CLASSES, Printer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PredictResult(Result):
    command = "predict"

    file: str
    rows: int
    target: str
    positive: str | None  # the class that `probability` is of
    top: int | None  # how many rows were written, if not all
    added: dict[str, str]  # the name in the file of each new column
    predicted: dict[str, int]  # rows by class, the commonest first
    unseen: list[Unseen]
    notes: list[NoteLine]

    def show(self, out: Printer) -> None:
        out.line((self.file, "bold"), f": predicted {quote(self.target)} for {count(self.rows, 'row')}")
        if self.positive is not None:
            out.aside(f"{quote(self.added['probability'])} is that of {quote(self.positive)} (--positive).")
        if self.top is not None:
            out.aside(f"Wrote the {count(self.top, 'row')} for which it is highest.")
        show_notes(out, self.notes)
        if self.predicted:
            rows = [[name, f"{n:,}"] for name, n in self.predicted.items()]
            out.line()
            out.table(["prediction", "rows"], rows[:MOST_CLASSES])
        out.files(self.files)

    def brief(self) -> Brief:
        counts = some(f"{n:,} {name}" for name, n in self.predicted.items())
        return Brief(f"{count(self.rows, 'row')} scored", counts, [note.for_files for note in self.notes])
