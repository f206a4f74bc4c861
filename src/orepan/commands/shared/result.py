"""What every command returns. The terminal, `--json`, the report and the workbench all start from it."""

import html
import inspect
import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from orepan._json import Json, fields_as_json, hidden
from orepan.rendering.findings import Face, command_line
from orepan.rendering.html import render
from orepan.rendering.terminal import Printer


@dataclass(frozen=True)
class Brief:
    """A run in a few words, for a list of runs."""

    result: str
    remark: str = ""
    notes: list[str] = field(default_factory=list)


# Subclasses say `repr=False` too, or the dataclass would hide the text behind a list of fields.
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    command: ClassVar[str]

    files: dict[str, Path] = field(default_factory=dict)  # by their role, the main one first
    seconds: float = 0.0
    face: Face = hidden(default=command_line)

    @abstractmethod
    def show(self, out: Printer) -> None:
        """Print it for a person."""

    def brief(self) -> Brief:
        return Brief("done")

    def settled_options(self) -> dict[str, str]:
        """Options that the run took from its context, and that its recipe needs in order to repeat it."""
        return {}

    def to_dict(self) -> Json:
        """What `--json` prints."""
        return {"command": self.command} | fields_as_json(self)

    def to_text(self) -> str:
        """What the command prints."""
        text = io.StringIO()
        self.show(Printer(text, self.face))
        return text.getvalue().rstrip()

    def __repr__(self) -> str:
        return self.to_text()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reported(Result):
    """The base of the results that have a report.

    Its template is the `report.html` beside the subclass.

    Attributes
    ----------
    files : dict
        The paths that were written, by their role. The main one is first.
    seconds : float
        How long the command took.
    """

    def to_html(self) -> str:
        """The report, as one page that needs nothing else."""
        template = Path(inspect.getfile(type(self))).with_name("report.html")
        return render(template, **vars(self) | {"command": self.command, "result": self} | self._page_values())

    def _page_values(self) -> dict[str, object]:
        """What the template needs beside the fields, such as charts."""
        return {}

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe title="orepan {self.command}" sandbox="allow-scripts" srcdoc="{html.escape(self.to_html())}" '
            'style="width:100%;height:720px;border:0;resize:vertical"></iframe>'
        )
