"""A row's path through a model."""

from dataclasses import dataclass

from orepan._json import inline
from orepan.commands.explain.typed_row import interval_sentence
from orepan.commands.shared.overview import NoteLine, show_notes
from orepan.commands.shared.result import Result
from orepan.data.explanation import Explanation
from orepan.rendering.terminal import Printer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExplainResult(Result):
    command = "explain"

    file: str
    row: int
    place: str
    explanation: Explanation = inline()
    interval: tuple[float, float] | None
    text: str
    notes: list[NoteLine]

    def show(self, out: Printer) -> None:
        out.line((self.file, "bold"), f", {self.place}")
        show_notes(out, self.notes)
        headline, *path, advice = self.text.split("\n")
        out.heading(headline)
        if self.interval:
            out.aside(interval_sentence(*self.interval))
        for line in path:
            out.line(f"  {line}")
        out.line()
        out.line((advice, "cyan"))
