"""What every estimator shares: it takes raw tables, and checks its settings."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.missing import Markers, without_markers
from orepan.data.retyping import typed_as_in_training
from orepan.data.schema import Schema
from orepan.data.target import check_target, check_weights
from orepan.errors import OrepanError
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.frames import as_frame


class TakesGroups:
    """For an estimator whose `fit` has `groups`: under metadata routing, it gets those of the outer folds unasked."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}


class TableEstimator(BaseEstimator):
    """The base of all models, steps and reducers.

    A subclass's `fit` calls `_training_rows` first and `_set_schema` last.

    Attributes
    ----------
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray
        Their names. It is absent if they had none.
    schema_ : Schema
        The name, type and categories of each column that was learned from.
    target_name_ : str
        The name of the target.
    classes_ : ndarray
        The classes, sorted. It is absent if the estimator has not learned classes.
    dialect_ : mapping
        How the training file wrote decimals, dates, units and missing cells. It is empty unless a command read that
        file.
    can_be_saved : bool
        Whether this kind of estimator has a form in model files.
    """

    settings: ClassVar[tuple[Setting, ...]] = ()
    # How the training file wrote decimals, dates, units and gaps. The commands set it, and model files keep it.
    dialect_: Mapping[str, str] = MappingProxyType({})

    @property
    def markers(self) -> Markers:
        return Markers.of(self.dialect_.get("missing", "").splitlines())

    @property
    def can_be_saved(self) -> bool:
        return type(self).to_state is not TableEstimator.to_state

    def to_state(self) -> dict[str, Any]:
        """What a model file holds: plain data, arrays and other estimators."""
        raise NotImplementedError

    def from_state(self, stored: dict[str, Any]) -> Self:
        """Become the fitted estimator that `to_state` described. Raises ValueError if that does not add up."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        for setting in self.settings:
            setting.check(getattr(self, setting.name))

    def _inputs(self, X: Any, sample_weight: Any) -> tuple[pd.DataFrame, np.ndarray]:
        """The frame without its column of weights, and the weights."""
        self._check_settings()
        frame = as_frame(X)
        if WEIGHT_COLUMN in frame.columns:
            sample_weight = frame[WEIGHT_COLUMN] if sample_weight is None else sample_weight
            frame = frame.drop(columns=WEIGHT_COLUMN)
        if frame.empty:
            raise OrepanError(f"X has the shape {frame.shape}: it needs at least one row and one column.")
        return frame, check_weights(sample_weight, len(frame))

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
        """The rows that have weight."""
        frame, weight = self._inputs(X, sample_weight)
        y = check_target(y, len(frame))
        used = weight > 0
        return (frame, y, weight) if used.all() else (frame[used], y[used], weight[used])

    def _training_groups(self, X: Any, sample_weight: Any, groups: Any) -> np.ndarray | None:
        """A number for each of the `_training_rows`, or NaN where its group is not known."""
        if groups is None:
            return None
        weight = self._inputs(X, sample_weight)[1]
        if np.shape(groups) != weight.shape:
            raise OrepanError(f"groups has the shape {np.shape(groups)}, but there are {len(weight):,} rows.")
        codes = pd.factorize(pd.Series(np.asarray(groups)))[0]
        return np.where(codes < 0, np.nan, codes)[weight > 0]

    def _set_schema(self, schema: Schema, target_name: str, classes: np.ndarray | None) -> None:
        """`classes` come in the order that breaks ties."""
        self.schema_ = schema
        self.target_name_ = target_name
        self._classes: Any = classes
        self._describe_input(schema.given)
        if classes is not None:
            self.classes_ = np.sort(classes)

    def _describe_input(self, schema: Schema) -> None:
        self.n_features_in_ = len(schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _columns_read(self) -> Collection[str]:
        """The columns whose categories the fitted model cannot do without."""
        return self.schema_.names

    def _schema_state(self) -> dict[str, Any]:
        """What `_set_schema` was given, for a model file, less the categories of the columns that it does not read."""
        classes = None if self._classes is None else self._classes.tolist()
        if classes and not all(isinstance(value, str | int | float) for value in classes):
            raise OrepanError("Only classes that are text, numbers or booleans can be saved. Make the target text.")
        schema = self.schema_.forgetting(set(self.schema_.names).difference(self._columns_read()))
        return {"schema": schema.to_plain(), "target": self.target_name_, "classes": classes}

    def _load_schema_state(self, stored: dict[str, Any], classifies: bool) -> None:
        classes = None
        if classifies:
            classes = np.array(stored["classes"], dtype=object if isinstance(stored["classes"][0], str) else None)
            if classes.ndim != 1 or len(np.unique(classes)) != len(classes):
                raise ValueError("the classes are not distinct")
        self._set_schema(Schema.from_plain(stored["schema"]), str(stored["target"]), classes)

    def _encode(self, X: Any) -> np.ndarray:
        """Columns x rows."""
        check_is_fitted(self)
        return self.schema_.encode(self._new_rows(X), type(self).__name__)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        """Read as the training table was, if a command read that."""
        frame = as_frame(X)
        if self.dialect_ is TableEstimator.dialect_:
            return frame
        return typed_as_in_training(without_markers(frame, self.markers), self.schema_.given, self.dialect_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
