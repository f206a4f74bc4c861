"""Why one row got its answer."""

from dataclasses import dataclass

from orepan.formatting import printable

_MOST_LINES = 60


@dataclass(frozen=True)
class Change:
    """Set `column` to `value`, which is an example of `condition`."""

    column: str
    condition: str
    value: object
    shown: str

    def __str__(self) -> str:
        says_all = self.condition.endswith((f" {self.shown}", "missing"))
        return self.condition if says_all else f"{self.condition} (such as {self.shown})"


@dataclass(frozen=True)
class Passage:
    """A node that the row reaches, and the `share` of the row that does. Only a leaf has an `answer`."""

    node: int
    depth: int
    condition: str
    because: str
    share: float
    answer: str | None = None
    evidence: str = ""

    def __str__(self) -> str:
        end = "" if self.answer is None else f": {self.answer}{self.evidence and f' ({self.evidence})'}"
        return f"{'|   ' * self.depth}{self.condition}{self.because and f' [{self.because}]'}{end}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """`shares` are the classes' probabilities. After `changes`, the answer would be `otherwise`."""

    prediction: object
    headline: str
    shares: dict[str, float]
    path: list[Passage]
    changes: list[Change]
    otherwise: str | None

    @property
    def advice(self) -> str:
        if not self.changes:
            return "No change of the inputs was found that alters the answer."
        return f"The answer would be {self.otherwise} with {' and '.join(map(str, self.changes))}."

    def __repr__(self) -> str:
        lines = [self.headline, *map(str, self.path[:_MOST_LINES])]
        if len(self.path) > _MOST_LINES:
            lines.append(f"... and {len(self.path) - _MOST_LINES:,} more")
        return "\n".join(map(printable, [*lines, self.advice]))
