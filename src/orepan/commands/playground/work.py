"""Reduce and classify a few points in the unit square, and see where each class wins."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan._json import Json
from orepan.catalog.method import configure
from orepan.catalog.reducers import fit_to_reduction, make_plan, parse_keep
from orepan.catalog.registry import build_learner, find
from orepan.data.dataset import Dataset
from orepan.data.model import size_of
from orepan.datasets import SHAPES
from orepan.errors import OrepanError, suggest
from orepan.evaluation.splitters import one_part
from orepan.formatting import quote

MOST_POINTS = 3_000
MOST_CLASSES = 6
SIDE = 80
# A table's defaults draw a straight line through a few hundred points of a chessboard.
_SUITED_SETTINGS = {
    "backprop": {"hidden_layer_sizes": "20,20", "weight_decay": "0.05", "n_epochs": "500", "batch_size": "32"},
}

_N_PARTS = 4  # of which one is held out
_FEWEST_TO_SCORE = 20  # points


def suited(method: str, template: Any) -> Any:
    """The estimator with the settings that it has here unless others are given."""
    return configure(template, method, _SUITED_SETTINGS[method], 0, None) if method in _SUITED_SETTINGS else template


def shape(name: str, n_points: int, noise: float) -> list[list[float]]:
    """Each point is x, y and a class from 0."""
    if name not in SHAPES:
        raise OrepanError(f"There is no shape {quote(name)}. {suggest(name, SHAPES)}")
    table = SHAPES[name](min(n_points, MOST_POINTS), noise)
    places = table.iloc[:, :2].to_numpy()
    places = 0.03 + 0.94 * (places - places.min(axis=0)) / np.ptp(places, axis=0)
    return np.column_stack([places.round(4), table.iloc[:, 2].cat.codes]).tolist()


def check_points(points: Any) -> np.ndarray:
    try:
        array = np.array(points, float).reshape(-1, 3)
    except (TypeError, ValueError):
        array = np.full((1, 3), np.nan)
    inside = ((array[:, :2] >= 0) & (array[:, :2] <= 1)).all() and np.isin(array[:, 2], range(MOST_CLASSES)).all()
    if not inside or len(array) > MOST_POINTS:
        raise OrepanError(f"The playground takes up to {MOST_POINTS:,} points of {MOST_CLASSES} classes in its square.")
    return array


def play(
    points: Sequence[Sequence[float]],
    method: str,
    settings: Mapping[str, str],
    reducer: str | None,
    reducer_settings: Mapping[str, str],
) -> Json:
    """`regions` has a digit for each cell of a grid, row by row from y = 0."""
    started = time.perf_counter()
    array = check_points(points)
    if len(np.unique(array[:, 2])) < 2:
        return {"regions": "", "kept": None, "side": SIDE}
    classes = pd.Series(array[:, 2].astype(np.int64), dtype="category")
    whole = Dataset(pd.DataFrame(array[:, :2], columns=["x", "y"]), classes, regression=False)
    learner = build_learner(find(method), False, _SUITED_SETTINGS.get(method, {}) | dict(settings), 0, None)

    def fitted(rows: Dataset) -> tuple[Any, Dataset]:
        if not reducer:
            return clone(learner).fit(rows.X, rows.y), rows
        keep = parse_keep(reducer_settings["keep"]) if "keep" in reducer_settings else None
        kept = make_plan(reducer, reducer_settings, keep, False, 0, 1).apply(rows, learner)[0]
        return fit_to_reduction(clone(learner), rows, kept), kept

    def held_out_accuracy() -> float | None:
        """Of a second model, which does not see a quarter of the points."""
        with suppress(OrepanError):  # Too few points may be left for the reducer.
            if len(whole) >= _FEWEST_TO_SCORE:
                train, test = map(whole.take, next(one_part(whole, _N_PARTS, 0).split()))
                return float(np.mean(fitted(train)[0].predict(test.X) == test.y))
        return None

    model, reduced = fitted(whole)
    middles = (np.arange(SIDE) + 0.5) / SIDE
    grid = pd.DataFrame({"x": np.tile(middles, SIDE), "y": middles.repeat(SIDE)})
    answers = model.predict(pd.concat([grid, whole.X])).astype(np.int64)
    size = size_of(model)
    return {
        "regions": (answers[: len(grid)] + ord("0")).astype(np.uint8).tobytes().decode(),
        "side": SIDE,
        "kept": np.column_stack([reduced.X, reduced.y]).round(4).tolist() if reducer else None,
        "accuracy": float(np.mean(answers[len(grid) :] == array[:, 2])),
        "held_out": held_out_accuracy(),
        "size": size and size.count,
        "parts": size.unit if size else "",
        "seconds": time.perf_counter() - started,
    }
