"""The scorecard: a few lines, each worth some points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import n_threads
from orepan.additive.base import AdditiveClassifier, AdditiveRegressor, EncodedRows
from orepan.additive.card_model import CardModel
from orepan.additive.search.driver import fit_card
from orepan.data.schema import Schema
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.values import match


@dataclass(eq=False, repr=False)
class _Scorecard(CardModel):
    max_terms: int = 30
    rising: str | Sequence[str] | None = None
    falling: str | Sequence[str] | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (
        Setting("max_terms", "The most lines.", int, 1, 200),
        Setting("rising", "Columns whose points may only rise with their value.", str, choices=(None,), many=True),
        Setting("falling", "Columns whose points may only fall.", str, choices=(None,), many=True),
        RANDOM_STATE,
        N_JOBS,
    )

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        direction = self._directions(rows.schema)
        if direction and rows.n_classes > 2:
            raise OrepanError("rising and falling need a number or two classes, as more classes have no one order.")
        if direction and rows.n_classes == 2 and self.decision_.place_of_positive(classes) == 0:
            direction = {name: -way for name, way in direction.items()}  # The search sees the second class's odds.
        # A date's weekday would break the date's own order.
        for j, part in enumerate(rows.schema.date_parts, len(rows.schema.given.columns)):
            if part.date in direction:
                rows.columns[j] = np.nan
        self.card_ = fit_card(rows, int(self.max_terms), direction, self.random_state, n_threads(self.n_jobs))

    def _directions(self, schema: Schema) -> dict[str, int]:
        direction: dict[str, int] = {}
        for way, given in ((1, self.rising), (-1, self.falling)):
            names = _names(given)
            for name, j in zip(names, match(names, schema.names), strict=True):
                if j < 0:
                    raise OrepanError(f"There is no input column {quote(name)}. {suggest(name, schema.names)}")
                if schema.nominal[j]:
                    raise OrepanError(f"{quote(name)} holds categories, which have no order to rise or fall along.")
                if direction.setdefault(schema.names[j], way) != way:
                    raise OrepanError(f"{quote(name)} cannot both rise and fall.")
        return direction


@dataclass(eq=False, repr=False)
class ScorecardClassifier(AdditiveClassifier, _Scorecard):
    """A scorecard for classification, on which every 20 points double the odds.

    With more than two classes, each line has points for every class. The other parameters are those of
    `ScorecardRegressor`.

    Parameters
    ----------
    positive : class, optional
        Of two classes, the one whose odds the points raise. By default it is the rarer class. If `rising` or `falling`
        is given, the default is the second of `classes_`.

    Examples
    --------
    >>> X = [[age] for age in range(20, 80)] * 2
    >>> model = ScorecardClassifier().fit(X, ["ill" if age >= 60 else "well" for (age,) in X])
    >>> model.predict([[30], [70]]).tolist()
    ['well', 'ill']
    """

    positive: Any = None

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        assert classes is not None
        # The rarer class may differ between folds, and the direction of an effect must not.
        is_ordered = (_names(self.rising) or _names(self.falling)) and len(classes) == 2
        positive = np.sort(classes)[1] if self.positive is None and is_ordered else self.positive
        if positive is not None and len(classes) > 1:
            self.decision_ = self.decision_.asked(classes, positive, None)
        super()._learn(rows, classes)


class ScorecardRegressor(AdditiveRegressor, _Scorecard):
    """A card of points that can be added up by hand, after Friedman's MARS (1991). It chooses its own size.

    A line is a step, a set of categories, a slope, "is missing", or a product of two or three of these. The total is
    the predicted number or, if the effects multiply, its logarithm.

    Parameters
    ----------
    max_terms : int, default=30
        The largest number of lines.
    rising : column name or list of names, optional
        A monotonic constraint: the points never fall as one of these columns grows.
    falling : column name or list of names, optional
        A monotonic constraint: the points never rise as one of these columns grows.
    random_state : int or None, default=0
        The seed for the sample in which the lines of a large table are searched for.
    n_jobs : int, optional
        Threads to use; every core by default.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [*range(18, 78)] * 2, "smoker": ["no"] * 80 + ["yes"] * 40})
    >>> y = 100 + 5 * (X["age"] - 40).clip(lower=0) + 70 * (X["smoker"] == "yes")
    >>> print(ScorecardRegressor().fit(X, y.rename("premium")).to_text())
    Scorecard for premium (2 lines)
      +100  to start with
    age
        +5  per unit of age above 40, up to 77
    smoker
       +70  if smoker = yes
    The total is premium, but at least 100.
    A missing or unseen value counts as: age = 47; smoker = no
    """


def _names(given: str | Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    return [str(name) for name in ([given] if isinstance(given, str) else given) if name]
