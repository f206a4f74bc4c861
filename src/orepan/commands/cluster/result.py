"""Clusters, and the words and rules that describe them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from orepan._json import hidden, inline
from orepan.clustering.base import Clusterer, Suggestion
from orepan.commands.cluster.pictures import MOST_DOTS, rows_chart, suggestion_chart
from orepan.commands.cluster.profiles import Cluster
from orepan.commands.shared.overview import MethodUsed, Overview
from orepan.commands.shared.result import Brief, Reported
from orepan.data.sections import RulesSection, Section, Share, TreeSection
from orepan.formatting import count, percent
from orepan.rendering.findings import Finding
from orepan.rendering.terminal import Printer

_MOST_PROFILED = 300  # columns
_MOST_CLUSTERS = 20


@dataclass(frozen=True)
class Agreement:
    """The adjusted Rand index between the clusters and a column that was left out."""

    column: str
    rand: float


@dataclass(frozen=True, kw_only=True)
class Surrogate:
    """A small tree that imitates the clustering. `fidelity` is the share of rows that it puts in their cluster."""

    tree: TreeSection = inline()
    rules: RulesSection = inline()
    fidelity: float
    importance: list[Share]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClusterResult(Reported):
    """What `orepan.cluster` returns.

    Attributes
    ----------
    model : estimator
        It assigns new rows.
    labels : array
        Each row's cluster. The largest is 0.
    clusters : list
        Each one's `rows`, `share` and `description`.
    silhouette : float
        The mean silhouette coefficient, from -1 to 1.
    findings : list
        Each has a `code`, its `text` and its `values`.
    """

    command = "cluster"

    overview: Overview = inline()
    method: MethodUsed
    warnings: list[str]
    clusters: list[Cluster]
    silhouette: float
    suggestion: Suggestion | None
    split_by: str | None  # a column whose categories the clusters only repeat
    agreement: Agreement | None
    surrogate: Surrogate | None = inline()
    sections: list[Section] = inline()
    findings: list[Finding] = field(default_factory=list)
    model: Clusterer = hidden()
    labels: np.ndarray = hidden()
    drawn: tuple[pd.DataFrame, np.ndarray] = hidden()  # the rows that have weight, and their clusters

    def show(self, out: Printer) -> None:
        self.overview.show(out, f"{count(self.overview.rows, 'row')}, {count(len(self.overview.columns), 'column')}")
        out.heading(count(len(self.clusters), "cluster"), self.method.name)
        for own in self.clusters[:_MOST_CLUSTERS]:
            size = f" ({count(own.rows, 'row')}, {percent(own.share)}): "
            out.line((f"  {own.cluster}", "bold green"), (size, "dim"), own.description)
        if len(self.clusters) > _MOST_CLUSTERS:
            out.aside(f"... and {len(self.clusters) - _MOST_CLUSTERS:,} smaller ones")
        if self.surrogate:
            out.heading("Rules")
            for rule in sorted(self.surrogate.rules.rules[: 2 * _MOST_CLUSTERS], key=lambda rule: rule.class_ or 0):
                premise = " and ".join(rule.conditions) or "always"
                out.line((f"  {rule.prediction}", "bold green"), f" if {premise}", (f" ({rule.evidence})", "dim"))
        out.findings(self.findings)
        out.files(self.files)

    def brief(self) -> Brief:
        return Brief(count(len(self.clusters), "cluster"), f"silhouette {self.silhouette:.2f}")

    def _page_values(self) -> dict[str, object]:
        return vars(self.overview) | {
            "rows_chart": rows_chart(*self.drawn),
            "suggestion_chart": self.suggestion and suggestion_chart(self.suggestion),
            "most_dots": MOST_DOTS,
            "profiled": self._profiled_columns(),
        }

    def _profiled_columns(self) -> list[int]:
        """All in order; or of too many, those in which a cluster stands out most."""
        shifts = np.abs([[own.shift for own in cluster.columns] for cluster in self.clusters if cluster.columns])
        if shifts.shape[1] <= _MOST_PROFILED:
            return list(range(shifts.shape[1]))
        return np.argsort(-shifts.max(axis=0), kind="stable")[:_MOST_PROFILED].tolist()
