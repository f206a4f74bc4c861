"""What every regressor shares: an interval around each number."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from orepan.data.intervals import Intervals
from orepan.data.model import Model
from orepan.errors import OrepanError


class Regressor(RegressorMixin, Model):
    """The base of all regressors.

    A subclass supplies `fit` and `predict`.

    Attributes
    ----------
    intervals_ : Intervals or None
        What `predict_interval` needs. It is None until `mine` or `fit_intervals` has measured the errors.
    """

    intervals_: Intervals | None = None

    def predict_interval(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends of the 90% prediction intervals. `mine` or `fit_intervals` measures them."""
        if self.intervals_ is None:
            raise OrepanError("This model has no intervals yet. Call orepan.fit_intervals(model, X, y) first.")
        return self.intervals_.around(self.predict(X), self._new_rows(X))

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        answers = super().answers(X)
        if self.intervals_ is None:
            return answers
        lower, upper = self.intervals_.around(answers["prediction"], self._new_rows(X))
        return {"prediction": answers["prediction"], "lower": lower, "upper": upper} | answers

    def _set_schema(self, *arguments: Any, **options: Any) -> None:
        super()._set_schema(*arguments, **options)
        self.__dict__.pop("intervals_", None)  # They were those of an earlier fit.

    def _form_basis(self) -> dict[str, Any]:
        return super()._form_basis() | {"intervals": self.intervals_}

    def _schema_state(self) -> dict[str, Any]:
        state = super()._schema_state()
        return state if self.intervals_ is None else state | {"intervals": self.intervals_.to_state()}

    def _load_schema_state(self, stored: dict[str, Any], classifies: bool) -> None:
        super()._load_schema_state(stored, classifies)
        if "intervals" in stored:
            self.intervals_ = Intervals.from_state(stored["intervals"])
