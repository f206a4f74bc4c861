"""Cluster the inputs, describe the clusters, and write the table with each row's cluster."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from orepan.catalog.method import Method, Role, configure, parsed_settings, setting_name, settings_of
from orepan.catalog.model_files import write_to
from orepan.catalog.registry import find
from orepan.clustering.base import Clusterer, FewerClusters
from orepan.commands.cluster.findings import findings_of
from orepan.commands.cluster.profiles import MOST_LISTED, profiles_of
from orepan.commands.cluster.result import Agreement, ClusterResult, Surrogate
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import Seeded, Settings, Text
from orepan.commands.shared.outputs import (
    MODEL,
    REPORT,
    RUNS,
    beside,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.commands.shared.overview import MethodUsed, note_lines, overview_of
from orepan.data.model import size_of
from orepan.data.roles import Survey, survey
from orepan.data.sections import ranked_shares
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.io.passing import cells_as_given, style_of, with_columns
from orepan.io.reading import naming
from orepan.io.source import Note
from orepan.io.writing import format_for, is_table_name, write_as
from orepan.prepare.ranking import classes_of
from orepan.rendering.html import is_report
from orepan.trees import CompactTreeClassifier
from orepan.trees.inspection.sections import leaf_rules_section, tree_section

ACCEPTS = ("output",)

_SAME = 0.97  # an adjusted Rand index, above which the clusters only repeat a column
_MOST_ROWS_TO_DESCRIBE = 20_000


class Options(Seeded, kw_only=True, frozen=True):
    """A target is left out, and only compared with the clusters."""

    file: Input
    method: Text = Text("kmeans")
    clusters: int | None = None
    settings: Settings = msgspec.field(default_factory=Settings)


def run(options: Options, context: Context) -> ClusterResult:
    """The output is a folder, or a table beside which the report and the model go."""
    file = options.file
    output = context.output
    method = find(options.method, Role.CLUSTERER)
    model = _build(method, options, context.n_jobs)

    context.progress("Reading", 0, 1)
    table = file.load(options.read_options)
    if output:
        _check_output(output, file)
    elif context.writes:
        check_writable(RUNS)

    context.progress("Clustering", 0, 1)
    with naming(file.path), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FewerClusters)
        roles = survey(table, options.choices, guess_target=False)
        roles.require_inputs()
        adaptations = model.fit_adapting(roles.X, roles.weight, fixed=set(map(setting_name, options.settings)))
    model.dialect_ = table.dialect

    context.progress("Describing", 0, 1)
    given = cells_as_given(table.source, table, format_for(_files_at(output or RUNS)["table"]))
    frame, _, renamed = with_columns(given, model.cluster_columns(roles.X))
    notes = [*table.notes, *roles.notes, *map(Note, adaptations), *renamed, *_rows_held_by(model)]

    labels = model.labels_
    weight = np.ones(len(labels)) if roles.weight is None else roles.weight
    counts = weight > 0
    sample = np.sort(np.random.default_rng(options.seed).permutation(np.flatnonzero(counts))[:_MOST_ROWS_TO_DESCRIBE])
    result = ClusterResult(
        overview=overview_of(file.name, table, roles, note_lines(notes, roles.X.columns)),
        method=MethodUsed(method.name, parsed_settings(options.settings, model), options.seed),
        warnings=[str(warning.message) for warning in caught if warning.category is FewerClusters],
        clusters=profiles_of(roles.X[counts], labels[counts], weight[counts], model.n_clusters_),
        silhouette=model.silhouette(roles.X),
        suggestion=model.suggestion_,
        split_by=_repeated_column(roles.X, model, sample),
        agreement=_agreement(roles, labels, sample),
        surrogate=_surrogate(roles.X.iloc[sample], labels[sample], weight[sample], model.n_clusters_, options.seed),
        sections=model.describe(roles.X),
        model=model,
        labels=labels,
        drawn=(roles.X[counts], labels[counts]),
        face=context.face,
    )
    result = replace(result, findings=findings_of(result))
    if not context.writes:
        return result

    page = result.to_html()
    with results_folder(output and _files_at(output)["table"].parent, file.path) as folder:
        files = _files_at(output or folder)
        write_table = partial(write_as, frame, files["table"], style=style_of(table.source, table.dialect))
        write_files(files, {"table": write_table, "report": text_writer(page), "model": partial(write_to, model)})
    return replace(result, files=files)


def _build(method: Method, options: Options, n_jobs: int | None) -> Clusterer:
    settings = dict(options.settings)
    if options.clusters is not None:
        if "n_clusters" not in settings_of(method.estimator):
            raise OrepanError(
                f"{method.name} finds its own number of clusters. Set its max_diameter instead of --clusters."
            )
        settings["n_clusters"] = str(options.clusters)
    return configure(method.estimator, method.name, settings, options.seed, n_jobs)


def _files_at(output: Path) -> dict[str, Path]:
    if is_table_name(output):
        return {"table": output, "report": beside(output, REPORT), "model": beside(output, MODEL)}
    return {"table": output / "clusters.csv", "report": output / REPORT, "model": output / MODEL}


def _check_output(output: Path, file: Input) -> None:
    files = _files_at(output)
    check_unnamed([files["report"], files["model"]], file.files)
    # A table has no mark of its own, so its report vouches for it.
    may_replace = files["table"] == output or is_report(files["report"], "cluster")
    check_unnamed([files["table"]], file.files, named=may_replace)


def _rows_held_by(model: Clusterer) -> list[Note]:
    """Whoever passes the model on should know which rows go with it."""
    notes = []
    size = size_of(model)
    if size and size.unit == "rows" and size.count:
        held = count(size.count, "row")
        notes.append(Note(f"To assign new rows alike, the model holds {held} from the clusters' borders."))
    if n_alone := int((np.bincount(model.labels_) == 1).sum()):
        alone = count(n_alone, "row")
        notes.append(Note(f"A cluster of one row has that row as its centre, in the model too: {alone}."))
    return notes


def _repeated_column(X: pd.DataFrame, model: Clusterer, sample: np.ndarray) -> str | None:
    for name, values in X.items():
        could_be = values.dtype == "category" and model.n_clusters_ > 1 and values.nunique() <= model.n_clusters_ + 1
        if could_be and _rand_index(values.cat.codes.to_numpy(), model.labels_, sample) > _SAME:
            return str(name)
    return None


def _agreement(roles: Survey, labels: np.ndarray, sample: np.ndarray) -> Agreement | None:
    if roles.y is None:
        return None
    return Agreement(roles.y.name, _rand_index(classes_of(roles.y, not roles.regression), labels, sample))


def _rand_index(codes: np.ndarray, labels: np.ndarray, sample: np.ndarray) -> float:
    known = sample[codes[sample] >= 0]
    return float(adjusted_rand_score(codes[known], labels[known]))


def _surrogate(X: pd.DataFrame, labels: np.ndarray, weight: np.ndarray, n_clusters: int, seed: int) -> Surrogate | None:
    if not 1 < n_clusters <= MOST_LISTED:
        return None
    y = pd.Series(pd.Categorical(labels, range(n_clusters)), name="cluster")
    tree = CompactTreeClassifier(max_leaves=2 * n_clusters + 2, random_state=seed).fit(X, y, weight)
    return Surrogate(
        tree=tree_section(tree.describer()),
        rules=leaf_rules_section(tree.describer()),
        fidelity=float(np.average(tree.predict(X) == labels, weights=weight)),
        importance=ranked_shares(tree.columns_needed().names, tree.feature_importances_),
    )
