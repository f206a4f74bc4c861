"""A scorecard or a linear model, as a section."""

from dataclasses import dataclass
from textwrap import wrap

from orepan._json import Json, fields_as_json
from orepan.data.sections import Section
from orepan.formatting import count, printable, signed

_WIDTH = 100


@dataclass(frozen=True)
class CardLine:
    text: str
    points: list[float]  # for each of the card's classes; one for a number


@dataclass(frozen=True)
class CardGroup:
    columns: list[str]
    lines: list[CardLine]


@dataclass(frozen=True)
class Effect:
    """The points that a column gives at these `values`, which `labels` spell. Unless `discrete`, they are joined."""

    column: str
    discrete: bool
    values: list[float]
    labels: list[str]
    points: list[list[float]]  # by class
    if_missing: list[float] | None
    with_others: bool  # whether it is in a product, so that these are means


@dataclass(frozen=True)
class CardSection(Section):
    """`scale` says what a total stands for: "value", "log value" or "log odds"."""

    kind = "card"

    title: str
    target: str
    scale: str
    classes: list[str]  # those that have points; of two, only the positive one
    n_lines: int
    start: list[float]
    groups: list[CardGroup]
    typical: dict[str, str]  # by column, what a missing or unseen value counts as
    rule: str  # from the total to the answer, in words
    table: list[tuple[int, str]]  # some totals, with their answers
    effects: list[Effect]

    def to_json(self) -> Json:
        return {"card": fields_as_json(self)}

    @property
    def heading(self) -> str:
        return f"{self.title} for {self.target}" + (f" = {self.classes[0]}" if len(self.classes) == 1 else "")

    def body(self) -> list[tuple[str, str]]:
        """Each line as its points and its text. A heading has no points."""
        headers = self.classes if len(self.classes) > 1 else [""]
        every = [self.start, *(line.points for group in self.groups for line in group.lines)]
        widths = [max(len(name), *(len(signed(points[k])) for points in every)) for k, name in enumerate(headers)]

        def aligned(cells: list[str]) -> str:
            return "  ".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))

        lines = [(aligned(headers), "")] if len(headers) > 1 else []
        lines.append((aligned(list(map(signed, self.start))), "to start with"))
        for group in self.groups:
            lines.append(("", " and ".join(group.columns)))
            lines += [(aligned(list(map(signed, line.points))), line.text) for line in group.lines]
        return lines

    def footer(self) -> list[str]:
        lines = wrap(self.rule, _WIDTH)
        if self.table:
            widths = [max(len(str(total)), len(answer)) for total, answer in self.table]
            totals = (str(total).rjust(width) for (total, _), width in zip(self.table, widths, strict=True))
            answers = (answer.rjust(width) for (_, answer), width in zip(self.table, widths, strict=True))
            name = "probability" if self.classes else "value"
            lines += [" ".join(["  " + "total".ljust(len(name)), *totals]), " ".join([f"  {name}", *answers])]
        if self.typical:
            listed = "; ".join(f"{name} = {value}" for name, value in self.typical.items())
            lines.append(f"A missing or unseen value counts as: {listed}")
        return lines

    def to_text(self) -> str:
        body = (f"  {points}  {text}".rstrip() if points else text for points, text in self.body())
        return "\n".join(map(printable, [f"{self.heading} ({count(self.n_lines, 'line')})", *body, *self.footer()]))
