"""What the generated pages share."""

from collections.abc import Iterable, Sequence

NOTICE = "<!-- Written by `python -m tools.reference`. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    body = [_line(row) for row in rows]
    if not body:
        return ""
    return "\n".join([_line(header), "|" + "---|" * len(header), *body])


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
