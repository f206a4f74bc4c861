"""What a network has learned, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from orepan.formatting import rounded
from orepan.io.column import DAY, Column
from orepan.io.kinds import Kind
from orepan.io.values import label
from orepan.networks import BackpropClassifier, LVQClassifier, RBFClassifier
from orepan.networks.base import Network
from orepan.networks.inductive import Inductive
from orepan.networks.som import Map, SOMClassifier
from orepan.networks.units import KINDS
from orepan.reports.summaries import summarise_shares

Summary = dict[str, Any]

_MOST_CURVES = 6
_MOST_PLANES = 12
_MOST_DIAGRAMS = 12
_MOST_CLASSES = 10
_MOST_CATEGORIES = 12
_CURVE_POINTS = 33
_CURVE_ROWS = 100
_BEYOND = 0.2  # how far past the data a curve goes, in ranges


def summarise_network(model: Any, X: pd.DataFrame) -> Summary:
    """`X` are the rows that it learned from."""
    if not isinstance(model, Network):
        return {}
    summary: Summary = {"learning": _learning(model)}
    if isinstance(model, Inductive):
        summary |= {
            "formula": model.formula(),
            "models": len(model.networks_),
            "units": model.n_units_,
            "diagrams": _diagrams(model),
        }
    if isinstance(model, LVQClassifier):
        summary["prototypes"] = _prototypes(model, X)
        if model.rule in ("rlvq", "grlvq"):
            summary["relevance"] = summarise_shares(model.schema_.names, model.relevances_)
    elif isinstance(model, Map):
        summary["map"] = summarise_map(model)
    else:
        top = np.argsort(-model.feature_importances_, kind="stable")[:_MOST_CURVES]
        summary["responses"] = [_response(model, X, int(j)) for j in top if model.feature_importances_[j] > 0]
    if isinstance(model, BackpropClassifier):
        summary |= {"layers": [len(model.coefs_[0]), *map(len, model.intercepts_)], "stopped_by": model.stopped_by_}
    if isinstance(model, RBFClassifier):
        summary["centers"] = len(model.centers_)
    return {"network": summary}


def _learning(model: Any) -> Summary | None:
    if len(curve := model.learning_curve_) < 2:
        return None
    if isinstance(model, Inductive):
        step = "terms" if getattr(model, "algorithm", "") == "combi" else "layers"
        return {"step": step, "first": 0, "measure": "loss", "curves": {"validation rows": curve.tolist()}}
    curves = {"training rows": curve.tolist()}
    if getattr(model, "validation_curve_", None) is not None:
        curves["validation rows"] = model.validation_curve_.tolist()
    measure = {LVQClassifier: "share of rows missed", SOMClassifier: "distance to the winner"}.get(type(model), "loss")
    return {"step": "passes", "first": int(not isinstance(model, Map)), "measure": measure, "curves": curves}


def _diagrams(model: Inductive) -> list[Summary]:
    """For each output of the first model: the columns and units that it rests on, in layers."""
    network = model.networks_[0]
    writer = model.writer()
    units = network.units
    first = network.n_inputs + 1
    n_outputs = len(writer.answers)
    diagrams = []
    for k, answer in enumerate(writer.answers[:_MOST_DIAGRAMS]):
        nodes: dict[str, Summary] = {}

        def visit(factor: int, nodes: dict[str, Summary] = nodes) -> str:
            if factor < first:
                name = model.schema_.names[j := writer.dense.source[factor - 1]]
                nodes.setdefault(f"c{j}", {"name": name, "kind": "column", "layer": 0, "inputs": []})
                return f"c{j}"
            if (key := f"u{factor - first + 1}") not in nodes:
                inputs = list(dict.fromkeys(map(visit, units[factor - first].inputs)))
                layer = 1 + max((nodes[own]["layer"] for own in inputs), default=0)
                nodes[key] = {"name": key, "kind": KINDS[units[factor - first].kind], "layer": layer, "inputs": inputs}
            return key

        nodes[visit(first + len(units) - n_outputs + k)]["name"] = "out"
        diagrams.append({"output": answer, "nodes": nodes})
    return diagrams


def _response(model: Any, X: pd.DataFrame, j: int) -> Summary:
    """The mean answer over some rows, as one column is set to each of its values."""
    column = model.schema_.columns[j]
    points = model.schema_.points(X.iloc[:: 1 + len(X) // 20_000])
    known = points[~np.isnan(points[:, j]), j]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    if column.nominal:
        values = np.sort(pd.Series(known).value_counts().index[:_MOST_CATEGORIES].to_numpy())
    else:
        reach = _BEYOND * (high - low) if hasattr(model, "spread") and abs(high) + abs(low) < 1e300 else 0.0
        values = np.linspace(low - reach, high + reach, _CURVE_POINTS)
    sample = points[np.random.default_rng(0).permutation(len(points))[:_CURVE_ROWS]]
    rows = np.tile(sample, (len(values), 1))
    rows[:, j] = np.repeat(values, len(sample))
    table = model.schema_.decode(rows)
    answers = getattr(model, "predict_proba", model.predict)(table).reshape(len(values), len(sample), -1).mean(axis=1)
    spreads = None
    if hasattr(model, "spread") and model.n_models > 1:
        spreads = model.member_answers(table).std(axis=0).reshape(len(values), len(sample), -1).mean(axis=1)
    names = [label(name) for name in getattr(model, "classes_", [model.target_name_])]
    shown = np.sort(np.argsort(-np.ptp(answers, axis=0), kind="stable")[:_MOST_CLASSES])[len(names) == 2 :]
    return {
        "column": column.name,
        "type": column.kind.value,
        "values": [column.show(value) for value in values] if column.nominal else values.tolist(),
        "seen": None if column.nominal else [low, high],
        "lines": [
            {
                "name": names[k],
                "class": _place(model, model.classes_[k]) if hasattr(model, "classes_") else None,
                "answer": answers[:, k].tolist(),
                "spread": None if spreads is None else spreads[:, k].tolist(),
            }
            for k in shown
        ],
    }


def _place(model: Any, name: object) -> int:
    return model._classes.tolist().index(name)


def show_value(column: Column, value: float, scale: float) -> str:
    """A typical value, with the digits that matter beside the column's spread."""
    if np.isnan(value):
        return ""
    if column.kind is Kind.NUMERIC:
        return rounded(value if abs(value) > 1e-6 * scale else 0.0, scale)
    return column.show(value if column.nominal else round(value / DAY) * DAY if scale > 3 * DAY else round(value))


