"""What a reader should know first about a clustering."""

from collections.abc import Iterator

from orepan.clustering.base import Suggestion
from orepan.commands.cluster.result import ClusterResult
from orepan.formatting import count, percent, quote
from orepan.rendering.findings import Finding, Option, fact, warning, warnings_first

# Kaufman and Rousseeuw's silhouettes
_WEAK = 0.25
_CLEAR = 0.5


def findings_of(result: ClusterResult) -> list[Finding]:
    return warnings_first(list(_findings(result)))


def _findings(result: ClusterResult) -> Iterator[Finding]:
    for text in result.warnings:
        yield warning("fewer_clusters", text)
    if len(result.clusters) > 1:
        yield _separation(len(result.clusters), result.silhouette)
    if result.suggestion:
        yield _chosen_size(result.suggestion)
    if result.split_by:
        text = f"The clusters only repeat the categories of {quote(result.split_by)}. To look past them, use "
        yield warning("repeats_a_column", text, Option("ignore"), ".", column=result.split_by)
    if surrogate := result.surrogate:
        rules = count(surrogate.tree.leaves, "rule")
        text = f"{rules} put {percent(surrogate.fidelity, 1)} of the rows in their cluster."
        yield fact("rules", text, fidelity=surrogate.fidelity)
    if agreement := result.agreement:
        text = f"With {quote(agreement.column)}, the adjusted Rand index is {agreement.rand:.2f}: "
        yield fact("agreement", text, "1 is the same, and 0 is chance.", rand=agreement.rand)


def _separation(n_clusters: int, silhouette: float) -> Finding:
    if silhouette < _WEAK:
        text = f"The clusters are weak (silhouette {silhouette:.2f}): the table may have no natural groups."
        return warning("weak_clusters", text, silhouette=silhouette)
    how = "well" if silhouette >= _CLEAR else "fairly well"
    text = f"The {n_clusters:,} clusters are {how} apart: silhouette {silhouette:.2f}, of at most 1."
    return fact("separation", text, silhouette=silhouette)


def _chosen_size(suggestion: Suggestion) -> Finding:
    by_count = suggestion["setting"] == "n_clusters"
    tried = suggestion["tried"]
    return fact(
        "chosen_size",
        f"Of the {'numbers' if by_count else 'diameters'} from {min(tried):g} to {max(tried):g}, ",
        f"{suggestion['chosen']:g} has the best silhouette, after a penalty for more clusters. Choose your own with ",
        Option("clusters") if by_count else Option("set", "max_diameter="),
        ".",
        chosen=suggestion["chosen"],
    )
