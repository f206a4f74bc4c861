"""The answer to one row that was typed into a form."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import is_classifier, is_regressor

from orepan.commands.shared.new_rows import type_new_rows
from orepan.data.intervals import COVERAGE
from orepan.data.model import Model
from orepan.formatting import percent, rounded
from orepan.io.options import ReadOptions
from orepan.io.source import TEXT, Cells, Source
from orepan.io.values import label

_MOST_CLASSES = 5


@dataclass(frozen=True)
class Answer:
    headline: str
    shares: dict[str, float]  # the likeliest classes
    lines: list[str]  # why, if the model can say
    remarks: list[str]


def interval_sentence(lower: float, upper: float) -> str:
    ends = " to ".join(rounded(end, upper - lower) for end in (lower, upper))
    return f"The {percent(COVERAGE)} prediction interval is {ends}."


def ask(model: Model, cells: Sequence[str]) -> Answer:
    """There is a cell for each column that the model needs."""
    schema = model.columns_needed()
    source = Source(list(schema.names), [Cells(np.array([cell], TEXT)) for cell in cells])
    rows = type_new_rows(Path("The row"), source, schema, ReadOptions(), {**model.dialect_, "decimal": "."})
    row = rows.table.frame

    answers = {name: values[0] for name, values in model.answers(row).items()}
    prediction = rounded(answers["prediction"], 0) if is_regressor(model) else label(answers["prediction"])
    shares = {}
    if is_classifier(model):
        probabilities = model.predict_proba(row)[0]
        likeliest = np.argsort(-probabilities, kind="stable")[:_MOST_CLASSES]
        shares = {label(model.classes_[k]): float(probabilities[k]) for k in likeliest}
    remarks = list(map(str, rows.notes))
    if "lower" in answers:
        remarks.append(interval_sentence(answers["lower"], answers["upper"]))
    if "credibility" in answers:
        remarks.append(f"Credibility {answers['credibility']:.2f}.")
    lines = repr(model.explain(row)[0]).split("\n")[1:] if model.explains else []
    return Answer(f"{model.target_name_} = {prediction}", shares, lines, remarks)
