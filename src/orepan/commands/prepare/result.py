"""What each step changed."""

from dataclasses import dataclass

from orepan.commands.shared.overview import NoteLine, StepChange, show_notes, show_steps
from orepan.commands.shared.result import Result
from orepan.formatting import count, quote, some
from orepan.rendering.terminal import Printer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PrepareResult(Result):
    command = "prepare"

    file: str
    rows_read: int
    columns_read: int
    rows: int
    target: str | None
    untouched: list[str]
    steps: list[StepChange]
    notes: list[NoteLine]

    def show(self, out: Printer) -> None:
        out.line((self.file, "bold"), f": {count(self.rows_read, 'row')}, {count(self.columns_read, 'column')}")
        show_notes(out, self.notes)
        left_alone = [self.target, *self.untouched] if self.target else self.untouched
        if left_alone:
            out.aside(f"Changed only by a step that names it: {some(map(quote, left_alone))} (--no-target, --use).")
        show_steps(out, self.steps)
        out.files(self.files)
