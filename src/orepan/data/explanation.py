"""Why one row got its answer."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from orepan._json import hidden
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
    columns: tuple[str, ...] = hidden(default=())  # those that `because` speaks of, in its order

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

    def with_filled(self, columns: Collection[str]) -> "Explanation":
        """The row lacks these columns, and the model was given values for them."""

        def restated(passage: Passage) -> Passage:
            if not any(name in columns for name in passage.columns):
                return passage
            reasons = passage.because.split("; ", len(passage.columns) - 1)
            said = [
                f"it is missing, and was filled with {reason.removeprefix('it is ')}" if name in columns else reason
                for name, reason in zip(passage.columns, reasons, strict=False)
            ]
            return replace(passage, because="; ".join(said))

        return replace(self, path=list(map(restated, self.path)))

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
