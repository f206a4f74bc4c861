"""Reduce and classify a few points in the unit square, and see where each class wins."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan._json import Json
from orepan.catalog.reducers import fit_to_reduction, make_plan, parse_keep
from orepan.catalog.registry import build_learner, find
from orepan.data.dataset import Dataset
from orepan.data.model import size_of
from orepan.datasets import SHAPES
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote

MOST_POINTS = 3_000
MOST_CLASSES = 6
SIDE = 80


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
    learner = build_learner(find(method), False, settings, 0, None)
    reduced = whole
    if reducer:
        keep = parse_keep(reducer_settings["keep"]) if "keep" in reducer_settings else None
        reduced = make_plan(reducer, reducer_settings, keep, False, 0, 1).apply(whole)[0]
    model = fit_to_reduction(clone(learner), whole, reduced) if reducer else learner.fit(whole.X, whole.y)
    middles = (np.arange(SIDE) + 0.5) / SIDE
    grid = pd.DataFrame({"x": np.tile(middles, SIDE), "y": middles.repeat(SIDE)})
    answers = model.predict(pd.concat([grid, whole.X])).astype(np.int64)
    size = size_of(model)
    return {
        "regions": (answers[: len(grid)] + ord("0")).astype(np.uint8).tobytes().decode(),
        "side": SIDE,
        "kept": np.column_stack([reduced.X, reduced.y]).round(4).tolist() if reducer else None,
        "accuracy": float(np.mean(answers[len(grid) :] == array[:, 2])),
        "size": size and size.count,
        "parts": size.unit if size else "",
        "seconds": time.perf_counter() - started,
    }
