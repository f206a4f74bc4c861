"""Clusters as plain data, in words and in pictures."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from orepan.clustering.base import PRICE, centres_of
from orepan.data.dense import moments
from orepan.data.schema import Schema
from orepan.formatting import COLOURS, count, percent, quote
from orepan.reports.charts import INK, chart
from orepan.reports.network_pictures import pictures_of_map
from orepan.reports.networks import show_value
from orepan.reports.reduction_pictures import plane_of

Summary = dict[str, Any]

MOST_LISTED = 40
MOST_DOTS = 2_000
# in standard deviations; and Kaufman and Rousseeuw's silhouettes
_STANDS_OUT = 0.5
_WEAK = 0.25
_CLEAR = 0.5
_LEAVES = 40


def summarise_clusters(X: pd.DataFrame, labels: np.ndarray, weight: np.ndarray, n_clusters: int) -> list[Summary]:
    """Each cluster's typical values, and how far each is from the whole table's, in standard deviations."""
    schema = Schema.learn(X)
    points = schema.points(X)
    sizes = np.bincount(labels, weight, n_clusters)
    centres = centres_of(points, labels, weight, schema.nominal)
    clusters: list[Summary] = [
        {"cluster": k, "rows": float(size), "share": float(size / sizes.sum()), "columns": []}
        for k, size in enumerate(sizes)
    ]
    for column, values, own in zip(schema.columns, points.T, centres.T, strict=True):
        known = ~np.isnan(values)
        mean, deviation = moments(values[known], weight[known])
        for k, centre in enumerate(own[:MOST_LISTED].tolist()):
            shift = (centre / 2 - mean / 2) / (deviation or np.inf) * 2
            text = show_value(column, centre, deviation)
            if column.nominal and text:
                usual, here = (
                    np.average(values[rows] == centre, weights=weight[rows]) for rows in (known, known & (labels == k))
                )
                shift = max(0.0, here - usual) / (np.sqrt(usual * (1 - usual)) or np.inf)
                text = f"{text} ({percent(here)})"
            clusters[k]["columns"].append(
                {"name": column.name, "type": column.kind.value, "typical": text, "shift": float(np.nan_to_num(shift))}
            )
    return [cluster | {"description": _describe(cluster["columns"])} for cluster in clusters]


def _describe(columns: list[Summary]) -> str:
    def words(column: Summary) -> str:
        if column["type"] == "nominal":
            return f"{column['name']} is {column['typical']}"
        low, high = ("early", "late") if column["type"] == "date" else ("low", "high")
        return f"{high if column['shift'] > 0 else low} {column['name']} ({column['typical']})"

    top = sorted((c for c in columns if abs(c["shift"]) >= _STANDS_OUT), key=lambda c: -abs(c["shift"]))[:3]
    return ", ".join(map(words, top)) or ("near the average in every column" if columns else "")


def findings_of(summary: Summary) -> list[Summary]:
    n = len(summary["clusters"])
    silhouette = summary["silhouette"]
    suggestion = summary["suggestion"]
    warnings = list(summary["warnings"])
    facts = []
    if n > 1 and silhouette < _WEAK:
        warnings.append(f"The clusters are weak (silhouette {silhouette:.2f}): the table may have no natural groups.")
    elif n > 1:
        facts.append(
            f"The {n:,} clusters are {'well' if silhouette >= _CLEAR else 'fairly well'} apart: "
            f"silhouette {silhouette:.2f}, of at most 1."
        )
    if suggestion:
        by_count = suggestion["setting"] == "n_clusters"
        tried = suggestion["tried"]
        size, option = ("number", "--clusters") if by_count else ("diameter", "--set max_diameter=")
        facts.append(
            f"The {size} {suggestion['chosen']:g} was the best from {min(tried):g} to {max(tried):g}, by a silhouette "
            f"that must rise by {PRICE} for twice as many clusters. Choose your own with {option}."
        )
    if summary["split_by"]:
        warnings.append(
            f"The clusters only repeat the categories of {quote(summary['split_by'])}. To look past them, --ignore it."
        )
    if "tree" in summary:
        facts.append(
            f"{count(summary['tree']['leaves'], 'rule')} put "
            f"{percent(summary['fidelity'], 1)} of the rows in their cluster."
        )
    if agreement := summary["agreement"]:
        facts.append(
            f"With {quote(agreement['column'])}, the adjusted Rand index is {agreement['rand']:.2f}: "
            "1 is the same, and 0 is chance."
        )
    return [{"text": text, "warning": text in warnings} for text in warnings + facts]


def pictures_of(summary: Summary, X: pd.DataFrame, labels: np.ndarray, merges: np.ndarray | None) -> Summary:
    pictures = {"suggestion": summary["suggestion"] and chart(partial(_draw_suggestion, summary["suggestion"]), 5, 3.4)}
    if "map" in summary:
        pictures |= pictures_of_map(summary["map"])
    if merges is not None and len(merges):
        pictures["dendrogram"] = chart(partial(_draw_dendrogram, merges, labels), 9, 3.4)
    rows, (project, axes) = (
        np.random.default_rng(0).permutation(len(X))[:MOST_DOTS],
        plane_of(X.iloc[:: 1 + len(X) // 20_000]),
    )

    def draw_rows(plot: Any) -> None:
        colours = [COLOURS[k % len(COLOURS)] for k in labels[rows]]
        plot.scatter(*project(X.iloc[rows]).T, c=colours, s=12, linewidths=0, alpha=0.8, rasterized=True)
        plot.set(xlabel=axes[0][:40], ylabel=axes[1][:40])

    return pictures | {"rows": chart(draw_rows, 5, 3.4)}


def _draw_suggestion(suggestion: Summary, plot: Any) -> None:
    by_count = suggestion["setting"] == "n_clusters"
    plot.plot(suggestion["tried"], suggestion["silhouettes"], "o-", color=COLOURS[0])
    plot.axvline(suggestion["chosen"], color=INK, linestyle="--", linewidth=1)
    plot.set(xlabel="clusters" if by_count else "largest diameter", ylabel="silhouette")
    plot.xaxis.set_major_locator(MaxNLocator(integer=by_count))


def _draw_dendrogram(merges: np.ndarray, labels: np.ndarray, plot: Any) -> None:
    cluster = labels.tolist()
    sizes = [1] * len(labels) + merges[:, 3].astype(int).tolist()
    for a, b in merges[:, :2].astype(int).tolist():  # A branch has a cluster's colour if all its rows are in it.
        cluster.append(cluster[a] if cluster[a] == cluster[b] else -1)
    hierarchy.dendrogram(
        merges,
        _LEAVES,
        "lastp",
        ax=plot,
        leaf_font_size=7,
        leaf_label_func=lambda node: f"{sizes[node]:,}",
        link_color_func=lambda node: INK if cluster[node] < 0 else COLOURS[cluster[node] % len(COLOURS)],
    )
    plot.set(xlabel="rows under each branch", ylabel="distance")