def _prototypes(model: LVQClassifier, X: pd.DataFrame) -> Summary:
    order = np.argsort(-model.relevances_.round(9), kind="stable")
    points = model.schema_.points(pd.DataFrame(model.prototypes_))
    columns = model.schema_.columns
    scales = np.ptp(points / 2, axis=0)
    wins = np.bincount(model.winners(X), minlength=len(points))
    return {
        "columns": [columns[j].name for j in order],
        "rows": [
            {
                "answer": label(name),
                "class": _place(model, name),
                "rows": int(n),
                "cells": [show_value(columns[j], point[j], scales[j]) for j in order],
            }
            for name, n, point in zip(model.prototype_labels_, wins, points, strict=True)
        ],
    }


def summarise_map(model: Map) -> Summary:
    """Each list has a value for every unit. The planes are of the columns that vary most across the map."""
    weights = model.weights_.reshape(len(model.grid_), -1)
    columns = model.schema_.columns
    varied = np.bincount(model._dense.source, model._weights.var(axis=0))
    summary = {
        "grid": model.grid_.kind,
        "rows": model.grid_.rows,
        "columns": model.grid_.columns,
        "quantization_error": model.quantization_error_,
        "topographic_error": model.topographic_error_,
        "u_matrix": model.u_matrix().ravel().tolist(),
        "hits": model.hits_.ravel().tolist(),
        "planes": [
            {
                "column": columns[j].name,
                "type": columns[j].kind.value,
                "values": list(map(columns[j].show, weights[:, j])) if columns[j].nominal else weights[:, j].tolist(),
            }
            for j in np.sort(np.argsort(-varied, kind="stable")[:_MOST_PLANES])
            if varied[j] > 0
        ],
    }
    if isinstance(model, SOMClassifier):
        summary |= {"classes": list(map(label, model._classes)), "answers": list(map(label, model.class_map().ravel()))}
    return summary
