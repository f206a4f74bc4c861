"""A table's columns and rows, and what is wrong with them."""

from dataclasses import dataclass, field

from orepan._json import hidden, inline
from orepan.commands.profile.columns import ColumnProfile
from orepan.commands.profile.distribution import Distribution
from orepan.commands.profile.rows import RowProfile
from orepan.commands.shared.overview import Guards, NoteLine, show_notes
from orepan.commands.shared.result import Reported
from orepan.formatting import count, p_value_text
from orepan.rendering.findings import Finding
from orepan.rendering.terminal import Printer

_MOST_LINES = 60
_MOST_CARDS = 300


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProfileResult(Reported):
    """What `orepan.profile` returns.

    Attributes
    ----------
    columns : list
        Each one's `name`, `type`, `role`, `missing` and `distinct`; and its `rank` against the target.
    identifiers, constants, leaks : list of str
        The names of the columns of that kind.
    distribution : Distribution or None
        The fits to `column`, with the `verdict` and the `answer`.
    findings : list
        Each has a `code`, its `text` and its `values`.
    """

    command = "profile"

    file: str
    rows: int
    target: str | None
    groups: list[str]  # the classes that the histograms count apart
    class_rows: dict[str, int]
    columns: list[ColumnProfile]
    row_profile: RowProfile = inline()
    identifiers: list[str]
    constants: list[str]
    leaks: list[str]
    guards: Guards | None = hidden(default=None)
    distribution: Distribution | None
    notes: list[NoteLine]
    findings: list[Finding] = field(default_factory=list)

    def show(self, out: Printer) -> None:
        out.line((self.file, "bold"), f": {count(self.rows, 'row')}, {count(len(self.columns), 'column')}")
        show_notes(out, self.notes, self.columns)
        if self.distribution:
            _show_distribution(out, self.distribution)
        else:
            _show_columns(out, self.columns)
            out.findings(self.findings)
        out.files(self.files)

    def _page_values(self) -> dict[str, object]:
        return {"carded": _most_telling(self.columns, _MOST_CARDS)}


def _show_columns(out: Printer, columns: list[ColumnProfile]) -> None:
    header = ["column", "type", "missing", "values"]
    is_ranked = any(column.rank for column in columns)
    if is_ranked:
        header += ["rank", "ratio", "chi2"]
    out.heading("Columns", "ranked by gain ratio against the target" if is_ranked else "")
    out.table(header, [_cells(column)[: len(header)] for column in _most_telling(columns, _MOST_LINES)])
    if len(columns) > _MOST_LINES:
        out.aside(
            f"... and {len(columns) - _MOST_LINES:,} more. The report has up to {_MOST_CARDS}, and --json has all."
        )


def _most_telling(columns: list[ColumnProfile], most: int) -> list[ColumnProfile]:
    """All in order; or of too many, the target and the best ranked."""
    if len(columns) <= most:
        return columns
    return sorted(columns, key=lambda column: (column.role != "target", column.rank or len(columns)))[:most]


def _cells(column: ColumnProfile) -> list[str]:
    numbers = column.numbers
    values = f"{numbers.shown['min']} to {numbers.shown['max']}" if numbers else f"{column.distinct:,} distinct"
    cells = [column.name, column.type, f"{column.missing:,}", values]
    if found := column.association:
        return [*cells, str(column.rank), f"{found.gain_ratio:.3f}", f"{found.chi2:,.0f}"]
    return [*cells, "" if column.role == "input" else column.role, "", ""]


def _show_distribution(out: Printer, found: Distribution) -> None:
    out.heading(found.column, f"{found.rows:,} values, mean {found.mean:.5g}, sd {found.sd:.5g}")
    bins = [[own.bin, f"{own.observed:,}", f"{own.expected:,.1f}"] for own in found.table]
    out.table(["bin", "observed", f"expected if {found.fits[0].family}"], bins[:_MOST_LINES])
    out.line()
    fits = [[fit.family, f"{fit.chi2:.4g}", str(fit.dof), p_value_text(fit.p_value), fit.verdict] for fit in found.fits]
    out.table(["family", "chi-square", "dof", "p", "verdict"], fits)
    out.line()
    out.line(found.verdict)
    if found.answer:
        out.line((found.answer, "bold"))
