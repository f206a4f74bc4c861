"""The exported text."""

import sys
from dataclasses import dataclass

from orepan.commands.shared.result import Result
from orepan.formatting import printable
from orepan.rendering.terminal import Printer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExportResult(Result):
    command = "export"

    format: str
    text: str

    def settled_options(self) -> dict[str, str]:
        return {"to": self.format}  # It may have come from the output's name.

    def show(self, out: Printer) -> None:
        stream = out.console.file
        if self.files:
            out.line(f"Wrote {self.files['export']}")
        elif stream == sys.stdout and not stream.isatty():
            # What goes to a file or a program is UTF-8, whatever the terminal's encoding is.
            sys.stdout.buffer.write(self.text.encode())
        else:
            stream.write("\n".join(map(printable, self.text.split("\n"))))
