"""Text for the terminal. A user's text is never read as markup, nor as a control sequence."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from orepan.formatting import printable
from orepan.rendering.findings import Face, Finding, command_line

MOST_LINES = 120
MOST_CLASSES = 30


class Printer:
    def __init__(self, file: TextIO | None = None, face: Face = command_line) -> None:
        # In a notebook, Rich would otherwise draw into the cell and not into the file.
        self.console = Console(file=file, highlight=False, emoji=False, markup=False, force_jupyter=False)
        self.face = face

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Each part is text, or text and its style."""
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        self.console.print(Text.assemble(*((printable(text), style) for text, style in styled)), soft_wrap=True)

    def aside(self, text: str) -> None:
        self.line((f"  {text}", "dim"))

    def heading(self, text: str, aside: str = "") -> None:
        self.line()
        self.line((text, "bold"), (aside and f"  {aside}", "dim"))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """The first column is text, and the others are numbers."""
        table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
        for j, name in enumerate(header):
            table.add_column(Text(printable(name)), justify="right" if j else "left", overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self.console.print(table)

    def findings(self, findings: Iterable[Finding]) -> None:
        self.heading("Findings")
        for finding in findings:
            mark, style = ("!", "yellow") if finding.warning else ("-", "")
            self.line((f"  {mark} {finding.worded(self.face)}", style))

    def files(self, files: Mapping[str, Path]) -> None:
        if files:
            self.line()
        for role, path in files.items():
            self.line(f"{role.replace('_', ' ').capitalize()}: ", (str(path), "cyan"))
