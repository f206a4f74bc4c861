"""Find groups of similar rows, and describe them."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from orepan._files import replacing
from orepan.clustering import FuzzyCMeans, SOMClustering
from orepan.clustering.base import FewerClusters
from orepan.data.roles import Choices, Survey, survey
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.io.options import ReadOptions
from orepan.io.passing import cells_as_given, style_of, with_columns
from orepan.io.reading import load_table, naming
from orepan.io.source import Note
from orepan.io.writing import format_for, is_table_name, write_as
from orepan.prepare.ranking import classes_of
from orepan.reports.clusters import MOST_DOTS, MOST_LISTED, findings_of, pictures_of, summarise_clusters
from orepan.reports.html import is_report, render
from orepan.reports.networks import summarise_map
from orepan.reports.summaries import summarise_model, summarise_notes, summarise_shares, summarise_table
from orepan.trees import CompactTreeClassifier
from orepan.workflows.models import write_to
from orepan.workflows.outputs import MODEL, REPORT, RUNS, beside, check_unnamed, check_writable, results_folder
from orepan.workflows.progress import Progress, silent
from orepan.workflows.registry import configure, find_clusterer, parsed_settings, setting_name

_CRISPER = (1.5, 1.25, 1.1, 1.05, 1.02)  # in many columns, fuzzy centres merge unless m is low
_SAME = 0.97  # an adjusted Rand index, above which the clusters only repeat a column
_TREE_ROWS = 20_000
_MOST_MEMBERSHIPS = 100


@dataclass(frozen=True)
class Clustering:
    """Which method to use, and how. `settings` are as the user typed them."""

    method: str = "kmeans"
    clusters: int | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    n_jobs: int | None = None

    def estimator(self) -> tuple[str, Any]:
        name, template = find_clusterer(self.method)
        if self.clusters is not None and not hasattr(template, "n_clusters"):
            raise OrepanError(f"{name} finds its own number of clusters. Set its max_diameter instead of --clusters.")
        count = {} if self.clusters is None else {"n_clusters": str(self.clusters)}
        return name, configure(template, name, {**self.settings, **count}, self.seed, self.n_jobs)


def cluster(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    clustering: Clustering,
    progress: Progress = silent,
) -> dict[str, Any]:
    """`output` is a folder, or a table beside which the report and the model go. A target is only compared with."""
    started, (name, model) = time.perf_counter(), clustering.estimator()
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    if output:
        files = _files_at(output)
        check_unnamed([files["report"], files["model"]], [path])
        check_unnamed([files["table"]], [path], named=files["table"] == output or is_report(files["report"], "cluster"))
    else:
        check_writable(RUNS)
    progress("Clustering", 0, 1)
    with naming(path), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FewerClusters)
        roles = survey(table, choices, guess_target=False)
        roles.require_inputs()
        model.fit(roles.X, sample_weight=roles.weight)
        crisper = () if "m" in map(setting_name, clustering.settings) else _CRISPER
        for m in crisper:
            if getattr(model, "collapsed_", False):
                caught.clear()
                model.set_params(m=m).fit(roles.X, sample_weight=roles.weight)
        if getattr(model, "m", 0) in crisper:
            roles.notes.append(Note(f"With the usual fuzziness, centres merged, so m is {model.m} (--set m=)."))
        labels = model.labels_

    progress("Describing", 0, 1)
    added = {"cluster": labels}
    if isinstance(model, FuzzyCMeans) and model.n_clusters_ <= _MOST_MEMBERSHIPS:
        added |= {f"membership_{k}": own.round(6) for k, own in enumerate(model.memberships(roles.X).T)}
    as_text = output is None or format_for(files["table"]) == "delimited"
    frame, _, notes = with_columns(cells_as_given(table.source, table.frame, table.lossy, as_text), added)
    if held := getattr(model, "n_rows_", 0):
        notes.append(
            Note(f"To assign new rows alike, the model holds {count(held, 'row')} from the clusters' borders.")
        )
    if alone := int((np.bincount(labels) == 1).sum()):
        notes.append(Note(f"A cluster of one row has that row as its centre, in the model too: {count(alone, 'row')}."))
    summary = {
        "command": "cluster",
        "file": path.name,
        **summarise_table(table, roles),
        "method": {"name": name, "settings": parsed_settings(clustering.settings, model), "seed": clustering.seed},
        "warnings": [str(warning.message) for warning in caught if warning.category is FewerClusters],
        **_describe(model, roles, clustering.seed),
        "notes": summarise_notes(table.notes + roles.notes + notes, roles.X.columns),
    }
    summary["findings"] = findings_of(summary)
    used = np.ones(len(labels), bool) if roles.weight is None else roles.weight > 0
    pictures = pictures_of(summary, roles.X[used], labels[used], getattr(model, "linkage_", None))
    page = render("cluster.html", summary | {"pictures": pictures, "most_dots": MOST_DOTS, "most_listed": MOST_LISTED})
    with results_folder(output and files["table"].parent, path) as folder:
        files = _files_at(output or folder)
        with replacing(*files.values()) as (table_file, report_file, model_file):
            write_as(frame, files["table"], table_file, style_of(table.source, table.dialect))
            report_file.write_text(page, encoding="utf-8")
            model.dialect_ = table.dialect
            write_to(model, model_file)
    return summary | {
        "files": {role: str(file) for role, file in files.items()},
        "seconds": time.perf_counter() - started,
    }


def _files_at(output: Path) -> dict[str, Path]:
    if is_table_name(output):
        return {"table": output, "report": beside(output, REPORT), "model": beside(output, MODEL)}
    return {"table": output / "clusters.csv", "report": output / REPORT, "model": output / MODEL}


def _describe(model: Any, roles: Survey, seed: int) -> dict[str, Any]:
    X = roles.X
    labels = model.labels_
    n = model.n_clusters_
    weight = np.ones(len(X)) if roles.weight is None else roles.weight
    used = weight > 0
    rows = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(weight))[:_TREE_ROWS])
    nominal = [name for name in X if X[name].dtype == "category" and X[name].nunique() <= n + 1]
    summary = {
        "clusters": summarise_clusters(X[used], labels[used], weight[used], n),
        "silhouette": model.silhouette(X),
        "suggestion": model.suggestion_,
        "split_by": next(
            (name for name in nominal if n > 1 and _agreement(X[name].cat.codes, labels, rows) > _SAME), None
        ),
        "agreement": None,
    }
    if roles.y is not None:
        rand = _agreement(classes_of(roles.y, not roles.regression), labels, rows)
        summary["agreement"] = {"column": roles.y.name, "rand": rand}
    if isinstance(model, SOMClustering):
        groups = {"classes": list(map(str, range(n))), "answers": list(map(str, model.unit_labels_))}
        summary["map"] = summarise_map(model.map_) | groups
    if 1 < n <= MOST_LISTED:
        y = pd.Series(pd.Categorical(labels[rows], range(n)), name="cluster")
        tree = CompactTreeClassifier(max_leaves=2 * n + 2, random_state=seed).fit(X.iloc[rows], y, weight[rows])
        fidelity = float(np.average(tree.predict(X.iloc[rows]) == labels[rows], weights=weight[rows]))
        summary |= summarise_model(tree) | {"fidelity": fidelity}
        summary["importance"] = summarise_shares(tree.schema_.names, tree.feature_importances_)
    return summary


def _agreement(codes: Any, labels: np.ndarray, rows: np.ndarray) -> float:
    rows = rows[np.asarray(codes)[rows] >= 0]
    return float(adjusted_rand_score(np.asarray(codes)[rows], labels[rows]))
