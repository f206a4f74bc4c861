"""An estimator that is a card."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from orepan.additive.base import Additive
from orepan.additive.card import Card
from orepan.additive.explaining import explain_card, strongest_lines
from orepan.additive.forms import CardForm
from orepan.additive.links import n_outputs_for
from orepan.additive.reading import Reading
from orepan.data.classifier import decision_of
from orepan.data.explanation import Explanation
from orepan.data.model import Size
from orepan.data.sections import Section


class CardModel(Additive):
    """The base of the models that are a card of points: scorecards and linear models.

    A subclass sets `card_` in `_learn`.

    Attributes
    ----------
    card_ : Card
        The lines and their points, in an internal form. `to_text()` prints them.
    """

    card_: Card
    _title = "Scorecard"

    def _answers(self, columns: np.ndarray) -> np.ndarray:
        return self.card_.answers(columns)

    @property
    def n_terms_(self) -> int:
        """The number of lines."""
        check_is_fitted(self)
        return len(self.card_.lines)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of how far the lines move the training rows' points."""
        check_is_fitted(self)
        return self.schema_.by_source(self.card_.column_shares())

    def _reading(self) -> Reading:
        check_is_fitted(self)
        return Reading(self.card_, self._title, self.target_name_, self._classes, decision_of(self))

    def to_text(self) -> str:
        """The card. Added up by hand, it gives exactly what the model gives."""
        return self._reading().section().to_text()

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [self._reading().section(self._encode(X))]

    def explain(self, X: Any) -> list[Explanation]:
        """For each row: the lines that it earned, and a small change that alters the answer."""
        columns = self._encode(X)
        return explain_card(self._reading(), self.schema_.select(self._new_rows(X)), columns)

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        """The values that earn a row most points, beside a typical row."""
        columns = self._encode(X)
        of_class = None
        if is_classifier(self):
            wanted = self.predict(X) if positive is None else np.repeat(self.classes_[positive], columns.shape[1])
            of_class = pd.Index(self._classes).get_indexer(wanted)
        return strongest_lines(self.card_, columns, of_class)

    def size(self) -> Size:
        return Size(self.n_terms_, "lines")

    def export_form(self) -> CardForm:
        return CardForm(card=self.card_, sign=self._reading().sign, text=self.to_text(), **self._form_basis())

    def _columns_read(self) -> list[str]:
        return [self.schema_.names[j] for j in self.card_.lines.read]

    def to_state(self) -> dict[str, Any]:
        return self._schema_state() | {"card": self.card_.to_state()}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        self.card_ = Card.from_state(stored["card"], self.schema_, n_outputs_for(self._classes), is_classifier(self))
        return self
