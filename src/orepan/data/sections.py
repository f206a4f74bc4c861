"""What a fitted model says about itself. The terminal, the report and `--json` know how to show each kind.

A section holds plain values in the user's own names and units. A class is given by its place among the model's classes,
which also picks its colour.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np

from orepan._json import Custom, Json, fields_as_json, hidden, optional, to_json


@dataclass(frozen=True)
class Section(Custom):
    kind: ClassVar[str]  # names its template in `rendering`


SectionT = TypeVar("SectionT", bound=Section)


def first_of(kind: type[SectionT], sections: Sequence[Section]) -> SectionT | None:
    return next((section for section in sections if isinstance(section, kind)), None)


@dataclass(frozen=True)
class TableSection(Section):
    """Anything that fits in a table, or in a sentence alone. The first column is text, and the others numbers.

    Parameters
    ----------
    title : str
        The heading.
    text : str, default=""
        A sentence above the table.
    header : list of str
        The names of the columns.
    rows : list of lists of str
        The cells, already formatted.

    Examples
    --------
    >>> TableSection("Classes", header=["class", "share"], rows=[["yes", "64%"]]).rows
    [['yes', '64%']]
    """

    kind = "table"

    title: str
    text: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    def to_json(self) -> Json:
        return {"sections": [fields_as_json(self)]}


@dataclass(frozen=True)
class TreeNode:
    id: int
    depth: int
    branch: str  # the condition that leads to it
    prediction: str
    evidence: str
    rows: float
    shares: list[tuple[int, float]]  # the classes that are large enough to draw
    class_: int | None
    leaves: int
    is_leaf: bool
    has_children: bool  # among the listed nodes
    unfolded: bool  # when the tree is first shown


@dataclass(frozen=True)
class TreeSection(Section):
    """Nodes come depth first. Of a large tree, they are those that most rows pass."""

    kind = "tree"

    leaves: int
    depth: int
    classes: list[str]
    nodes: list[TreeNode]

    def to_json(self) -> Json:
        return {"tree": fields_as_json(self)}


@dataclass(frozen=True)
class RuleLine:
    conditions: list[str]
    prediction: str
    class_: int | None
    evidence: str
    rows: float
    coverage: float
    accuracy: float | None
    interval: tuple[float, float] | None
    spread: float | None


@dataclass(frozen=True)
class RulesSection(Section):
    """`origin` is "tree" for its leaves, "list" where the first that fits decides, or "sketch" of another model."""

    kind = "rules"

    rules: list[RuleLine]
    origin: str
    total: int  # of which `rules` are the widest

    def to_json(self) -> Json:
        return {"rules": to_json(self.rules)}


@dataclass(frozen=True)
class Segment:
    """`rate` is that of the positive class; without one, that of the `prediction`; for a number, the mean."""

    node: int
    conditions: list[str]
    rows: float
    coverage: float
    prediction: str
    rate: float
    interval: tuple[float, float]
    lift: float | None  # the rate over that of all rows
    share: float | None  # of all rows of the class


@dataclass(frozen=True, eq=False)
class SegmentsSection(Section):
    """A tree in a dozen `segments` at most. If it has more leaves and a positive class, `leaves` lists the widest."""

    kind = "segments"

    positive: str | None
    overall: float  # the rate, or mean, of all rows
    segments: list[Segment]
    leaves: list[Segment]
    n_leaves: int
    of_row: np.ndarray = hidden()  # each training row's place among the segments

    def to_json(self) -> Json:
        return {"segments": to_json(self.segments)}


@dataclass(frozen=True)
class OutOfBagSection(Section):
    kind = "out_of_bag"

    oob_score: float


@dataclass(frozen=True)
class Share:
    column: str
    share: float


def ranked_shares(names: Sequence[str], shares: Iterable[float]) -> list[Share]:
    """The columns that have a share, the largest first."""
    found = [Share(name, float(share)) for name, share in zip(names, shares, strict=True) if share > 0]
    return sorted(found, key=lambda item: -item.share)


@dataclass(frozen=True)
class NetworkSection(Section):
    """In JSON, these stand together under `network`."""

    def to_json(self) -> Json:
        return {"network": fields_as_json(self)}


@dataclass(frozen=True)
class RelevanceSection(NetworkSection):
    kind = "relevance"

    relevance: list[Share]


@dataclass(frozen=True)
class DiagramNode:
    name: str
    kind: str  # "column", or the kind of a unit
    layer: int
    inputs: list[str]  # keys of other nodes


@dataclass(frozen=True)
class Diagram:
    output: str
    nodes: dict[str, DiagramNode]


@dataclass(frozen=True)
class FormulaSection(NetworkSection):
    kind = "formula"

    formula: str
    models: int
    units: int
    diagrams: list[Diagram]


@dataclass(frozen=True)
class Prototype:
    answer: str
    class_: int
    rows: int  # that it wins
    cells: list[str]


@dataclass(frozen=True)
class PrototypesSection(Section):
    kind = "prototypes"

    columns: list[str]
    rows: list[Prototype]

    def to_json(self) -> Json:
        return {"network": {"prototypes": fields_as_json(self)}}


@dataclass(frozen=True)
class Plane:
    """One column's value at every unit of a map."""

    column: str
    type: str
    values: list[str] | list[float]


@dataclass(frozen=True)
class MapSection(Section):
    """Each list has a value for every unit. The planes are of the columns that vary most across the map."""

    kind = "map"

    grid: str
    rows: int
    columns: int
    quantization_error: float
    topographic_error: float
    u_matrix: list[float]
    hits: list[float]
    planes: list[Plane]
    classes: list[str] | None = optional()
    answers: list[str] | None = optional()
    of_clusters: bool = hidden(default=False)

    def to_json(self) -> Json:
        entry = {"map": fields_as_json(self)}
        return entry if self.of_clusters else {"network": entry}


@dataclass(frozen=True)
class ResponseLine:
    name: str
    class_: int | None
    answer: list[float]
    spread: list[float] | None  # how far an ensemble's members disagree


@dataclass(frozen=True)
class Response:
    """The mean answer as one column is set to each of these `values`."""

    column: str
    type: str
    values: list[str] | list[float]
    seen: tuple[float, float] | None  # the range of the training rows
    lines: list[ResponseLine]


@dataclass(frozen=True)
class CurvesSection(NetworkSection):
    kind = "curves"

    responses: list[Response]
    models: int = hidden(default=1)


@dataclass(frozen=True)
class LearningCurves:
    step: str  # what the x-axis counts
    first: int
    measure: str
    curves: dict[str, list[float]]


@dataclass(frozen=True)
class LearningSection(NetworkSection):
    kind = "learning"

    learning: LearningCurves | None
    layers: list[int] | None = optional()
    stopped_by: str | None = optional()
    centers: int | None = optional()


@dataclass(frozen=True)
class DendrogramSection(Section):
    kind = "dendrogram"

    merges: list[list[float]] = hidden()  # SciPy's linkage matrix
    labels: list[int] = hidden()
