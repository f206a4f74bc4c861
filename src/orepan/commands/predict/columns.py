"""The columns that `predict` adds to each row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from orepan.data.classifier import decision_of
from orepan.data.model import CONFIDENCE_DIGITS, Model
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label


@dataclass(frozen=True, eq=False)
class Columns:
    model: Model
    positive: int | None  # a place in `classes_`
    each_class: bool
    reasons: bool

    @classmethod
    def asked(cls, model: Model, positive: str | None, each_class: bool, reasons: bool) -> "Columns":
        if not is_classifier(model):
            if positive is not None or each_class:
                option = "--probabilities" if each_class else "--positive"
                raise OrepanError(f"{option} is for a model of classes, and this one has none.")
            if reasons and not is_regressor(model):
                raise OrepanError("--reasons is for a model of classes or numbers, and this one makes clusters.")
            return cls(model, None, False, reasons)
        place = decision_of(model).asked(model.classes_, positive, None).place_of_positive(model.classes_)
        if place is None and len(model.classes_) == 2:
            place = 1  # Some models in format 1 do not say which class is the rarer.
        return cls(model, place, each_class, reasons)

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else label(self.model.classes_[self.positive])

    def check_that_it_ranks(self) -> None:
        model = self.model
        if not is_classifier(model):
            what = f"predicts the number {quote(model.target_name_)}" if is_regressor(model) else "makes clusters"
            raise OrepanError(f"--top ranks rows by the probability of a class, but this model {what}. Leave it out.")
        if self.positive is None:
            raise OrepanError(
                f"--top needs one of the {len(model.classes_)} classes to rank by. Name it with --positive."
            )
        if not model.columns_used():
            raise OrepanError("--top cannot rank rows, as this model gives them all the same probability.")

    def risk(self, rows: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(rows)[:, self.positive]

    def of(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        added = self.model.answers(rows)
        if self.positive is not None or self.each_class:
            probabilities = self.model.predict_proba(rows).round(CONFIDENCE_DIGITS)
            if self.positive is not None:
                added["probability"] = probabilities[:, self.positive]
            if self.each_class:
                added |= {
                    f"probability_{label(name)}": probabilities[:, k] for k, name in enumerate(self.model.classes_)
                }
        if self.reasons:
            added["reasons"] = self.model.reasons(rows, self.positive)
        return added
