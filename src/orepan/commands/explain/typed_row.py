"""The answer to one row that was typed into a form."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import is_classifier, is_regressor

from orepan.additive.forms import CardForm
from orepan.commands.shared.new_rows import type_new_rows
from orepan.data.card_section import CardSection
from orepan.data.intervals import COVERAGE
from orepan.data.model import Model, form_of
from orepan.data.sections import first_of
from orepan.formatting import capitalised, number_text, percent, rounded
from orepan.io.options import ReadOptions
from orepan.io.source import TEXT, Cells, Source
from orepan.io.values import label

_MOST_CLASSES = 5
_DIGITS = 6


@dataclass(frozen=True)
class Answer:
    headline: str
    shares: dict[str, float]  # the likeliest classes
    lines: list[str]  # why, if the model can say
    remarks: list[str]
    interval: str | None
    points: dict[int, str]  # if the model is a card, by its line; 0 is the start
    total: str | None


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
    prediction = _in_full(answers["prediction"]) if is_regressor(model) else label(answers["prediction"])
    shares = {}
    if is_classifier(model):
        probabilities = model.predict_proba(row)[0]
        likeliest = np.argsort(-probabilities, kind="stable")[:_MOST_CLASSES]
        shares = {label(model.classes_[k]): float(probabilities[k]) for k in likeliest}
    remarks = list(map(str, rows.notes))
    interval = interval_sentence(answers["lower"], answers["upper"]) if "lower" in answers else None
    if "credibility" in answers:
        remarks.append(f"Credibility {answers['credibility']:.2f}.")
    explanation = model.explain(row)[0] if model.explains else None
    lines = [*map(str, explanation.path), explanation.advice] if explanation else []
    points = {}
    total = None
    if explanation and isinstance(form_of(model), CardForm):
        *earned, last = explanation.path
        points = {passage.node: str(passage.answer) for passage in earned}
        total = f"{capitalised(last.condition)}: {last.answer}"
    return Answer(f"{model.target_name_} = {prediction}", shares, lines, remarks, interval, points, total)


def card_of(model: Model) -> CardSection | None:
    """The lines to which an answer's `points` belong."""
    is_card = isinstance(form_of(model), CardForm)
    return first_of(CardSection, model.describe(model.columns_needed().blank(1))) if is_card else None


def _in_full(value: float) -> str:
    """With enough digits to tell the answers to two rows apart."""
    return number_text(float(f"{value:.{max(_DIGITS, len(str(int(value))))}g}"))
